"""A trace that is closed or replaced gives its memory back, without waiting for Python to look for cycles."""

import shutil
import time

import pytest

from tests.source.support import RELEASE_TRACE
from tests.support.lsp_client import TIMEOUT_SECONDS, LspClient
from tests.support.paths import ORDERS

TELL_WHEN_FREED = """
import gc, pathlib, sys, weakref

def read_trace(*arguments):
    trace = read(*arguments)
    weakref.finalize(trace.stacks, pathlib.Path(__file__).with_name(str(trace.events)).touch)
    return trace

if "hotlens_lsp" in sys.orig_argv:
    from hotlens.store import loading
    read, loading.read_trace = loading.read_trace, read_trace
    gc.disable()
"""


@pytest.mark.parametrize("ending", ["closed", "recorded again", "closed as a baseline"])
def test_a_trace_that_is_no_longer_open_is_freed(tmp_path, ending):
    (tmp_path / "sitecustomize.py").write_text(TELL_WHEN_FREED)
    opening = {"path": str(shutil.copy(ORDERS / "cpu-gc.nettrace", tmp_path / "a.nettrace"))}
    with LspClient({"PYTHONPATH": str(tmp_path)}) as client:
        client.initialize(ORDERS)
        opened = client.request("hotlens/open", opening)
        freed = tmp_path / str(opened["events"])
        client.open_document(source := ORDERS / "src/Pricing/PriceEngine.cs")
        assert client.lenses(source) and client.request("hotlens/report", {})["findings"]
        client.request("hotlens/flameGraph", {})
        time.sleep(2)  # until the server has looked whether the file changed
        assert not freed.exists()
        if ending == "closed as a baseline":
            client.request("hotlens/open", {"path": str(RELEASE_TRACE)})
            client.request("hotlens/select", {"baselineId": opened["traceId"]})
            client.request("hotlens/flameGraph", {"differential": True})
            client.request("hotlens/report", {})
        if ending != "recorded again":
            client.request("hotlens/close", {"traceId": opened["traceId"]})
        else:
            shutil.copy(ORDERS / "gc-only.nettrace", opening["path"])
            client.request("hotlens/open", opening)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not freed.exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)
