"""Every query against a count made sample by sample."""

import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlens import Filter, UsageError
from tests.support.nettrace_writer import NettraceWriter
from tests.support.paths import ORDERS
from tests.support.sessions import rows_by_name, session_of, session_of_bytes

WALL = Filter(metric="wall")
stack_lists = st.lists(st.lists(st.sampled_from("ABCD"), min_size=1, max_size=6), min_size=1, max_size=25)


def session_with(stacks, folder):
    writer = NettraceWriter()
    address = {name: writer.method(name, "T") for name in "ABCD"}
    for ms, stack in enumerate(stacks):
        writer.sample(ms, [address[name] for name in stack])
    return session_of_bytes(writer.finish(), folder)


def letter(row):
    return row["name"][2]


@given(stack_lists)
def test_recursion_counts_once(tmp_path, stacks):
    session = session_with(stacks, tmp_path)
    rows = session.top(WALL)["functions"]
    assert {letter(row): row["totalSamples"] for row in rows} == Counter(
        n for stack in stacks for n in set(stack)
    )
    assert [row["selfSamples"] for row in rows] == [sum(s[-1] == letter(row) for s in stacks) for row in rows]
    assert [row["self"] for row in rows] == sorted((row["self"] for row in rows), reverse=True)
    pair = [row["id"] for row in rows[:2]]
    in_either = sum(bool({letter(row) for row in rows[:2]} & set(stack)) for stack in stacks)
    assert session.profile(WALL).cost(pair).total.samples == in_either


@given(stack_lists)
def test_a_neighbour_has_the_samples_that_hold_the_call(tmp_path, stacks):
    session = session_with(stacks, tmp_path)
    calls = Counter(call for stack in stacks for call in set(itertools.pairwise(stack)) if call[0] != call[1])
    for row in session.top(WALL)["functions"]:
        name, found = letter(row), session.callers(row["id"], WALL)
        assert {**found["function"], "title": row["title"]} == {**row, "location": None}
        assert {letter(r): r["samples"] for r in found["callers"]} == {
            a: n for (a, b), n in calls.items() if b == name
        }
        assert {letter(r): r["samples"] for r in found["callees"]} == {
            b: n for (a, b), n in calls.items() if a == name
        }
        assert found["recursive"] == any(stack.count(name) > 1 for stack in stacks)


@given(stack_lists, st.integers(0, 30), st.none() | st.integers(0, 4))
def test_the_tree_holds_the_hottest_calls(tmp_path, stacks, limit, depth):
    session = session_with(stacks, tmp_path)
    prefixes = Counter(tuple(stack[: n + 1]) for stack in stacks for n in range(len(stack)))
    nodes = session.tree(WALL, limit=limit, depth=depth)["nodes"]
    path = []
    for node in nodes:
        path[node["depth"] :] = [node]
        prefix = tuple(map(letter, path))
        assert node["totalSamples"] == prefixes[prefix]
        children = session.tree(WALL, path=[above["id"] for above in path], depth=1)["nodes"]
        assert len(children) == node["childCount"] == sum(other[:-1] == prefix for other in prefixes)
    allowed = [count for prefix, count in prefixes.most_common() if depth is None or len(prefix) <= depth]
    assert sorted((node["totalSamples"] for node in nodes), reverse=True) == allowed[:limit]


@given(st.lists(st.floats(-100, 6000), min_size=1, max_size=4), st.integers(1, 300))
def test_adjoining_ranges_add_up(cuts, buckets):
    session = session_of(ORDERS / "cpu-gc.nettrace")
    parts = [
        Filter(from_ms=start, to_ms=end) for start, end in itertools.pairwise([None, *sorted(cuts), None])
    ]
    assert sum(session.top(part)["samples"] for part in parts) == session.top()["samples"]
    assert sum(session.gc(part)["count"] for part in parts) == session.gc()["count"]
    timelines = [session.timeline(part, buckets=buckets) for part in parts]
    assert sum(sum(timeline["gcPauseMs"]) for timeline in timelines) == pytest.approx(
        session.gc()["totalPauseMs"]
    )
    for part, timeline in zip(parts, timelines, strict=True):
        assert sum(timeline["values"]) == pytest.approx(session.top(part)["total"])
        assert sum(sum(track["values"]) for track in timeline["threads"]) == pytest.approx(timeline["total"])


def test_a_process_is_chosen_by_id_or_name():
    session = session_of(ORDERS / "cpu-gc.nettrace")
    for process in (26440, "26440", "orders", "Orders.exe"):
        assert rows_by_name(session, Filter(process=process)) == rows_by_name(session)


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (Filter(metric="heat"), "It has: cpu, wall"),
        (Filter(process="nginx"), r"It has: Orders \(26440\)"),
        (Filter(thread=7), "no thread 7"),
        (Filter(from_ms=5, to_ms=4), "before it starts"),
        (Filter(from_ms=float("nan")), "number"),
    ],
)
def test_a_filter_that_does_not_fit_says_why(chosen, message):
    with pytest.raises(UsageError, match=message):
        session_of(ORDERS / "cpu-gc.nettrace").top(chosen)
