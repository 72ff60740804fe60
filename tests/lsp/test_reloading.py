"""What outlasts a new recording at a trace's path, and a new start of the server."""

import shutil
from pathlib import Path

from hotlens_lsp.server import path_of
from tests.support.lsp_client import LspClient
from tests.support.paths import ORDERS

FIRST, SECOND = ORDERS / "cpu-gc.nettrace", ORDERS / "net8-cpu-gc.nettrace"


def next_state(client, wanted):
    return client.take(lambda each: each.get("method") == "hotlens/didChange" and wanted(each["params"]))[
        "params"
    ]


def test_a_trace_that_is_recorded_again_is_marked_until_it_is_reloaded(tmp_path):
    path = Path(shutil.copy(FIRST, tmp_path / "app.nettrace"))
    with LspClient() as client:
        client.initialize(ORDERS)
        older = client.request("hotlens/open", {"path": str(path)})
        client.request("hotlens/select", {"filter": {"metric": "wall", "fromMs": 100}})
        client.command("selectBaseline", str(FIRST))
        shutil.copy(SECOND, path)
        assert (
            "app.nettrace has changed on disk" in client.next_params("window/showMessageRequest")["message"]
        )
        state = next_state(client, lambda state: "earlier recording" in state["active"]["label"])
        assert state["active"]["traceId"] == older["traceId"]

        client.received.clear()
        client.command("reload")
        state = client.next_params("hotlens/didChange")
        active = state["active"]
        assert active["label"] == "app.nettrace · Wall"
        assert active["baseline"]["path"] == str(FIRST)
        assert state["traces"][-1]["events"] != older["events"]


def test_a_baseline_that_is_recorded_again_stays_the_baseline_once_the_user_agrees(tmp_path):
    path = Path(shutil.copy(FIRST, tmp_path / "before.nettrace"))
    with LspClient() as client:
        client.initialize(ORDERS)
        client.choose = lambda actions: actions[0]
        trace = client.request("hotlens/open", {"path": str(FIRST)})
        client.command("selectBaseline", str(path))
        assert client.request("hotlens/diff")["whole"]["change"] == 0
        shutil.copy(SECOND, path)
        next_state(client, lambda state: (state["active"]["baseline"] or {}).get("traceId") == "3")
        result = client.request("hotlens/diff")
        assert result["total"] == trace["metrics"][0]["total"] != result["baseline"]["total"]


def test_hot_stacks_have_their_hovers_in_a_later_run_of_the_server():
    with LspClient() as client:
        client.initialize(ORDERS)
        client.request("hotlens/open", {"path": str(FIRST)})
        client.request("hotlens/select", {"filter": {"metric": "wall", "toMs": 2000}})
        uri = client.command("showHotStacks")["uri"]
        line = next(
            at for at, text in enumerate(path_of(uri).read_text().splitlines()) if "Quote(int)" in text
        )
        hover = client.at("hover", uri, line, 5)
        assert "Quote" in hover["contents"]["value"]
    with LspClient() as client:
        client.initialize(ORDERS)
        client.request("hotlens/open", {"path": str(SECOND)})
        assert client.at("hover", uri, line, 5) is None
        client.request("hotlens/open", {"path": str(FIRST)})
        assert client.at("hover", uri, line, 5) == hover
