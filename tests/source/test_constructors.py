"""The constructors that the C# compiler writes or completes, in a real recording."""

import shutil

import pytest

from hotlens import Filter
from tests.source.support import open_index
from tests.support.paths import FIXTURES
from tests.support.sessions import rows_by_name, session_of

ROOT = FIXTURES / "constructors"
TRACE, TYPES, PARTS = ROOT / "constructors.nettrace.gz", ROOT / "src/Types.cs", ROOT / "src/Parts.cs"
each_root = pytest.mark.parametrize("root", [ROOT, ROOT / "src"], ids=["pdb", "no-pdb"])

IN_TYPES = {
    "Work.Spin(int)": "Spin(int n)",
    "Fields.Fields()": "Fields",
    "Properties.Properties()": "Properties",
    "Statics.static Statics()": "First = Work.Spin(Size);",
    "Both.Both()": "Both",
    "Both.static Both()": "shared = Work.Spin(20_000_000);",
    "Primary.Primary(int)": "Primary(int size)",
    "Positional.Positional(int)": "Positional(int Size)",
    "Nominal.Nominal()": "Nominal",
    "Copied.Copied()": "Copied() { }",
    "Copied.Copied(Copied)": "Copied(Copied other) { first = Work.Spin(400_000); }",
    "OnlyCopy.OnlyCopy()": "OnlyCopy",
    "OnlyCopy.OnlyCopy(OnlyCopy)": "OnlyCopy(OnlyCopy other) { first = Work.Spin(400_000); }",
    "Value.Value(int)": "Value(int Size)",
    "Base.Base()": "Base() { Work.Spin(400_000); }",
    "Derived.Derived()": "Derived : Base",
    "Generic<T>.Generic()": "Generic<T>",
    "Generic<T>.static Generic()": "shared = Work.Spin(20_000_000);",
    "Outer.Inner.Inner()": "Inner",
    "WithStatic.WithStatic()": "WithStatic",
    "WithStatic.static WithStatic()": "WithStatic() { Work.Spin(20_000_000); }",
    "WithLambda.WithLambda()": "WithLambda",
    "WithLambda.WithLambda.lambda#1()": "() => Work.Spin(400_000) + 1;",
    "Split.Split()": "Split",
    "Split.static Split()": "sharedFirst = Work.Spin(20_000_000);",
    "IDefaults.static IDefaults()": "First = Work.Spin(20_000_000);",
    "Inheriting.Inheriting()": "Inheriting : Nominal;",
    "Passing.Passing(int)": "Passing(int size) : Primary(size);",
    "WithoutArguments.WithoutArguments()": "WithoutArguments()",
}
IN_PARTS = {
    "Split.Split()": "Split",
    "Split.static Split()": "sharedSecond = Work.Spin(20_000_000);",
    "Written.Written()": "Written() { Work.Spin(400_000); }",
    "Lopsided.Lopsided()": "Lopsided",
}


@each_root
def test_every_constructor_has_its_lens(root):
    opened = open_index(root, TRACE)
    assert (opened.lenses(TYPES), opened.lenses(PARTS)) == (IN_TYPES, IN_PARTS)


@each_root
@pytest.mark.parametrize("name", ["Fields", "Derived", "OnlyCopy", "Split", "Written", "Lopsided"])
def test_a_hover_on_new_finds_the_one_constructor(root, name):
    found = open_index(root, TRACE).callees(ROOT / "src/Program.cs", f"new §{name}()")
    assert found == ([f"{name}.{name}()"], True)


def test_a_part_without_the_lens_says_where_it_is():
    opened = open_index(ROOT, TRACE)
    for name in ("Written", "Lopsided"):
        assert "Parts.cs" in opened.why(TYPES, f"partial class §{name}")


def test_a_deleted_constructor_does_not_leave_its_cost_to_the_implicit_one():
    opened = open_index(ROOT, TRACE)
    opened.edit(TYPES, "protected Base() { Work.Spin(400_000); }", "")
    assert "Base.Base()" not in opened.lenses(TYPES)


def samples_after(session, path, heading):
    """Of the lines from a type's heading to its closing brace."""
    text = path.read_text().splitlines()
    first = text.index(heading)
    lines = range(first, text.index("}", first))
    return [row["totalSamples"] for row in session.line_heat(path)["lines"] if row["line"] in lines]


def test_the_lines_of_all_parts_add_up_to_the_constructor():
    session = session_of(TRACE, ROOT)
    total = {name: row["totalSamples"] for name, row in rows_by_name(session).items()}
    written = [samples_after(session, path, "partial class Written") for path in (TYPES, PARTS)]
    assert written[0] == pytest.approx(written[1], rel=0.2)  # both spin as long
    assert sum(written[0] + written[1]) == total["Written.Written()"]
    (first, shared_first), (second, shared_second) = (
        samples_after(session, path, "partial class Split") for path in (TYPES, PARTS)
    )
    assert first + second == pytest.approx(total["Split.Split()"], abs=2)
    assert shared_first + shared_second == total["Split.static Split()"]
    assert "no known line" not in session.line_heat(PARTS)["caveat"]


@pytest.mark.parametrize("raw_stacks", [False, True])
def test_the_stub_of_an_async_method_is_not_cost_without_a_line(raw_stacks):
    session, path = session_of(TRACE, ROOT), ROOT / "src/Loader.cs"
    result = session.annotate(path, Filter(raw_stacks=raw_stacks))
    lines = sum(row["total"] for row in result["lineHeat"])
    assert lines == pytest.approx(result["lenses"][0]["data"]["total"], rel=0.03)
    assert "no known line" not in result["caveat"]


def test_an_edited_line_is_cost_without_a_line(tmp_path):
    shutil.copytree(ROOT, tmp_path / "app")
    session, path = session_of(TRACE, tmp_path / "app"), tmp_path / "app/src/Loader.cs"
    before = session.annotate(path)
    share = before["lineHeat"][0]["total"] / before["lenses"][0]["data"]["total"]
    session.sources.workspace.set_buffer(path, path.read_text().replace("800_000", "8"))
    caveat = session.line_heat(path)["caveat"]
    assert f"{share:.0%} of Loader.LoadAsync()" in caveat
    assert "edited" in caveat
