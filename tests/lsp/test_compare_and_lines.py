"""Baselines, line heat and inlay hints, over stdio."""

import re

import pytest

from tests.support.command_line import hotlens_json
from tests.support.lsp_client import LspClient, LspError
from tests.support.paths import ORDERS

ENGINE, SAMPLE, SLOWER = (
    ORDERS / name for name in ("src/Pricing/PriceEngine.cs", "cpu-gc.nettrace", "slower.nettrace.gz")
)
QUOTE_INT, QUOTE_STRING = 47, 56


def titles(client):
    return {lens["range"]["start"]["line"]: lens["command"]["title"] for lens in client.lenses(ENGINE)}


def baseline_after(client, method, params):
    client.received.clear()
    client.request(method, params)
    return client.next_params("hotlens/didChange")["active"]["baseline"]


def test_a_baseline_shows_on_lenses_and_hovers_until_it_is_cleared_or_closed(client):
    client.command("selectBaseline", str(SLOWER))
    either = r" samples · -\d\d% vs baseline · as recorded, or \+\d\d% \(within noise\) per second$"
    assert re.search(either, titles(client)[QUOTE_INT])
    client.choose = lambda actions: next(each for each in actions if each["title"].startswith("share"))
    client.command("selectBasis")
    assert re.search(r" samples · -\d\d% vs baseline · as shares$", titles(client)[QUOTE_STRING])
    assert titles(client)[QUOTE_INT].endswith("vs baseline (within noise) · as shares")
    assert (
        "total in the baseline" in client.at("hover", ENGINE.as_uri(), QUOTE_STRING, 22)["contents"]["value"]
    )
    result = client.request("hotlens/diff")
    assert result == hotlens_json("diff", SLOWER, SAMPLE, "--basis", "share")
    lens = next(
        lens["data"] for lens in client.lenses(ENGINE) if lens["data"]["id"] == result["functions"][0]["id"]
    )
    assert all(lens[field] == result["functions"][0][field] for field in ("before", "change", "significant"))

    baseline = baseline_after(client, "hotlens/select", {"filter": {"fromMs": 1000}})
    assert baseline["label"] == "vs slower.nettrace.gz · as shares"
    assert baseline_after(client, "hotlens/select", {"baselineId": None}) is None
    assert "baseline" not in titles(client)[QUOTE_STRING]
    client.request("hotlens/select", {"baselineId": baseline["traceId"]})
    assert baseline_after(client, "hotlens/close", {"traceId": baseline["traceId"]}) is None


def test_a_range_or_a_thread_of_the_trace_leaves_the_baseline_whole(client):
    other = ORDERS / "net8-cpu-gc.nettrace"
    client.command("selectBaseline", str(other))
    whole = hotlens_json("top", other)["total"]
    client.request("hotlens/select", {"filter": {"fromMs": 4000, "toMs": 5000}})
    result = client.request("hotlens/diff")
    assert (result["baseline"]["total"], result["basis"]) == (whole, "rate")
    assert abs(result["whole"]["change"]) < 0.2

    thread = client.request("hotlens/tracks")["threads"][0]["tid"]
    baseline = baseline_after(client, "hotlens/select", {"filter": {"thread": thread}})
    result = client.request("hotlens/diff")
    assert result["baseline"]["total"] == whole
    assert "One thread of the trace is compared with all threads of the baseline." in result["warnings"]

    question = {"baselineId": baseline["traceId"], "filter": {"fromMs": 4000}}
    assert client.request("hotlens/diff", question) == hotlens_json("diff", other, SAMPLE, "--from", 4000)
    client.command("selectBaseline")


def test_a_range_of_the_same_trace_is_a_baseline_and_one_that_does_not_fit_changes_nothing(client):
    chosen = {"filter": {"fromMs": 2000}, "baselineFilter": {"toMs": 2000}}
    assert baseline_after(client, "hotlens/select", chosen)["label"] == "vs 0.000 s to 2.000 s · per second"
    before = titles(client)
    for wrong in (
        {"baselineId": "0"},
        {"baselineFilter": {"thread": 1}},
        {"basis": "x"},
        {"baselineFilter": 3},
    ):
        with pytest.raises(LspError) as error:
            client.request("hotlens/select", {"filter": {}, **wrong})
        assert error.value.code == -32602
    assert titles(client) == before
    client.command("selectBaseline")
    with pytest.raises(LspError, match="No baseline"):
        client.request("hotlens/diff")


def test_inlay_hints_are_the_line_heat_and_can_be_switched_off():
    uri = ENGINE.as_uri()
    with LspClient() as client:

        def hints(first=0, last=999):
            ends = {"start": {"line": first, "character": 0}, "end": {"line": last, "character": 0}}
            return client.request("textDocument/inlayHint", {"textDocument": {"uri": uri}, "range": ends})

        client.initialize(ORDERS, workspace={"inlayHint": {"refreshSupport": True}})
        assert (hints(), client.request("hotlens/lineHeat", {"uri": uri})["lines"]) == ([], [])
        client.request("hotlens/open", {"path": str(SAMPLE)})
        client.next_params("workspace/inlayHint/refresh")
        lines = client.open_document(ENGINE, "\n\n" + ENGINE.read_text()).splitlines()
        heat = client.request("hotlens/lineHeat", {"uri": uri})["lines"]
        assert [(hint["position"], hint["label"]) for hint in hints()] == [
            ({"line": row["line"], "character": len(lines[row["line"]])}, row["label"]) for row in heat
        ]
        (hottest,) = hints(53, 53)
        assert re.fullmatch(r"~1\d% · \d+ ms", hottest["label"])
        assert "safe points" in hottest["tooltip"]
        client.notify("workspace/didChangeConfiguration", {"settings": {"hotlens": {"lineHeat": False}}})
        client.next_params("workspace/inlayHint/refresh")
        assert hints() == []
