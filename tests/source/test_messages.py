"""What is said of source that has no lens or no lines must be true."""

import shutil

import pytest

from hotlens import Filter
from hotlens.source.outline import Position
from tests.source.support import ORDERS_TRACE, RELEASE_TRACE, SHAPES, copy_source, rewrite
from tests.support.command_line import hotlens
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import session_of, session_of_bytes

ENGINE = "src/Pricing/PriceEngine.cs"
SHOP = FIXTURES / "shop"


def why(session, path, marked, chosen=None):
    """`marked` is a piece of the file, with `§` at the cursor."""
    text = session.sources.workspace.text(path)
    before = text[: text.index(marked.replace("§", "")) + marked.index("§")]
    position = Position(before.count("\n"), len(before.rpartition("\n")[2]))
    return session.sources.why_no_lens(session.profile(chosen or Filter()), path, position)


def notice(session, path, chosen=None):
    return session.sources.notice(session.profile(chosen or Filter()), path)


def edited(trace, root, path, old, new, when):
    if when == "before opening":
        rewrite(path, old, new)
    session = session_of(trace, root)
    if when != "before opening":
        assert session.annotate(path)["lenses"]
    if when == "in the editor":
        session.sources.workspace.set_buffer(path, path.read_text().replace(old, new, 1))
    elif when == "on disk":
        rewrite(path, old, new)
        session.sources.workspace.files_changed()
    return session


at_any_time = pytest.mark.parametrize("when", ["in the editor", "on disk", "before opening"])


@pytest.fixture(params=["pdb", "no-pdb"])
def orders(request, tmp_path):
    left_out = ["*.nettrace*", *["bin*"] * (request.param == "no-pdb")]
    return shutil.copytree(ORDERS, tmp_path / "orders", ignore=shutil.ignore_patterns(*left_out))


@at_any_time
@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("Quote(int id)", "Price(int id)", "§Price(int id)"),
        ("Quote(int id)", "Quote(long id)", "§Quote(long id)"),
        ("Quote(int id)", "Price(int id, bool net)", "§Price(int id"),
        ("class PriceEngine", "class Pricer", "§Quote(int id)"),
        ("namespace Orders.Pricing", "namespace Orders.Rates", "§Quote(int id)"),
    ],
)
def test_a_renamed_method_is_not_said_to_have_no_samples(orders, when, old, new, marked):
    session = edited(ORDERS_TRACE, orders, orders / ENGINE, old, new, when)
    reason = why(session, orders / ENGINE, marked)
    assert "PriceEngine.Quote(int)" in reason
    assert "no samples" not in reason
    if "Quote" in old:
        assert "PriceEngine.Quote(int)" in notice(session, orders / ENGINE)


def test_a_method_moved_to_another_type_and_file(orders):
    rewrite(orders / ENGINE, "Quote(int id)", "Other(int id)")
    (orders / "src/Quoter.cs").write_text("class Quoter { long Quote(int id) => id; }")
    reason = why(session_of(ORDERS_TRACE, orders), orders / "src/Quoter.cs", "§Quote(")
    assert "PriceEngine.Quote(int)" in reason
    assert "no samples" not in reason


def test_a_moved_file_keeps_its_lenses(orders):
    moved = (orders / ENGINE).rename(orders / "src/Engine.cs")
    session = session_of(ORDERS_TRACE, orders)
    assert "has a lens" in why(session, moved, "§Quote(int id)")
    assert notice(session, moved) is None


def test_only_the_pdb_rules_out_a_rename(orders):
    reason = why(session_of(ORDERS_TRACE, orders), orders / ENGINE, "§Refund")
    assert "Refund. Either it did not run" in reason
    assert ("no samples" in reason) == (orders / "bin").exists()
    assert "inlined" in reason
    assert ("renamed" in reason) != (orders / "bin").exists()


def test_a_method_that_was_built_and_never_ran_is_not_taken_for_the_renamed_one():
    session, path = session_of(ORDERS_TRACE, ORDERS), ORDERS / ENGINE
    session.sources.workspace.set_buffer(path, path.read_text().replace("Quote(int id)", "Price(int id)"))
    assert "Quote" not in why(session, path, "§Refund")


@pytest.mark.parametrize("marked", ["int §Add(double", "§    public int Add(double"])
def test_an_overload_without_samples_is_told_from_the_others(marked):
    reason = why(session_of(RELEASE_TRACE, SHAPES / "src"), SHAPES / "src/Calls.cs", marked)
    assert "No sampled function matches this overload of Add" in reason


def test_code_without_a_name_may_be_the_method():
    assert "among the code without a name" in why(
        session_of(ORDERS_TRACE, ORDERS), ORDERS / ENGINE, "§Refund"
    )
    killed = session_of(ORDERS / "killed.nettrace", ORDERS)
    (missing,) = (note.message for note in killed.trace.notes if note.code == "no-rundown")
    assert missing in why(killed, ORDERS / ENGINE, "§Quote(int id)")


def test_samples_outside_the_selection_are_pointed_to():
    session, path, early = session_of(ORDERS_TRACE, ORDERS), ORDERS / ENGINE, Filter(to_ms=50)
    assert "outside this selection" in why(session, path, "§Quote(int id)", early)
    assert "outside this selection" in notice(session, path, early)
    assert session.line_heat(path, early)["withheld"] is None


def test_samples_of_another_metric_are_pointed_to():
    costs = FIXTURES / "costs"
    session = session_of(costs / "ticks.nettrace.gz", costs)
    waiting = session.top(Filter(metric="contention"), own_first=True)["functions"]
    allocating = {row["id"] for row in session.top(Filter(metric="alloc"), limit=10_000)["functions"]}
    waiter = next(row for row in waiting if row["location"] and row["id"] not in allocating)
    location = session.sources.index.locate(waiter["id"])
    profile = session.profile(Filter(metric="alloc"))
    reason = session.sources.why_no_lens(profile, location.path, location.span.start)
    assert reason.endswith("Choose another metric: contention.")


@pytest.mark.parametrize("name", ["app.rb", "App.fs", "Makefile"])
def test_a_language_without_lenses_is_told_so(tmp_path, name):
    (tmp_path / name).write_text("def work\nend\n")
    session = session_of_bytes(b"main;work 10\nmain;rest 3\n", tmp_path)
    result = session.annotate(tmp_path / name)
    assert "not in a supported language" in result["caveat"]
    assert result["caveat"] == notice(session, tmp_path / name) == why(session, tmp_path / name, "§work")


def test_withheld_lines_give_the_cause_that_applies(orders):
    rewrite(orders / ENGINE, "namespace", "\nnamespace")
    result = session_of(ORDERS_TRACE, orders).line_heat(orders / ENGINE)
    assert (result["lines"], result["caveat"]) == ([], result["withheld"])
    has_pdb = (orders / "bin").exists()
    assert ("has changed" in result["withheld"], "Orders.pdb" in result["withheld"]) == (has_pdb, not has_pdb)


def test_a_pdb_of_another_build_is_named_as_the_cause(tmp_path):
    for folder in ("src", "bin-net8"):
        shutil.copytree(ORDERS / folder, tmp_path / folder)
    session = session_of(ORDERS_TRACE, tmp_path)
    ((_, mismatch),) = session.sources.index.notes()
    assert mismatch in session.line_heat(tmp_path / ENGINE)["withheld"]


def test_lines_that_show_are_not_withheld_and_minified_ones_are():
    assert session_of(ORDERS_TRACE, ORDERS).line_heat(ORDERS / ENGINE)["withheld"] is None
    session = session_of(SHOP / "bundle.cpuprofile.gz", SHOP / "src")
    assert "minified" in session.line_heat(SHOP / "src/ts/src/stock.ts")["withheld"]


def test_an_edit_that_moves_no_function_does_not_put_cost_on_a_comment(tmp_path):
    profile = b"""{"startTime": 0, "endTime": 4000, "samples": [2, 2, 2], "timeDeltas": [1000, 1000, 1000],
        "nodes": [
        {"id": 1, "children": [2], "callFrame": {"functionName": "(root)", "scriptId": "0", "url": "",
            "lineNumber": -1, "columnNumber": -1}},
        {"id": 2, "hitCount": 3, "positionTicks": [{"line": 2, "ticks": 1}, {"line": 3, "ticks": 2}],
            "callFrame": {"functionName": "work", "scriptId": "1", "url": "file:///app/a.js",
            "lineNumber": 0, "columnNumber": 13}}]}"""
    script, trace = tmp_path / "a.js", tmp_path / "a.cpuprofile"
    trace.write_bytes(profile)
    script.write_text("function work(n) {\n  n *= 2;\n  return n % 7;\n}\n")
    assert [row["line"] for row in session_of(trace, tmp_path).line_heat(script)["lines"]] == [1, 2]
    rewrite(script, "  n *= 2", "  // Twice.\n  n *= 2")
    result = session_of(trace, tmp_path).line_heat(script)
    assert result["lines"] == []
    assert "edit" in result["withheld"]


def test_annotate_says_why_there_are_no_lenses(tmp_path):
    early = hotlens("annotate", ORDERS_TRACE, ORDERS / ENGINE, "--to", "50").stdout
    assert "outside this selection" in " ".join(early.split())
    (tmp_path / "app.rb").write_text("def work\nend\n")
    shown = " ".join(hotlens("annotate", ORDERS_TRACE, tmp_path / "app.rb").stdout.split())
    assert shown.count("not in a supported language") == 1
    assert "sampled function" not in shown


def test_a_file_of_two_equal_checkouts_says_why_it_has_no_lenses(tmp_path):
    for name in ("a", "b"):
        copy_source(ORDERS, tmp_path / name)
    said = notice(session_of(ORDERS / "cpu-gc.nettrace", tmp_path), tmp_path / "b/Checkout.cs")
    assert "nothing tells which one built Orders. Open only the folder" in said
