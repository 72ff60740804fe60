"""A C++ program's trace in VS Code, whose PDB is on a symbol server."""

import json
import shutil

from playwright.sync_api import expect

from tests.support.native import NATIVE, serve_routes, symbol_server, write_trace


def test_only_the_users_own_settings_fetch_symbols(vscode, open_window, tmp_path):
    workspace = shutil.copytree(NATIVE / "src", tmp_path / "routes")
    write_trace(workspace)
    with symbol_server(serve_routes) as (url, asked):
        (workspace / ".vscode").mkdir()
        (workspace / ".vscode/settings.json").write_text(json.dumps({"hotlens.symbolServers": [url]}))
        window = open_window(vscode, workspace)
        window.open_trace("routes.etl")
        window.run_command("Hotlens: Focus on Symbols View")
        routes = window.view_rows("Symbols").filter(has_text="routes")
        expect(routes).to_contain_text("not found")
        assert asked == []
        try:
            vscode.configure({"hotlens.symbolServers": [url]})
            expect(routes).to_contain_text("named")
            expect(window.view_rows("Hot Functions").first).to_contain_text("square(int)")
        finally:
            vscode.configure({})
