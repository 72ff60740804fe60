"""Real traces against the answers of Microsoft's TraceEvent."""

import json
import re
from collections import Counter, defaultdict

import numpy as np
import pytest

from hotlens import Filter, TraceError
from tests.support.paths import CORPUS, corpus_cases, needs_corpus
from tests.support.sessions import folded_stacks, note_codes, parsed, session_of

pytestmark = needs_corpus

TRACES = corpus_cases("*/*.nettrace*.expected.json", 18, ".expected.json")
each_trace = pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name)

RAW_WALL = Filter(metric="wall", raw_stacks=True)

# The first background GC of these runs never let the threads go: its one suspension lasts until
# after its end, and no sample falls inside. TraceEvent reports only the time taken to suspend.
NEVER_CONCURRENT = {("cpu-gc.nettrace", 6), ("killed-verbose.nettrace", 6)}


def expected_of(path):
    return json.loads(path.with_name(f"{path.name}.expected.json").read_text())


def end_of_reference_ms(path):
    """On a file that is cut off, TraceEvent gives up some events before the last whole one."""
    return expected_of(path)["trace"]["last_event_ms"] + 0.0001


def key_of(recorded_name):
    """Type and method. TraceEvent leaves out the return type, and so must we."""
    return re.sub(r"\s+", " ", recorded_name.partition("!")[2])


def samples_by_compiled_method(trace, until_ms):
    """Counted plainly, stack by stack, and by compiled body as TraceEvent does."""
    names = []
    for function, body in zip(trace.frames.function.tolist(), trace.frames.body.tolist(), strict=True):
        methods = trace.functions[function].clr_methods
        method = methods[body] if methods else None
        parameters = method and method.signature.partition("  ")[2]
        names.append(key_of(f"!{method.type_name}.{method.name}{parameters}") if method else "?")
    exclusive, inclusive = Counter(), Counter()
    wall = trace.metrics[1]
    recorded = wall.stack if wall.recorded_stack is None else wall.recorded_stack
    for node, count in Counter(recorded[wall.time_ns < until_ms * 1e6].tolist()).items():
        stack = []
        while node:
            stack.append(names[trace.stacks.frame[node]])
            node = trace.stacks.parent[node]
        exclusive[stack[0]] += count
        inclusive.update(dict.fromkeys(stack, count))
    return {"exclusive": exclusive, "inclusive": inclusive}


@each_trace
def test_counts(path):
    expected, session = expected_of(path), session_of(path)
    info = session.info()
    assert (
        session.top(Filter(metric="wall", to_ms=end_of_reference_ms(path)))["samples"]
        == expected["samples"]["total"]
    )
    if expected["errors"]["raw_pass"]:
        assert "truncated" in note_codes(session)
        assert expected["events"]["total"] < info["events"] < expected["events"]["total"] * 1.02
    else:
        assert info["events"] == expected["events"]["total"]
        assert info["durationMs"] == pytest.approx(expected["trace"]["last_event_ms"], abs=0.001)
        assert sum(process["samples"] for process in info["processes"]) == expected["samples"]["total"]
    # Three threads' first numbers there are 751, 21 and 4. Numbering starts at 1, so they lost
    # 773 events before; TraceEvent counts from the first number that it sees.
    unseen = 773 if path.name == "lost-events.nettrace" else 0
    assert info["lostEvents"] == expected["events"]["lost"] + unseen


@each_trace
def test_hot_methods(path):
    hot = (expected_of(path)["hot"] or {}).get("all")
    trace = parsed(path)
    assert bool(hot) == any(metric.id == "wall" for metric in trace.metrics)
    for kind, ours in samples_by_compiled_method(trace, end_of_reference_ms(path)).items() if hot else ():
        theirs = {key_of(name): count for name, count in hot[kind] if not name.endswith("!?")}
        assert {name: ours[name] for name in theirs} == theirs


@pytest.mark.parametrize("name", ["cpu-gc", "net8-cpu-gc", "server-gc", "lost-events"])
def test_source_functions_are_the_union_of_their_methods(name):
    path = CORPUS / "orders" / f"{name}.nettrace"
    session, source = session_of(path), expected_of(path)["source"]
    expected = {int(row[0], 16): dict(zip(source["columns"], row, strict=True)) for row in source["methods"]}
    checked = set()
    for row in session.top(RAW_WALL, limit=10**6)["functions"]:
        if row["module"] == "Orders":
            tokens = {method.token for method in session.trace.functions[row["id"]].clr_methods} & set(
                expected
            )
            inclusive = [expected[token]["incl_all"] for token in tokens]
            assert row["selfSamples"] == sum(expected[token]["excl_all"] for token in tokens)
            assert max(inclusive) <= row["totalSamples"] <= sum(inclusive)
            checked |= tokens
    assert checked == set(expected)


@each_trace
def test_collections(path):
    session = session_of(path)
    result = session.gc(Filter(to_ms=end_of_reference_ms(path)), limit=10**6)
    if not expected_of(path)["gc"]:
        assert result["count"] is None
        return
    (expected,) = expected_of(path)["gc"]
    ours = {row["number"]: row for row in result["collections"]}
    assert result["count"] == len(ours) == expected["count"]
    by_generation = defaultdict(int, expected["by_generation"])
    assert all(
        by_generation[str(g)] == n for g, n in Counter(row["generation"] for row in ours.values()).items()
    )
    missed_ms = 0
    for theirs in (dict(zip(expected["columns"], row, strict=True)) for row in expected["list"]):
        row = ours[theirs["number"]]
        if (path.name, theirs["number"]) in NEVER_CONCURRENT:
            sampled_ms = session.trace.metrics[1].time_ns / 1e6
            assert row["pauseMs"] > row["durationMs"]
            assert not np.any(
                (sampled_ms > row["startMs"] + 0.1) & (sampled_ms < row["startMs"] + row["pauseMs"])
            )
            missed_ms += row["pauseMs"] - theirs["pause_ms"]
        else:
            assert row["pauseMs"] == pytest.approx(theirs["pause_ms"], abs=0.001)
        figures = [row["startMs"], row["suspendMs"], row["durationMs"]]
        assert figures == pytest.approx(
            [theirs[k] for k in ("pause_start_ms", "suspend_ms", "duration_ms")], abs=0.001
        )
        assert row["heapCount"] == theirs["heap_count"] or theirs["heap_count"] is None
    assert result["totalPauseMs"] - missed_ms == pytest.approx(expected["total_pause_ms"], abs=0.001)


def test_version_6_reads_as_the_version_4_it_was_made_from():
    new, old = (
        session_of(CORPUS / "synthetic/orders-v6.nettrace"),
        session_of(CORPUS / "orders/cpu-gc.nettrace"),
    )
    assert (new.info(), new.gc(limit=1000), folded_stacks(new)) == (
        old.info(),
        old.gc(limit=1000),
        folded_stacks(old),
    )


def test_lost_events_make_the_gc_total_a_lower_bound():
    session = session_of(CORPUS / "orders/lost-events.nettrace")
    assert "lost-events" in note_codes(session)
    assert "at least" in session.gc()["label"]


def test_a_blocked_thread_pool_reads_as_idle():
    assert "Mostly idle" in session_of(CORPUS / "nettrace/filtrace-threadpool.nettrace").top()["summary"]


def test_netperf_is_refused_by_name():
    with pytest.raises(TraceError, match=r"\.netperf format"):
        parsed(next(CORPUS.glob("nettrace/*.netperf.zip")))
