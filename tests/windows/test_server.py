"""The server over standard input and output, and the ends of its worker."""

import subprocess
import sys
from urllib.parse import quote, unquote

import psutil
import pytest

from tests.support.lsp_client import LspClient, LspError
from tests.support.paths import ORDERS
from tests.support.windows_host import kill_with_children, locked, soon

HOLD_WHILE_SAVING = """
import os, sys, time

def hold(*_):
    with open(os.path.join(os.path.dirname(__file__), "held"), "w") as file:
        file.write(str(os.getpid()))
    time.sleep(600)

if "hotlens.store.worker" in sys.orig_argv:
    from hotlens.store.cache_file import EntryWriter
    EntryWriter.finish = hold
"""


def as_vscode_spells(path):
    return "file:///" + quote(path.drive.lower() + path.as_posix()[2:])


def test_an_editor_gets_lenses_and_findings_under_its_own_spelling_of_paths(sample):
    trace, source = sample / "cpu-gc.nettrace", sample / "src/Pricing/PriceEngine.cs"
    document = {"uri": as_vscode_spells(source)}
    with LspClient() as client:
        client.request("initialize", {"rootUri": as_vscode_spells(sample), "capabilities": {}})
        client.notify("initialized", {})
        with locked(trace), pytest.raises(LspError, match="still records into it, stop that"):
            client.request("hotlens/open", {"path": as_vscode_spells(trace)})
        assert client.request("hotlens/open", {"path": as_vscode_spells(trace)})["events"] == 32558

        text = source.read_text("utf-8").replace("\n", "\r\n")
        opened = {**document, "languageId": "csharp", "version": 1, "text": text}
        client.notify("textDocument/didOpen", {"textDocument": opened})
        lenses = client.request("textDocument/codeLens", {"textDocument": document})
        assert any("Quote(int" in text.splitlines()[lens["range"]["start"]["line"]] for lens in lenses)
        assert not any(lens["data"]["stale"] for lens in lenses)
        published = client.next_params("textDocument/publishDiagnostics")
        assert published["diagnostics"] and published["uri"].startswith(sample.as_uri())
        start = lenses[0]["range"]["start"]
        assert "CPU" in client.at("hover", document["uri"], **start)["contents"]["value"]
        found = client.request("hotlens/neighbours", {"function": lenses[0]["data"]["id"]})
        assert unquote(found["function"]["location"]["uri"]).lower() == unquote(document["uri"]).lower()

        assert client.request("shutdown") is None
        client.notify("exit", {})
        assert client.process.wait(120) == 0


@pytest.mark.parametrize("ending", ["cancelled", "server killed", "input closed"])
def test_a_load_that_is_ended_leaves_no_worker_and_no_file(tmp_path, entries, ending):
    (tmp_path / "sitecustomize.py").write_text(HOLD_WHILE_SAVING)
    client = LspClient({"PYTHONPATH": str(tmp_path)})
    try:
        client.initialize(ORDERS)
        request = client.start("hotlens/open", {"path": str(ORDERS / "gc-only.nettrace")})

        def held():
            assert not client.has_result_of(request), client.result_of(request)
            return (tmp_path / "held").exists() and (tmp_path / "held").read_text()

        worker = int(soon(held))
        assert entries() == [".partial"]
        if ending == "cancelled":
            client.notify("$/cancelRequest", {"id": request})
            with pytest.raises(LspError):
                client.result_of(request)
        else:
            (client.process.kill if ending == "server killed" else client.process.stdin.close)()
            client.process.wait(60)
        soon(lambda: not psutil.pid_exists(worker) and not entries())
    finally:
        kill_with_children(client.process)


def test_the_worker_learns_its_processor_without_wmi():
    script = "import hotlens.store.worker, platform, sys; print(platform.machine(), sys.modules['_wmi'])"
    script += "; print(getattr(platform, '_wmi', None))"
    machine, *modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert machine in ("AMD64", "ARM64") and modules == ["None", "None"]
