"""What a user without a trace does in VS Code."""

import re
import shutil
import subprocess

from playwright.sync_api import expect

from tests.editor.tools import require
from tests.support.dotnet import build
from tests.support.shop import SHOP

FIRST_START_MS = 600_000


def test_a_recipe_and_then_record_and_open(vscode, open_window, tmp_path):
    window = open_window(vscode, shutil.copytree(SHOP / "src", tmp_path / "shop"))
    prompt = window.page.locator(".quick-input-message")

    window.run_command("Hotlens: How to Record a Trace")
    window.quick_rows.filter(has_text="GC only").click(timeout=FIRST_START_MS)
    window.pick("dotnet-trace")
    expect(prompt).to_contain_text("EventSources")
    window.quick_input.fill("My-Shop")
    window.page.keyboard.press("Enter")
    expect(window.editor).to_contain_text("dotnet-trace collect --process-id PID")

    window.run_command("Hotlens: Record and Open")
    expect(prompt).to_contain_text("The command that runs")
    window.quick_input.fill("node shop.js 1e9")
    window.page.keyboard.press("Enter")
    window.pick("General")

    def logs():
        return [log for log in window.workspace.glob("hotlens-*/*.log") if log.stat().st_size > 1_500_000]

    window.wait_until(logs, "a log with some ticks")
    window.page.locator(".terminal-wrapper.active .xterm").click()
    window.page.keyboard.press("Control+C")
    window.wait_for_trace("node shop.js 1e9 · 20")
    window.open_file("shop.js")
    expect(window.lenses.first).to_contain_text("CPU")


def test_attach_and_record_leaves_the_service_running(vscode, open_window, tmp_path):
    require("dotnet")
    (workspace := tmp_path / "stacks").mkdir()
    with subprocess.Popen([*build("stacks", workspace), "900"], stdout=subprocess.DEVNULL) as service:
        try:
            window = open_window(vscode, workspace)
            window.run_command("Hotlens: Attach and Record")
            window.quick_rows.filter(has_text=f"process {service.pid}").click(timeout=FIRST_START_MS)
            window.pick("General")
            window.pick("10 seconds")
            window.wait_for_trace("dotnet Stacks.dll 900 · 20")
            assert service.poll() is None
        finally:
            service.kill()
    window.open_file("Program.cs")
    expect(window.lens_above("static int Main")).to_contain_text(re.compile(r"CPU\s\d"))
    window.run_command("Hotlens: Show Trace View")
    expect(window.webview().locator("body")).to_contain_text("dotnet Stacks.dll 900 · 20")
