"""The cost of lines, on real recordings."""

import json
import re
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlens import Filter
from hotlens.reports.lines.line_costs import PlaceCosts
from hotlens.runtimes.clr.il_maps import _look_up
from tests.support.command_line import hotlens
from tests.support.paths import CORPUS, FIXTURES, ORDERS, needs_corpus
from tests.support.sessions import rows_by_name, session_of

ENGINE, SHOP = ORDERS / "src/Pricing/PriceEngine.cs", FIXTURES / "shop"
WALL = Filter(metric="wall")


def heat(session, path, chosen=None, field="totalSamples"):
    """{the line's code: its figure}, with twins added up."""
    lines, found = session.sources.workspace.text(path).splitlines(), Counter()
    for row in session.line_heat(path, chosen or Filter())["lines"]:
        found[lines[row["line"]].strip()] += row[field]
    return found


def numbered(session, path, chosen=None):
    return {row["line"] + 1: row for row in session.line_heat(path, chosen or Filter())["lines"]}


@pytest.mark.parametrize("trace", ["cpu-gc.nettrace", "net8-cpu-gc.nettrace"])
def test_loops_and_calls_cost_what_they_should(trace):
    session = session_of(ORDERS / trace, ORDERS)
    top, engine = rows_by_name(session), numbered(session, ENGINE)
    quote = top["PriceEngine.Quote(int)"]["totalSamples"]
    assert sum(engine[line]["totalSamples"] for line in (51, 52) if line in engine) >= 0.97 * quote
    calls = heat(session, ORDERS / "src/Program.cs")
    quotes = sum(row["totalSamples"] for name, row in top.items() if ".Quote(" in name)
    assert calls[next(code for code in calls if "engine.Quote(round)" in code)] == pytest.approx(
        quotes, abs=5
    )
    # The second loop of the async method runs twice as often as the first.
    checkout = heat(session, ORDERS / "src/Checkout.cs")
    first = checkout["receipt += (receipt + 29) % i;"] + checkout["for (int i = 1; i < 500_000; i++)"]
    second = checkout["receipt += (receipt + 31) % i;"] + checkout["for (int i = 1; i < 1_000_000; i++)"]
    assert first < second < 3 * first
    assert first + second >= 0.9 * next(
        row["selfSamples"] for name, row in top.items() if "SubmitAsync(" in name
    )
    waits = heat(session, ORDERS / "src/Watcher.cs", WALL)
    assert {code for code, samples in waits.items() if samples > 1000} == {"Thread.Sleep(50);", "lock (gate)"}


def test_recursion_counts_once_and_a_continuation_is_not_charged_to_the_line_that_finished():
    session = session_of(ORDERS / "cpu-gc.nettrace", ORDERS)
    assert (
        numbered(session, ENGINE)[74]["total"] == rows_by_name(session)["PriceEngine.Bundles(int)"]["total"]
    )
    checkout = ORDERS / "src/Checkout.cs"
    assert max(heat(session, checkout, WALL).values()) < 200
    assert max(heat(session, checkout, Filter(metric="wall", raw_stacks=True)).values()) > 1500


@needs_corpus
def test_lines_agree_with_trace_event():
    """On calls. It gives a sample on a statement's first instruction to the statement before."""
    expected = json.loads((CORPUS / "orders/cpu-gc.nettrace.expected.json").read_text())
    session, compared = session_of(ORDERS / "cpu-gc.nettrace", ORDERS), 0
    for place, samples in expected["source"]["lines_inclusive_all"]:
        name, line = place.removeprefix("/_/").split(":")
        if samples >= 30 and (name == "Watcher.cs" or (name == "Program.cs" and int(line) > 22)):
            row = numbered(session, ORDERS / "src" / name, Filter(metric="wall", raw_stacks=True))[int(line)]
            assert row["totalSamples"] == pytest.approx(samples, abs=5), place
            compared += 1
    assert compared > 10


@settings(max_examples=25)
@given(
    st.sampled_from([ORDERS / "cpu-gc.nettrace", SHOP / "node24-shop.v8.log.gz"]),
    st.floats(0, 1),
    st.booleans(),
    st.integers(1, 5),
)
def test_lines_equal_a_plain_walk_of_each_sample(path, start, raw, lines):
    session = session_of(path)
    trace, start_ms = session.trace, start * session.trace.duration_ns / 1e6
    profile = session.profile(Filter(from_ms=start_ms, to_ms=start_ms + 30, raw_stacks=raw))
    metric, node, frames = profile.scope.metric, profile.tree.node_of_stack, trace.frames
    functions = profile.ranked("total")[:40:2].tolist()
    position = frames.line if trace.il_offsets is None else trace.il_offsets
    own, total = Counter(), Counter()
    for leaf in metric.stack[profile.scope.rows(metric)].tolist():
        stack, seen = leaf, []
        while stack > 0 and node[stack] <= node[leaf] < profile.tree.end[node[stack]]:
            frame = trace.stacks.frame[stack]
            if frames.function[frame] in functions and frames.role[frame] != (2 if raw else 1):
                seen.append((position[frame] % lines, node[stack] == node[leaf]))
            stack = trace.stacks.parent[stack]
        total.update({line for line, _ in seen})
        own.update(line for line, is_innermost in seen[:1] if is_innermost)
    sites = PlaceCosts(profile, functions)
    costs = sites.by_line((sites.places[:, 2] % lines).tolist())
    assert Counter(dict(zip(costs.line, costs.total.samples, strict=True))) == total
    assert Counter(dict(zip(costs.line, costs.self.samples, strict=True))) == own


def test_lines_follow_edits_or_vanish():
    session, text = session_of(ORDERS / "cpu-gc.nettrace", ORDERS), ENGINE.read_text()
    before = numbered(session, ENGINE)

    def after(edited):
        session.sources.workspace.set_buffer(ENGINE, edited)
        return {line: row["total"] for line, row in numbered(session, ENGINE).items()}

    assert after("\n" * 7 + text) == {line + 7: row["total"] for line, row in before.items()}
    # The three overloads have this line alike.
    lines, loop = text.splitlines(keepends=True), "price += (price + 13) % i;"
    assert [loop in lines[line - 1] for line in (52, 61, 70)] == [True] * 3
    swapped = after("".join(lines[:46] + lines[55:64] + lines[46:55] + lines[64:]))
    assert (swapped[52], swapped[61]) == (before[61]["total"], before[52]["total"])
    changed = after(text.replace(loop, "price++;", 1))
    assert 52 not in changed
    assert changed[61] == before[61]["total"]
    assert not {52, 53} & set(after("".join(lines[:52] + lines[51:])))
    assert after(text.replace("long price = id;", "long price = id; {\n"))[62] == before[61]["total"]


@pytest.mark.parametrize("fault", ["no pdb", "changed before opening"])
def test_without_the_built_text_there_are_no_lines_and_it_says_why(tmp_path, fault):
    shutil.copytree(ORDERS / "src", tmp_path / "src")
    engine = tmp_path / "src/Pricing/PriceEngine.cs"
    if fault != "no pdb":
        shutil.copytree(ORDERS / "bin", tmp_path / "bin")
        engine.write_text("\n" + engine.read_text())
    shutil.copy(ORDERS / "cpu-gc.nettrace", tmp_path)
    result = session_of(tmp_path / "cpu-gc.nettrace", tmp_path).annotate(engine)
    assert result["lenses"]
    assert result["lineHeat"] == []
    assert "as it was built" in result["caveat"]


def test_annotate_shows_lines_and_the_bias():
    shown = hotlens("annotate", "cpu-gc.nettrace", ENGINE).stdout
    assert re.search(r"price \+= \(price \+ 13\) % i;  « ~1\d% · \d+ ms", shown)
    assert "safe points" in shown


@pytest.mark.parametrize(
    ("trace", "source", "code"),
    [
        ("node24-shop.v8.log.gz", "shop.js", "countBundles(n - 1) + countBundles(n - 2)"),
        ("node24-shop.cpuprofile.gz", "shop.js", "countBundles(n - 1) + countBundles(n - 2)"),
        ("node24-ts.v8.log.gz", "ts/src/stock.ts", "item.onHand < limit"),
        ("node24-ts.cpuprofile.gz", "ts/src/stock.ts", "for (const item of this.items)"),
    ],
)
def test_the_hottest_line_of_a_script_is_found_and_follows_an_edit(trace, source, code):
    session, path = session_of(SHOP / trace, SHOP / "src"), SHOP / "src" / source
    result = session.annotate(path)
    hottest = max(result["lineHeat"], key=lambda row: row["self"])
    assert code in result["lines"][hottest["line"]]
    assert (hottest["total"] is None) == ("cpuprofile" in trace)
    session.sources.workspace.set_buffer(path, "// new\n" + path.read_text())
    assert session.line_heat(path)["lines"] == [
        {**row, "line": row["line"] + 1} for row in result["lineHeat"]
    ]


def test_a_minified_script_has_lines_only_where_the_trace_has_columns():
    path = SHOP / "src/ts/src/stock.ts"
    result = session_of(SHOP / "bundle.cpuprofile.gz", SHOP / "src").annotate(path)
    assert result["lenses"]
    assert result["lineHeat"] == []
    result = session_of(SHOP / "bundle.v8.log.gz", SHOP / "src").annotate(path)
    hottest = max(result["lineHeat"], key=lambda row: row["self"])
    assert "if (rule(item))" in result["lines"][hottest["line"]]


def test_cost_without_a_line_is_owned_up_to():
    result = session_of(SHOP / "node24-shop.v8.log.gz", SHOP / "src").line_heat(SHOP / "src/shop.js")
    assert "has no known line" in result["caveat"]


def test_a_call_that_the_map_cannot_place_is_on_no_line():
    """Rank's last entry covers two statements. TraceEvent charges the one that only makes a delegate."""
    lines = heat(session_of(ORDERS / "cpu-gc.nettrace", ORDERS), ENGINE)
    assert lines["Func<int, long> plain = static n =>"] == 0


def test_glue_counts_to_the_statement_before_it_but_prologs_and_epilogs_to_none():
    at, il = np.array([(0, -2), (10, 0), (40, 8), (60, 9), (70, -3), (20, -1), (80, -1)]).T
    assert _look_up(il, at, np.array([5, 10, 25, 40, 75, 85])).tolist() == [-1, 0, 4, 8, -1, -1]


@needs_corpus
def test_an_etl_has_il_offsets_for_the_code_that_was_compiled_while_it_ran():
    trace = session_of(CORPUS / "etl/perfview-net.4.5.2.x64.etl.zip").trace
    own = [at for at, function in enumerate(trace.functions) if function.name.startswith("Test.Program.")]
    offsets = trace.il_offsets[np.isin(trace.frames.function, own)]
    assert len(offsets) > 0
    assert (offsets >= 0).mean() > 0.8
