"""Findings as diagnostics on their lines."""

from hotlens_lsp.server import path_of
from tests.support.lsp_client import LspClient
from tests.support.paths import ORDERS

INFORMATION = 3


def wait_for(client, wanted: dict[str, list[tuple[str, int]]]) -> dict[str, list[dict]]:
    """Until each of these files has just these kinds on these lines."""
    client.received.clear()
    shown = {}
    while any(
        uri not in shown or [(each["code"], each["range"]["start"]["line"]) for each in shown[uri]] != rows
        for uri, rows in wanted.items()
    ):
        params = client.next_params("textDocument/publishDiagnostics")
        shown[params["uri"]] = params["diagnostics"]
    return shown


def by_file(findings, down=0):
    wanted = {}
    for each in findings:
        if at := each["location"]:
            wanted.setdefault(at["uri"], []).append((each["kind"], at["range"]["start"]["line"] + down))
    return wanted


def test_findings_show_in_closed_files_and_follow_edits_settings_and_the_selection():
    with LspClient() as client:
        client.initialize(ORDERS)
        client.command("open", "cpu-gc.nettrace")
        findings = client.request("hotlens/report")["findings"]
        first, files = next(each for each in findings if each["location"]), by_file(findings)
        uri, nothing = first["location"]["uri"], {uri: [] for uri in files}
        shown = wait_for(client, files)
        assert {(each["severity"], each["source"]) for rows in shown.values() for each in rows} == {
            (INFORMATION, "hotlens")
        }
        message = shown[uri][0]["message"]
        assert message.startswith(first["title"])
        assert message.endswith(f"{first['summary']}\n{first['advice']}")

        client.open_document(path_of(uri), "\n\n" + path_of(uri).read_text(encoding="utf-8"))
        wait_for(client, {uri: by_file(findings, down=2)[uri]})
        client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
        wait_for(client, files)

        for is_on, wanted in ((False, nothing), (True, files)):
            settings = {"hotlens": {"diagnostics": is_on}}
            client.notify("workspace/didChangeConfiguration", {"settings": settings})
            wait_for(client, wanted)

        client.request("hotlens/select", {"filter": {"fromMs": 0, "toMs": 1}})
        wait_for(client, nothing)
        client.request("hotlens/select", {"filter": {}})
        wait_for(client, files)
        client.command("close")
        wait_for(client, nothing)
