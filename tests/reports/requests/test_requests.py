"""Routes, requests and awaits in a real recording of fixtures/checkout."""

import gzip
import io
import json
import random
from dataclasses import replace

import numpy as np
import pytest

from hotlens import Filter, UsageError
from hotlens.formats.nettrace.blocks import END_V4, START_V4, Block, BlockKind, BlockStream, framed_v4
from hotlens.model.requests import NO_REQUEST
from hotlens.source.outline import Position
from hotlens.store.merging.traces import merge_traces
from tests.support import checkout
from tests.support.checkout import LATENCY
from tests.support.command_line import hotlens
from tests.support.invariants import sendable
from tests.support.paths import FIXTURES
from tests.support.recording import lenses_and_lines
from tests.support.sessions import note_codes, parsed, rows_by_name, session_of, session_of_bytes

FOLDER = FIXTURES / "checkout"
TRACE, SOURCE = FOLDER / "healthy.nettrace.gz", FOLDER / "src"


@pytest.fixture(scope="module")
def session():
    return session_of(TRACE, FOLDER)


def totals(session, **chosen):
    return {name: row["total"] for name, row in rows_by_name(session, Filter(**chosen)).items()}


def hover(session, path, text, chosen=LATENCY):
    line, column = next(
        (n, each.index(text)) for n, each in enumerate(path.read_text().split("\n")) if text in each
    )
    return session.sources.hover(session.profile(chosen), path, Position(line, column))[0]


def test_await_lines_have_their_planted_times(session):
    checkout.check_await_lines(session, SOURCE)


def test_routes_agree_with_the_clients(session):
    checkout.check_routes(session, json.loads((FOLDER / "healthy.json").read_text()))


def test_the_parts_of_every_request_add_up(session):
    checkout.check_parts(session)


def test_an_await_line_tells_its_time_share_count_and_total(session):
    _, lines = lenses_and_lines(session, SOURCE / "Orders.cs", LATENCY)
    tax = lines["var tax = await GetTaxAsync(id);"]
    awaits = tax["awaits"]
    assert (awaits["count"], awaits["route"]) == (13, "/checkout/{id}")
    assert awaits["routeShare"] == pytest.approx(300 / 515, abs=0.04)
    figures = f"{awaits['typicalMs']:.0f}", f"{100 * awaits['routeShare']:.0f}", f"{tax['total'] / 1000:.1f}"
    assert tax["label"] == "~{} ms each · {}% of /checkout/{{id}}".format(*figures)
    assert awaits["label"] == f"13 awaits, {figures[2]} s"
    assert lines["await Task.Delay(250);"]["label"].endswith(
        " ms each · " + lines["await Task.Delay(250);"]["awaits"]["label"]
    )
    assert "awaits" not in lenses_and_lines(session, SOURCE / "Orders.cs")[1]["var total = Price(cart, tax);"]
    assert "% of `/checkout/{id}`" in hover(session, SOURCE / "Orders.cs", "GetTaxAsync(int")


def test_awaits_that_overlap_count_once_for_their_awaiter(session):
    latency = totals(session, metric="latency")
    names = ("Orders.CompareAsync(string)", "Orders.AskNearAsync(string)", "Orders.AskFarAsync(string)")
    assert [latency[name] / 13 for name in names] == pytest.approx([200, 100, 400], rel=0.1)
    far = lenses_and_lines(session, SOURCE / "Orders.cs", LATENCY)[1]["await Task.Delay(200);"]["awaits"]
    assert far["count"] == 26 and 0.9 < far["routeShare"] <= 1


def test_a_caller_holds_the_costs_of_what_it_awaits(session):
    for metric in ("cpu", "alloc", "exceptions"):
        logical, raw = totals(session, metric=metric), totals(session, metric=metric, raw_stacks=True)
        assert logical["Orders.ReportAsync()"] >= 0.95 * logical["Orders.ReadRowsAsync()"] > 0
        assert raw.get("Orders.ReportAsync()", 0) < raw["Orders.ReadRowsAsync()"]
    latency = totals(session, metric="latency")
    # Neither is async: each returns its callee's task.
    assert latency["StockController.Get(int)"] >= 0.99 * latency["Warehouse.LookUpAsync(int)"] > 2500
    endpoint = lenses_and_lines(session, SOURCE / "Program.cs", LATENCY)[1]
    line = 'app.MapGet("/checkout/{id}", (int id, Orders orders) => orders.CheckoutAsync(id));'
    assert endpoint[line]["total"] >= 0.99 * latency["Orders.CheckoutAsync(int)"]
    assert latency.get("ArgumentNullException.ThrowIfNull(object, string)", 0) < 50


def test_work_that_nobody_awaits_is_not_its_starters(session):
    everything, of_route = (
        totals(session, metric="latency"),
        totals(session, metric="latency", route="/checkout"),
    )
    assert (
        everything["Orders.SendReceiptAsync(int)"]
        > 13 * 250
        > 20 * of_route.get("Orders.SendReceiptAsync(int)", 0)
    )
    (route,) = session.requests(Filter(route="/checkout"))["routes"]
    assert everything["Orders.CheckoutAsync(int)"] <= 1.01 * route["totalMs"]


def test_a_route_or_a_request_is_a_filter(session):
    of_route = totals(session, route="/report")
    assert of_route["Orders.ReadRowsAsync()"] == pytest.approx(
        totals(session)["Orders.ReadRowsAsync()"], rel=0.02
    )
    assert "Orders.Price(int, int)" not in of_route
    reports = session.requests(Filter(route="/report"), limit=99)["slowest"]
    assert [session.top(Filter(metric="exceptions", request=each["id"]))["total"] for each in reports] == [
        1
    ] * 13
    request = session.requests(Filter(route="/checkout"))["slowest"][5]
    one = session.top(Filter(metric="latency", request=request["id"]))
    assert one["total"] == pytest.approx(request["durationMs"], rel=0.05)
    assert f"request {request['id']} of /checkout/{{id}}" in one["summary"]
    later = session.requests(Filter(from_ms=request["startMs"] + request["durationMs"] + 1), limit=99)
    assert 0 < later["count"] < 79 and request not in later["slowest"]


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (Filter(route="/nowhere"), "no route /nowhere. It has: /checkout/{id}"),
        (Filter(route="/re"), "Several routes hold /re"),
        (Filter(request=80), "ids run from 1 to 79"),
        (Filter(request=1, route="/report"), "Request 1 is not of the route"),
    ],
)
def test_a_filter_that_names_no_request_says_what_there_is(session, chosen, message):
    with pytest.raises(UsageError, match=message.replace("{", r"\{")):
        session.top(chosen)


def test_a_waterfall_nests_awaits_and_links_each_step_to_its_line(session):
    request = session.requests(Filter(route="/checkout"))["slowest"][6]
    result = sendable(session.waterfall(Filter(request=request["id"])))
    text = (SOURCE / "Orders.cs").read_text().split("\n")
    steps = [
        (
            step["depth"],
            step["kind"],
            text[step["location"]["range"]["start"]["line"]].strip()[:30],
            step["durationMs"],
        )
        for step in result["steps"]
        if step["durationMs"] > 50 and step["location"] and step["location"]["uri"].endswith("Orders.cs")
    ]
    planted = [
        (1, "await", "var cart = await LoadCartAsync", 120),
        (2, "await", "await Task.Delay(120);", 120),
        (1, "await", "var tax = await GetTaxAsync(id", 300),
        (2, "await", "var reply = await client.GetSt", 300),
        (3, "http", "var reply = await client.GetSt", 300),
        (1, "await", "await Task.Delay(80);", 80),
    ]
    assert steps == [(*step[:3], pytest.approx(step[3], rel=0.1)) for step in planted]
    assert any(step["kind"] == "cpu" and "Compute" in step["label"] for step in result["steps"])
    assert all("?" not in target for target in session.trace.outgoing_calls.targets)
    assert session.waterfall(limit=3)["omitted"] > 0 and session.waterfall()["request"]["id"] == 1


def test_a_flood_of_task_events_is_not_among_the_applications(session):
    providers = {kind.provider for kind in session.trace.app_events.kinds}
    assert "System.Net.Http" in providers and not any(
        "Tpl" in name or "Framework" in name for name in providers
    )
    assert session.trace.app_events.undescribed == 0


def test_the_commands_print_routes_and_a_waterfall():
    assert "/checkout/{id}" in hotlens("requests", TRACE, cwd=FOLDER).stdout
    annotated = hotlens("annotate", TRACE, SOURCE / "Orders.cs", "--metric", "latency", cwd=FOLDER).stdout
    assert "% of /checkout/{id} · 13 awaits, " in annotated
    assert "Orders.cs:15" in hotlens("waterfall", TRACE, "--route", "/checkout", cwd=FOLDER).stdout


def test_without_task_events_nothing_is_guessed_and_a_hover_says_so():
    orders = session_of(FIXTURES / "orders/cpu-gc.nettrace", FIXTURES / "orders")
    assert orders.requests()["count"] == 0 and "--goal latency" in orders.requests()["remedy"]
    assert all(metric.recorded_stack is None for metric in orders.trace.metrics)
    said = hover(orders, FIXTURES / "orders/src/Checkout.cs", "SubmitAsync(", Filter())
    assert "leaves out the time that this method awaits" in said and "--goal latency" in said
    with pytest.raises(UsageError, match="has no requests"):
        orders.waterfall()


def test_the_requests_of_several_processes_keep_their_work():
    one = parsed(TRACE)
    both = merge_traces(
        [replace(one, began_ns=one.began_ns + 10**8), parsed(FIXTURES / "orders/cpu-gc.nettrace"), one]
    )
    assert len(both.requests.route) == 2 * len(one.requests.route)
    for table in (*both.metrics, both.segments, both.outgoing_calls):
        if table.request is not None:
            owned = table.request != NO_REQUEST
            process = both.process_of_thread
            assert (process[table.thread[owned]] == process[both.requests.thread[table.request[owned]]]).all()


def without_blocks(is_dropped):
    """The recording without some blocks of the runtime's events. Its rundown stays."""
    stream = BlockStream(io.BytesIO(gzip.decompress(TRACE.read_bytes())))
    content = bytearray(START_V4)
    for block in (Block(BlockKind.TRACE, stream.header_body), *stream):
        if block.kind == BlockKind.EVENTS:
            ms = (int.from_bytes(block.body[4:12], "little") - stream.header.start_ticks) / 1e6
            if is_dropped(ms):
                continue
        content += framed_v4(block, len(content))
    return bytes(content + END_V4)


@pytest.mark.parametrize("loss", ["the start", "here and there"])
def test_lost_events_give_no_request_the_work_of_another(session, loss, tmp_path):
    whole, draw = session.trace, random.Random(1)
    first_ms, last_ms = whole.requests.handled_ns[[25, -3]] / 1e6
    is_dropped = (
        (lambda ms: ms < first_ms)
        if loss == "the start"
        else (lambda ms: ms < last_ms and draw.random() < 0.1)
    )
    damaged = session_of_bytes(without_blocks(is_dropped), tmp_path)
    trace = damaged.trace
    assert {"lost-events", "unpaired-requests"} <= note_codes(damaged)
    assert 10 < trace.requests.is_followed.sum() < 79
    same = np.searchsorted(whole.requests.handled_ns, trace.requests.handled_ns)
    assert (whole.requests.end_ns[same] == trace.requests.end_ns).all()
    for name in ("cpu", "alloc", "exceptions"):
        ours, theirs = (next(each for each in t.metrics if each.id == name) for t in (trace, whole))
        owner = dict(zip(theirs.time_ns.tolist(), theirs.request.tolist(), strict=True))
        owned = [
            (owner.get(ns), same[row]) for ns, row in zip(ours.time_ns, ours.request, strict=True) if row >= 0
        ]
        assert owned and all(was in (None, now) for was, now in owned)
    # An await whose end was lost must not last for ever.
    waits = trace.segments
    assert ((waits.end_ns - waits.start_ns)[waits.request >= 0] <= 2 * 10**9).all()
    assert waits.is_open.sum() <= whole.segments.is_open.sum()
