"""The stacks that a graph draws: shorter, with every cost where it was."""

import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlens import Filter
from hotlens.query.views import View
from tests.reports.flame.test_views import by_path, prefixes
from tests.support.paths import CORPUS, FIXTURES, needs_corpus
from tests.support.sessions import session_of, session_of_bytes

ALL, RAW = Filter(), Filter(raw_stacks=True)
ENTRIES = ("ntdll!?", "kernel32!?", "start_thread")
names = st.sampled_from([*ENTRIES, "ntoskrnl!?", "engine!?", "work"])


def session_with(stacks, folder, name="trace"):
    return session_of_bytes("".join(f"{';'.join(stack)} 1\n" for stack in stacks).encode(), folder, name)


def slowly_shortened(stack):
    stack = [
        each for caller, each in itertools.pairwise([None, *stack]) if each != caller or "!?" not in each
    ]
    started = list(itertools.dropwhile(ENTRIES.__contains__, stack))
    return started if started and started[0] != "ntoskrnl!?" else stack


@given(st.lists(st.lists(names, min_size=1, max_size=6), min_size=1, max_size=15), st.booleans())
def test_each_stack_is_shortened_and_no_figure_of_a_function_changes(tmp_path, stacks, inverted):
    stacks = [["work", "work"], *stacks]  # without any call, the file would not pass for folded stacks
    session = session_with(stacks, tmp_path)
    explorer, step = session.explorer, -1 if inverted else 1
    short = [slowly_shortened(stack) for stack in stacks]
    graph = explorer.flame_graph(
        ALL, View(), inverted=inverted, comparison=session.comparison(session, ALL, None, "total")
    )
    assert by_path(graph, "samples") == by_path(graph, "before") == prefixes([each[::step] for each in short])
    raw = explorer.flame_graph(RAW, View(), inverted=inverted)
    assert by_path(raw, "samples") == prefixes([each[::step] for each in stacks])

    rows = explorer.function_table(ALL)["functions"]
    totals = Counter(name for stack in stacks for name in set(stack))
    assert {row["shortName"]: row["totalSamples"] for row in rows} == totals
    for row in rows:
        is_cut = sum(row["shortName"] in stack for stack in short) < row["totalSamples"]
        assert bool(explorer.stack_context(ALL, function=row["id"])["remark"]) == is_cut
        focused = explorer.flame_graph(ALL, View(focus=row["id"]))
        assert focused["frames"]["samples"][0] == row["totalSamples"]


def first_frames(session, chosen=ALL, view=None):
    graph = session.explorer.flame_graph(chosen, view or View(), width=20_000)
    return Counter(
        {path[0]: samples for path, samples in by_path(graph, "samples").items() if len(path) == 1}
    )


@pytest.mark.parametrize(
    ("path", "first", "as_recorded"),
    [
        (FIXTURES / "stolen/user.nettrace.gz", "Program.(top-level statements)", "dotnet!?"),
        (FIXTURES / "stolen/user.nettrace.gz", "libcoreclr.so!?", "libc.so.6!?"),
        (FIXTURES / "ledger/c.perf.gz", "main", "__libc_start_call_main"),
        (FIXTURES / "shop/node24-shop.cpuprofile.gz", "(top level) (shop.js)", "(program)"),
        pytest.param(
            CORPUS / "etl/perfview-net.4.5.2.x64.etl.zip",
            "Program.Main(string[])",
            "ntdll!?",
            marks=needs_corpus,
        ),
    ],
)
def test_a_recorded_thread_begins_with_its_own_work(path, first, as_recorded):
    session = session_of(path)
    drawn, raw = first_frames(session), first_frames(session, RAW)
    assert drawn[first] > raw[first] and raw[as_recorded] > 0
    assert drawn.total() == raw.total()


def test_the_workspace_s_code_is_never_start_up(tmp_path):
    session = session_with([["_start", "start_thread", "work"]] * 2, tmp_path)
    own = frozenset(row for row, each in enumerate(session.trace.functions) if each.name == "start_thread")
    session.sources.index.own_functions = lambda: own
    assert first_frames(session) == {"start_thread": 2}


def test_the_legend_names_the_modules_that_cover_most_and_a_frame_tells_why_it_has_no_source(tmp_path):
    explorer = session_with([[f"m{n}!?"] for n in range(8) for _ in range(n + 1)], tmp_path).explorer
    graph = explorer.flame_graph(ALL, View())
    assert graph["legend"] == ["m7", "m6", "m5", "m4", "m3", "m2"]
    functions = graph["functions"]
    rows = dict(zip(functions["name"], functions["legend"], strict=True))
    assert (rows["m6!?"], rows["m0!?"]) == (1, -1)
    assert "no name" in explorer.stack_context(ALL, function=functions["id"][0])["noSource"]
