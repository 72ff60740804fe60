"""Views and flame graphs against the same done stack by stack, and against every other figure."""

import itertools
import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlens import Filter, UsageError
from hotlens.query.filter import scope_of
from hotlens.query.profile import Profile
from hotlens.query.views import View, Viewed, apply_view
from hotlens.reports.flame import flame_report
from hotlens.reports.flame.graph import flame, left_out
from tests.support.nettrace_writer import NettraceWriter
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import session_of, session_of_bytes

WALL = Filter(metric="wall")
NAMESPACE = {"A": "One", "B": "One", "C": "Two", "D": "Two", "E": "Three"}
ENGINE = ORDERS / "src/Pricing/PriceEngine.cs"

letters = st.sampled_from("ABCDE")
stack_lists = st.lists(st.lists(letters, min_size=1, max_size=7), min_size=1, max_size=20)


def session_with(stacks, folder, name="trace", order="ABCDE"):
    writer = NettraceWriter()
    address = {each: writer.method(each, f"{NAMESPACE[each]}.T") for each in order}
    for ms, stack in enumerate(stacks):
        writer.sample(ms, [address[each] for each in stack])
    return session_of_bytes(writer.finish(), folder, name)


def plain(name):
    return name.removeprefix("T.").removesuffix("()")


def by_path(graph, column):
    frames, names = graph["frames"], graph["functions"]["name"]
    paths = [()]
    for parent, function in zip(frames["parent"][1:], frames["function"][1:], strict=True):
        paths.append((*paths[parent], plain(names[function])))
    assert len(set(paths)) == len(paths)
    return dict(zip(paths, frames[column], strict=True))


def prefixes(stacks):
    return Counter(tuple(stack[:length]) for stack in stacks for length in range(len(stack) + 1))


def slowly_viewed(stacks, own, grouped, fold, focus):
    for stack in stacks:
        if own is not None:
            stack = [each for caller, each in itertools.pairwise([None, *stack]) if own & {caller, each}]
        stack = [NAMESPACE[each] for each in stack] if grouped else stack
        stack = [each for each in stack if each not in fold]
        stack = [each for each, _ in itertools.groupby(stack)] if grouped else stack
        if focus is None:
            yield stack or ["(folded)" if own is None else "(other code)"]
        elif focus in stack:
            yield stack[stack.index(focus) :]


def test_only_mine_counts_a_library_function_that_calls_back_and_is_called_again(tmp_path):
    trace = session_with([["A", "B", "A"]], tmp_path).trace
    names = [plain(each.short_name) for each in trace.functions]
    viewed = apply_view(trace, False, View(only_mine=True), np.array(names) == "B")
    assert Profile(scope_of(viewed.trace, WALL)).cost([names.index("A")]).total.samples == 1


@given(stack_lists, st.none() | st.sets(letters), st.booleans(), st.booleans(), st.data())
def test_a_view_is_that_of_each_stack(tmp_path, stacks, own, grouped, inverted, data):
    session = session_with(stacks, tmp_path)
    mine = {row for row, each in enumerate(session.trace.functions) if plain(each.short_name) in (own or ())}
    session.sources.index.own_functions = lambda: frozenset(mine)
    explorer, view = session.explorer, View(group="namespace" if grouped else "function")
    ids = {plain(row["shortName"]): row["id"] for row in explorer.function_table(WALL, view)["functions"]}
    names = st.sampled_from(sorted(ids))
    fold, focus = data.draw(st.sets(names, max_size=2)), data.draw(st.none() | names)
    view = replace(
        view, only_mine=own is not None, fold=tuple(ids[each] for each in fold), focus=ids.get(focus)
    )
    viewed = list(slowly_viewed(stacks, own, grouped, fold, focus))

    graph = explorer.flame_graph(WALL, view, inverted=inverted)
    expected = prefixes([stack[::-1] if inverted else stack for stack in viewed])
    assert by_path(graph, "samples") == (expected or {(): 0})
    assert graph["samples"] == len(stacks)
    rows = {plain(row["shortName"]): row for row in explorer.function_table(WALL, view)["functions"]}
    assert {name: row["totalSamples"] for name, row in rows.items()} == Counter(
        n for s in viewed for n in set(s)
    )
    assert +Counter({name: row["selfSamples"] for name, row in rows.items()}) == Counter(
        s[-1] for s in viewed
    )

    if viewed:
        path = data.draw(st.sampled_from(sorted(filter(None, expected))))
        asked = {"path": [rows[name]["id"] for name in path], "inverted": inverted}
        assert explorer.stack_context(WALL, view, **asked)["frame"]["totalSamples"] == expected[path]
        on_path = {p: n for p, n in expected.items() if p[: len(path)] == path[: len(p)]}
        assert by_path(explorer.flame_graph(WALL, view, **asked), "samples") == on_path


@given(stack_lists, st.booleans(), st.integers(1, 12))
def test_a_cut_graph_keeps_the_heaviest_frames_with_their_parents(tmp_path, stacks, inverted, limit):
    profile = session_with(stacks, tmp_path).profile(WALL)
    whole, cut = (flame(profile, inverted, [], 0, most, None) for most in (1000, limit))
    assert sorted(cut.total.weight)[::-1] == sorted(whole.total.weight)[::-1][:limit]
    assert (cut.depth[1:] == cut.depth[cut.parent[1:]] + 1).all()
    assert not left_out(whole).any()
    if limit == 1:
        assert left_out(cut).tolist() == [profile.whole.weight]


@given(stack_lists, stack_lists, st.booleans(), st.booleans(), st.sets(letters, max_size=1))
def test_a_differential_frame_has_the_same_stack_of_the_baseline(tmp_path, old, new, inverted, grouped, fold):
    before, after = session_with(old, tmp_path, "old", "EDCBA"), session_with(new, tmp_path, "new")
    group = "namespace" if grouped else "function"
    folded = {NAMESPACE[each] if grouped else each for each in fold if any(each in stack for stack in new)}

    def graph(session, **more):
        explorer = session.explorer
        rows = explorer.function_table(WALL, View(group=group))["functions"]
        view = View(group=group, fold=tuple(row["id"] for row in rows if plain(row["shortName"]) in folded))
        return explorer.flame_graph(WALL, view, inverted=inverted, **more)

    found = by_path(graph(after, comparison=after.comparison(before, WALL, None, "total")), "before")
    totals = by_path(graph(before), "total")
    assert found == {path: totals.get(path, 0) for path in found}


def test_a_differential_graph_marks_a_change_and_not_noise(tmp_path):
    steady = [["A", "B"], ["A", "C"], ["A", "D"]]
    before = session_with(steady * 200, tmp_path, "old")
    after = session_with([*steady, ["A", "D"]] * 200 + [["A", "B"]] * 5, tmp_path, "new")
    graph = after.explorer.flame_graph(WALL, View(), comparison=after.comparison(before, WALL, None, "total"))
    significant, change = by_path(graph, "significant"), by_path(graph, "change")
    assert [significant["A", each] for each in "BCD"] == [0, 0, 1]
    assert change["A", "D"] == pytest.approx(1, abs=0.02)


@pytest.fixture(scope="module", params=[ORDERS / "cpu-gc.nettrace", FIXTURES / "etl/orders.etl"], ids=str)
def recorded(request):
    return session_of(request.param, ORDERS)


@st.composite
def filters(draw, trace):
    thread = draw(st.none() | st.sampled_from(trace.threads))
    times = st.floats(0, trace.duration_ns / 1e6)
    from_ms, to_ms = sorted([draw(times), draw(times)]) if draw(st.booleans()) else (None, None)
    return Filter(
        metric=draw(st.sampled_from([metric.id for metric in trace.metrics])),
        process=thread and trace.processes[thread.process].pid,
        thread=thread.tid if thread and draw(st.booleans()) else None,
        from_ms=from_ms,
        to_ms=to_ms,
        raw_stacks=draw(st.booleans()),
    )


def outermost_totals(graph):
    frames, ids = graph["frames"], graph["functions"]["id"]
    above, totals = [frozenset()], Counter()
    for parent, row, total in list(zip(frames["parent"], frames["function"], frames["total"], strict=True))[
        1:
    ]:
        totals[ids[row]] += 0 if row in above[parent] else total
        above.append(above[parent] | {row})
    return dict(totals)


@settings(max_examples=25)
@given(st.data())
def test_lens_hover_table_flame_graph_and_timeline_agree(recorded, data):
    chosen, explorer = data.draw(filters(recorded.trace)), recorded.explorer
    table = explorer.function_table(chosen, View(), limit=500)
    rows = {row["id"]: row for row in table["functions"]}
    profile, own = recorded.profile(chosen), np.zeros(len(recorded.trace.functions), bool)
    for inverted in (False, True):
        every_frame = flame(profile, inverted, [], 0, flame_report.MOST_FRAMES, None)
        graph = flame_report.flame_graph(profile, Viewed(recorded.trace, None, own), every_frame, None)
        assert graph["frames"]["total"][0] == table["total"]
        expected = {function: row["total"] for function, row in rows.items()}
        assert outermost_totals(graph) == pytest.approx(expected)
    tracks = explorer.tracks(chosen, buckets=37)
    assert sum(tracks["all"]["values"]) == pytest.approx(table["total"])
    for kind in ("threads", "processes"):
        assert sum(sum(track["values"]) for track in tracks[kind]) == pytest.approx(table["total"])
    for lens in recorded.annotate(ENGINE, chosen)["lenses"]:
        function = lens["data"]["id"]
        row = rows.get(function, {"self": 0, "total": 0})
        assert (lens["data"]["self"], lens["data"]["total"]) == (row["self"], row["total"])
        label = explorer.stack_context(chosen, View(), function=function)["function"]["label"]
        assert lens["title"].startswith(label)
        assert label in recorded.sources.hover_of(recorded.profile(chosen), function)


@settings(max_examples=15)
@given(st.data())
def test_adjoining_ranges_add_up(recorded, data):
    chosen, explorer = data.draw(filters(recorded.trace)), recorded.explorer
    cut = data.draw(st.floats(chosen.from_ms or 0, chosen.to_ms if chosen.to_ms is not None else 10_000))
    view = View(group=data.draw(st.sampled_from(["function", "module"])), only_mine=data.draw(st.booleans()))

    def totals(part):
        rows = explorer.function_table(part, view, limit=500)["functions"]
        timeline = sum(explorer.tracks(part)["all"]["values"])
        return {"timeline": timeline, **{row["id"]: row["total"] for row in rows}}

    whole, first, second = (
        totals(chosen),
        totals(replace(chosen, to_ms=cut)),
        totals(replace(chosen, from_ms=cut)),
    )
    assert {key: first.get(key, 0) + second.get(key, 0) for key in whole | first | second} == pytest.approx(
        whole
    )


def test_siblings_lie_side_by_side_within_their_parent(recorded):
    frames = recorded.explorer.flame_graph(Filter(), View())["frames"]
    start, total, parent = (np.array(frames[column]) for column in ("start", "total", "parent"))
    for row in set(parent[1:]):
        children = sorted(np.flatnonzero(parent == row), key=start.__getitem__)
        assert start[children] == pytest.approx(start[row] + np.cumsum(total[children]) - total[children])
        assert (np.diff(total[children]) <= 0).all()


def test_a_search_counts_each_sample_once(tmp_path):
    explorer = session_with([["A", "B"], ["C", "A"], ["C"], ["E"]], tmp_path).explorer
    assert "2 samples" in explorer.flame_graph(WALL, View(), search="t. ONE")["found"]["label"]
    assert explorer.function_table(WALL, View(), search="one")["count"] == 2


def test_a_reversed_table_starts_at_the_last_of_all_functions(tmp_path):
    explorer = session_with(["A", "A", "A", "B", "B", "C"], tmp_path).explorer
    (row,) = explorer.function_table(WALL, reverse=True, limit=1)["functions"]
    assert plain(row["shortName"]) == "C"


def test_the_widest_graph_with_the_longest_names_stays_under_a_megabyte(tmp_path):
    writer = NettraceWriter()
    for ms in range(flame_report.MOST_FRAMES + 100):
        writer.sample(ms, [writer.method(f"M{ms}" + "\u4e16" * 200, "T")])
    session = session_of_bytes(writer.finish(), tmp_path)
    explorer, comparison = session.explorer, session.comparison(session, WALL, None, "total")
    graph = explorer.flame_graph(WALL, View(), width=20_000, search="m", comparison=comparison)
    assert len(graph["frames"]["total"]) == flame_report.MOST_FRAMES
    for reply in (graph, explorer.function_table(WALL, View(), limit=500)):
        assert len(json.dumps(reply)) < 1_000_000


def test_a_trace_without_samples_has_an_empty_graph_and_its_pauses():
    explorer = session_of(ORDERS / "gc-only.nettrace").explorer
    graph, tracks = explorer.flame_graph(Filter(), View(group="module")), explorer.tracks(Filter())
    assert (graph["total"], graph["frames"]["parent"], tracks["all"]) == (None, [-1], None)
    assert len(tracks["gc"]["startMs"]) > 0
    assert explorer.function_table(Filter(), View())["functions"] == []


@pytest.mark.parametrize("view", [View(group="file"), View(fold=(10**30,)), View(focus=-1)])
def test_a_view_that_does_not_fit_is_refused(view):
    with pytest.raises(UsageError):
        session_of(ORDERS / "cpu-gc.nettrace").explorer.flame_graph(Filter(), view)


def test_a_focus_hides_neither_its_own_callers_nor_the_cost_of_what_lies_outside(tmp_path):
    session = session_with(["AB", "ABC", "AC", "AD"], tmp_path)
    explorer = session.explorer
    ids = {plain(each.short_name): at for at, each in enumerate(session.trace.functions)}

    def context(name):
        found = explorer.stack_context(WALL, View(focus=ids["B"]), function=ids[name])
        return (
            found["function"]["totalSamples"],
            [plain(row["shortName"]) for row in found["callers"]],
            found["remark"],
        )

    assert context("B") == (2, ["A"], None)
    assert context("C") == (1, ["B"], "These figures are of what ran under the focus.")
    assert context("D") == (1, ["A"], "Not under the focus. These figures are of the whole selection.")
    elsewhere = explorer.stack_context(replace(WALL, to_ms=1), View(), function=ids["D"])
    assert elsewhere["function"]["label"].endswith("no samples in this selection")
