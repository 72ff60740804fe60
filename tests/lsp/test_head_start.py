"""A server that expects a trace starts its reader early."""

import sys

import psutil

from tests.support.lsp_client import LspClient
from tests.support.paths import ORDERS


def test_the_early_reader_reads_the_trace_and_then_ends(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTLENS_CACHE_DIR", str(tmp_path))
    with LspClient(command=(sys.executable, "-m", "hotlens_lsp", "--expect-trace")) as client:
        client.request("initialize", {"processId": None, "rootUri": ORDERS.as_uri(), "capabilities": {}})
        server = psutil.Process(client.process.pid)
        readers = [each for each in server.children(recursive=True) if "ahead" in each.cmdline()]
        assert readers
        assert client.request("hotlens/open", {"path": str(ORDERS / "cpu-gc.nettrace")})["metrics"]
        assert psutil.wait_procs(readers, timeout=30)[1] == []
