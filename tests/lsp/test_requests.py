"""The custom requests, over stdio."""

import pytest

from tests.support.command_line import hotlens_json
from tests.support.lsp_client import LspClient, LspError
from tests.support.paths import ORDERS

INVALID_PARAMS, METHOD_NOT_FOUND, CANCELLED, FAILED = -32602, -32601, -32800, -32803


@pytest.mark.parametrize(
    ("method", "params", "arguments"),
    [
        ("hotFunctions", {"sort": "total", "limit": 5}, ["top", "--sort", "total", "--limit", 5]),
        (
            "hotFunctions",
            {"filter": {"metric": "wall", "fromMs": 900}},
            ["top", "--metric", "wall", "--from", 900],
        ),
        ("hotStacks", {"filter": {"rawStacks": True}}, ["stacks", "--raw-stacks"]),
        ("callTree", {"depth": 2}, ["tree", "--depth", 2]),
        ("neighbours", {"function": "Rank"}, ["callers", "Rank"]),
        ("timeline", {}, ["timeline"]),
        ("gcPauses", {"limit": 3}, ["gc", "--limit", 3]),
    ],
)
def test_a_request_returns_what_its_command_prints(client, method, params, arguments):
    result = client.request(f"hotlens/{method}", {"traceId": client.opened["traceId"], **params})
    assert result == hotlens_json(arguments[0], "cpu-gc.nettrace", *arguments[1:])


def test_own_functions_come_first_with_their_locations(client):
    rows = client.request("hotlens/hotFunctions", {"ownFirst": True, "limit": 40})["functions"]
    own = [row["module"] == "Orders" and row["location"] is not None for row in rows]
    assert own[:20] == [True] * 20
    assert rows[0]["location"]["uri"] == (ORDERS / "src/Pricing/PriceEngine.cs").as_uri()
    assert rows[0]["title"] == "~21% · PriceEngine.Quote(int)"
    assert rows[-1]["location"] is None


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("hotlens/open", None, INVALID_PARAMS),
        ("hotlens/open", {"path": 5}, INVALID_PARAMS),
        ("hotlens/open", {"path": "missing.nettrace"}, FAILED),
        ("hotlens/open", {"path": "a\0b"}, FAILED),
        ("hotlens/open", {"path": "src"}, FAILED),
        ("hotlens/open", {"path": "src/Load.cs"}, FAILED),
        ("hotlens/close", {"traceId": "nope"}, INVALID_PARAMS),
        ("hotlens/select", {"filter": {"metric": "heat"}}, INVALID_PARAMS),
        ("hotlens/select", {"filter": []}, INVALID_PARAMS),
        ("hotlens/hotFunctions", [1], INVALID_PARAMS),
        ("hotlens/hotFunctions", {"limit": True}, INVALID_PARAMS),
        ("hotlens/hotFunctions", {"limit": -1}, INVALID_PARAMS),
        ("hotlens/hotFunctions", {"sort": "name"}, INVALID_PARAMS),
        ("hotlens/hotFunctions", {"filter": {"fromMs": float("nan")}}, INVALID_PARAMS),
        ("hotlens/callTree", {"path": [10**30]}, INVALID_PARAMS),
        ("hotlens/neighbours", {"function": -1}, INVALID_PARAMS),
        ("hotlens/timeline", {"buckets": 10**9}, INVALID_PARAMS),
        ("hotlens/nothing", {"from": 1}, METHOD_NOT_FOUND),
        ("textDocument/hover", {"position": "here"}, INVALID_PARAMS),
        ("textDocument/codeLens", None, INVALID_PARAMS),
        ("workspace/executeCommand", {"command": "hotlens.server.whyNoLens"}, INVALID_PARAMS),
        ("workspace/executeCommand", {"command": "hotlens.server.nothing"}, INVALID_PARAMS),
    ],
)
@pytest.mark.quick
def test_a_bad_request_gets_an_error_and_changes_nothing(client, method, params, code):
    with pytest.raises(LspError) as raised:
        client.request(method, params)
    assert raised.value.code == code
    assert "\n" not in str(raised.value)
    assert client.request("hotlens/hotFunctions")["metric"] == "cpu"


@pytest.mark.quick
def test_several_traces_are_open_and_the_last_chosen_is_active(client):
    first = client.opened["traceId"]
    second = client.request("hotlens/open", {"path": (ORDERS / "gc-only.nettrace").as_uri()})["traceId"]
    state = client.next_params("hotlens/didChange")
    assert (state["active"]["traceId"], len(state["traces"])) == (second, 2)
    assert client.request("hotlens/gcPauses", {"traceId": first})["count"] == 82
    assert client.request("hotlens/gcPauses")["count"] == 198
    assert client.lenses(ORDERS / "src/Checkout.cs") == []

    client.request("hotlens/select", {"traceId": first, "filter": {"metric": "wall"}})
    for trace_id in (second, first):
        client.request("hotlens/select", {"traceId": trace_id})
    assert client.request("hotlens/hotFunctions")["metric"] == "wall"

    client.request("hotlens/close", {"traceId": second})
    assert len(client.lenses(ORDERS / "src/Checkout.cs")) == 2
    client.command("close")
    assert client.lenses(ORDERS / "src/Checkout.cs") == []
    with pytest.raises(LspError, match="No trace is open"):
        client.request("hotlens/hotFunctions")


@pytest.mark.parametrize("cancel", ["$/cancelRequest", "window/workDoneProgress/cancel"])
def test_the_server_answers_during_a_load_which_can_be_cancelled(tmp_path, cancel):
    with LspClient({"HOTLENS_CACHE_DIR": str(tmp_path)}) as client:
        client.initialize(ORDERS)
        params = {"path": "cpu-gc.nettrace", "workDoneToken": "load"}
        loading = client.start("hotlens/open", params)
        assert client.next_params("$/progress")["value"]["kind"] == "begin"
        assert client.lenses(ORDERS / "src/Checkout.cs") == []
        client.notify(cancel, {"id": loading, "token": "load"})
        with pytest.raises(LspError) as raised:
            client.result_of(loading)
        assert raised.value.code == CANCELLED
        assert [m["params"]["value"]["kind"] for m in client.received if m["method"] == "$/progress"][
            -1
        ] == "end"

        client.received.clear()
        assert client.request("hotlens/open", params)["events"] == 32558
        reports = [m["params"]["value"] for m in client.received if m["method"] == "$/progress"]
        percentages = [report["percentage"] for report in reports[:-1]]
        assert percentages == sorted(percentages)
        assert percentages[-1] > 50
        assert [path.suffix for path in (tmp_path / "traces").iterdir()] == [".trace"]


def test_requests_outside_the_servers_life_get_replies_and_bad_settings_a_message():
    with LspClient() as client:
        with pytest.raises(LspError, match="initialize first"):
            client.request("hotlens/hotFunctions")
        client.initialize(ORDERS, {"symbolPaths": "bin"})
        assert "symbolPaths must be an array" in client.next_params("window/showMessage")["message"]
        client.command("open", "cpu-gc.nettrace")
        assert client.lenses(ORDERS / "src/Checkout.cs")
        client.request("shutdown")
        with pytest.raises(LspError, match="shut down"):
            client.request("hotlens/hotFunctions")
        client.notify("exit", None)
        assert client.process.wait(60) == 0
