"""Routes against a baseline, on planted services."""

from pathlib import Path

import numpy as np
import pytest

from hotlens import Filter, UsageError
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.model.code import Function
from hotlens.model.requests import NO_REQUEST, Requests
from hotlens.model.trace import Extent, Metric, Process, Thread
from hotlens.reports.lenses.sources import Sources
from hotlens.session.session import Session
from hotlens.source.workspace import Workspace

LATENCY = Filter(metric="latency")


def usual(ms, count, seed, spread=0.05):
    return (ms * np.random.default_rng(seed).lognormal(0, spread, count)).tolist()


def service(routes, cpu_samples=20, extent=Extent.WHOLE_RUN, clients=1, idle_ms=1000):
    """`routes` are {name: each request's ms}. Each route is one function, and `clients` call it at a time."""
    builder, named = TraceBuilder("planted"), NamedStacks()
    builder.functions += [Function(name, name) for name in (*routes, "idle")]
    frames = named.frames(list(range(len(routes) + 1)))
    stacks = named.add(Runs.end_to_end(frames, np.ones(len(routes) + 1, np.int64))).astype(np.int32)
    named.finish(builder)
    planted = sorted(
        (turn // clients * 10_000, route, ms)
        for route, durations in enumerate(routes.values())
        for turn, ms in enumerate(durations)
    )
    start_ms, route, duration_ms = map(np.array, zip(*planted, strict=True))
    start, duration = (np.round(ms * 1e6).astype(np.int64) for ms in (start_ms, duration_ms))
    route, rows = route.astype(np.int32), np.arange(len(planted), dtype=np.int32)
    zeros, none = np.zeros_like(rows), np.full_like(rows, NO_REQUEST)
    builder.processes, builder.threads = [Process(1, "app", extent=extent)], [Thread(0, 1)]
    builder.requests = Requests(
        tuple(routes), ("",), route, zeros, start, start, start + duration, zeros, none, zeros == 0
    )
    of = np.repeat(rows, cpu_samples)
    weight = np.full(len(of), 100_000)
    builder.metrics.append(
        Metric("cpu", "ms", False, start[of], zeros[of], stacks[route[of]], weight, request=of)
    )
    time_ns, thread, stack, weight, request = (
        np.insert(column, 0, idle)
        for column, idle in zip(
            (start, zeros, stacks[route], duration, rows),
            (0, 0, stacks[-1], idle_ms * 10**6, NO_REQUEST),
            strict=True,
        )
    )
    builder.metrics.append(
        Metric("latency", "ms", False, time_ns, thread, stack, weight, lasts=True, request=request)
    )
    trace = builder.build()
    return Session(trace, Sources(trace, Path("planted"), Workspace([])))


def gate(before, after, above=10, **options):
    result = service(after, **options).diff(service(before, **options), fail_above=above)
    assert result["failed"] == bool(result["routeRegressions"] or result["regressions"])
    return result


def slower(result):
    return [row["route"] for row in result["routeRegressions"]]


def test_a_slower_route_fails_the_gate_and_is_named():
    before = {"/a": [900, *[300] * 10], "/b": usual(80, 40, 1)}
    after = {"/a": [700, *[450] * 10], "/b": usual(80, 40, 2)}
    result = gate(before, after)
    first, second = result["routes"]
    assert slower(result) == ["/a"]
    assert first["label"] == "p50 300 ms to 450 ms, +50% vs baseline"
    assert (first["beforeCount"], first["afterCount"], first["coldCount"]) == (11, 11, 2)
    assert first["p50"] == {
        "beforeMs": 300,
        "afterMs": 450,
        "change": 0.5,
        "judged": True,
        "significant": True,
    }
    assert not first["p90"]["judged"]
    assert second["label"].endswith("(within noise)")
    assert gate(before, after, above=60)["failed"] is False
    assert gate(after, before)["failed"] is False


@pytest.mark.parametrize("count", [5, 12, 40, 300])
def test_equal_services_pass_and_slower_ones_fail_however_many_requests(count):
    def failures(factor, spread):
        pairs = (
            (usual(300, count, seed, spread), usual(300 * factor, count, seed + 99, spread))
            for seed in range(20)
        )
        return sum(gate({"/a": old}, {"/a": new}, cpu_samples=1)["failed"] for old, new in pairs)

    assert failures(1, spread=0.03) == 0
    assert failures(1, spread=0.5) <= 1
    assert failures(1.5, spread=0.03) == 20


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param([300, 300], [900, 900], id="two requests"),
        pytest.param(usual(5, 30, 1), [2000, *usual(5, 29, 2)], id="a cold start"),
        pytest.param(
            usual(50, 100, 1), [*usual(50, 40, 2), *usual(900, 15, 3), *usual(50, 45, 4)], id="a stall"
        ),
        pytest.param(usual(0.2, 500, 1), usual(0.5, 500, 2), id="a fraction of a millisecond"),
        pytest.param(usual(300, 20, 1), usual(300, 200, 2), id="more requests"),
        pytest.param(usual(300, 200, 1), usual(300, 20, 2), id="fewer requests"),
    ],
)
def test_what_is_no_regression(before, after):
    assert gate({"/a": before}, {"/a": after})["failed"] is False


def test_a_stall_in_the_baseline_hides_no_regression():
    stalled = [*usual(300, 20, 1), *usual(5000, 10, 2), *usual(300, 20, 3)]
    assert slower(gate({"/a": stalled}, {"/a": usual(400, 15, 4)})) == ["/a"]


@pytest.mark.parametrize(("every", "count", "percentile"), [(4, 80, "p90"), (25, 600, "p99")])
def test_a_slower_tail_fails_though_the_median_stays(every, count, percentile):
    after = [ms + 500 * (turn % every == 1) for turn, ms in enumerate(usual(50, count, 2))]
    (row,) = gate({"/a": usual(50, count, 1)}, {"/a": after})["routeRegressions"]
    assert row["label"].startswith(percentile)
    assert not row["p50"]["significant"]


def test_requests_that_wait_for_the_first_are_cold_too():
    before, after = [*[200] * 8, *usual(20, 4, 1)], [*[900] * 8, *usual(20, 4, 2)]
    (row,) = gate({"/a": before}, {"/a": after}, clients=8)["routes"]
    assert (row["coldCount"], row["p50"]["judged"], row["p50"]["significant"]) == (16, True, False)
    (row,) = gate({"/a": before}, {"/a": after}, clients=8, extent=Extent.WINDOW)["routes"]
    assert (row["coldCount"], row["p50"]["afterMs"]) == (0, 900)


def test_one_burst_shows_only_a_large_change_and_is_not_set_against_warm_requests():
    assert slower(gate({"/a": [200] * 8}, {"/a": [350] * 8}, clients=8)) == []
    assert slower(gate({"/a": [200] * 8}, {"/a": [1200] * 8}, clients=8)) == ["/a"]
    warm = service({"/a": [20] * 8}, extent=Extent.WINDOW)
    (row,) = service({"/a": [1200] * 8}, clients=8).diff(warm)["routes"]
    assert row["label"] == "p50 20.0 ms to 1.2 s (too few requests to judge)"


def test_a_route_of_one_side_is_listed_and_not_judged():
    before, after = ({"/a": usual(50, 30, 1), name: usual(900, 30, 2)} for name in ("/old", "/new"))
    result = service(after).diff(service(before), LATENCY, fail_above=10)
    labels = {row["route"]: row["label"] for row in result["routes"]}
    assert (labels["/new"], labels["/old"], result["failed"]) == (
        "not in baseline",
        "only in baseline",
        False,
    )
    assert any("different proportions" in warning for warning in result["warnings"])
    with pytest.raises(UsageError, match="In the baseline: The trace has no route /new"):
        service(after).diff(service(before), Filter(route="new"))


def test_latency_and_a_route_are_compared_per_request():
    before = service({"/a": [300] * 30, "/b": [50] * 30})
    after = service({"/a": [450] * 90, "/b": [50] * 90}, idle_ms=9000)
    result = after.diff(before, LATENCY, fail_above=10)
    changes = {row["name"]: row["change"] for row in result["functions"]}
    assert (result["basis"], result["scale"], changes["/a"], changes["/b"]) == ("request", 3, 0.5, 0)
    assert [row["name"] for row in result["regressions"]] == slower(result) == ["/a"]
    result = after.diff(before, Filter(metric="latency", route="/b"), fail_above=10)
    assert result["whole"]["label"] == "same as baseline · per request"
    assert ([row["route"] for row in result["routes"]], result["failed"]) == (["/b"], False)


def test_more_cpu_fails_only_if_it_is_more_for_each_request():
    before = service({"/a": [300] * 30})
    result = service({"/a": [300] * 90}).diff(before, fail_above=10)
    assert (result["whole"]["change"], result["failed"]) == (2, False)
    assert any("served 30 requests and the trace 90" in warning for warning in result["warnings"])
    assert service({"/a": [300] * 90}).diff(before, basis="total", fail_above=10)["failed"]
    assert service({"/a": [300] * 90}, cpu_samples=40).diff(before, fail_above=10)["failed"]


def test_a_request_is_set_against_its_route_and_a_part_of_a_name_keeps_its_meaning():
    before = service({"/cart/add": [10] * 9, "/cart": [20] * 9, "/cart/list": [300] * 9})
    after = service({"/cart/list": [300, 600]})
    result = after.diff(before, Filter(metric="latency", request=2))
    assert result["whole"]["change"] == pytest.approx(1)
    assert (
        result["baseline"]["total"]
        == after.diff(before, Filter(metric="latency", route="/cart"))["baseline"]["total"]
        == 2700
    )


def test_a_request_that_the_range_cuts_counts_in_part():
    trace = service({"/a": [1000] * 4})
    chosen = Filter(metric="latency", route="/a", from_ms=20_500, to_ms=40_000)
    result = trace.diff(trace, chosen, baseline_filter=Filter(to_ms=15_000))
    assert (result["scale"], result["whole"]["change"]) == (0.75, 0)


def test_the_latency_of_one_route_is_significant_if_its_median_is():
    before, after = service({"/a": [1500, *[540] * 11]}), service({"/a": [1500, *[700] * 11]})
    result = after.diff(before, Filter(metric="latency", route="/a"))
    assert result["whole"]["label"] == "+24% vs baseline · per request"
