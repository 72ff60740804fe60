"""Which files count as the traced module's, and where PDBs are found."""

import shutil

import pytest

from hotlens.source.outline import Position
from hotlens.source.paths import PathMap
from tests.source.support import (
    ORDERS_TRACE,
    RELEASE_TRACE,
    SHAPES,
    copy_source,
    open_index,
    open_methods,
    rewrite,
)
from tests.support.paths import ORDERS

TOP_LEVEL = "Program.(top-level statements)"
PDB = ORDERS / "bin/Orders.pdb"


@pytest.mark.parametrize("symbols", [[], [PDB]])
def test_a_twin_project_gets_no_cost(tmp_path, symbols):
    copy_source(ORDERS, tmp_path / "a", "Other")
    rewrite(copy_source(ORDERS, tmp_path / "b") / "Program.cs", "// Usage", "// Edited")
    opened = open_index(tmp_path, ORDERS_TRACE, symbols)
    assert TOP_LEVEL in opened.lenses("b/Program.cs")
    assert opened.lenses("b/Checkout.cs")
    assert opened.lenses("a/Program.cs") == opened.lenses("a/Checkout.cs") == {}
    assert "another file" in opened.why("a/Checkout.cs", "§SubmitAsync")


def test_the_assembly_name_counts_before_the_file_name(tmp_path):
    rewrite(
        copy_source(ORDERS, tmp_path / "a") / "Orders.csproj",
        "<OutputType>",
        "<AssemblyName>X</AssemblyName><OutputType>",
    )
    project = copy_source(ORDERS, tmp_path / "b", "App") / "App.csproj"
    rewrite(project, "<OutputType>", "<AssemblyName>Orders</AssemblyName><OutputType>")
    opened = open_index(tmp_path, ORDERS_TRACE)
    assert (bool(opened.lenses("a/Program.cs")), bool(opened.lenses("b/Program.cs"))) == (False, True)


def test_a_lone_project_of_another_name_is_bound(tmp_path):
    opened = open_index(copy_source(ORDERS, tmp_path / "src", "Renamed"), ORDERS_TRACE)
    assert opened.lenses("Checkout.cs")
    assert TOP_LEVEL in opened.lenses("Program.cs")


@pytest.mark.parametrize("symbols", [[], [PDB]])
@pytest.mark.parametrize("project", ["Tool.csproj", "notes.txt"])
def test_an_unrelated_program_gets_no_cost(tmp_path, symbols, project):
    (tmp_path / project).write_text("<Project/>")
    (tmp_path / "Program.cs").write_text("await Task.Delay(1);\n")
    opened = open_index(tmp_path, ORDERS_TRACE, symbols)
    assert opened.lenses("Program.cs") == {}
    assert opened.index.own_functions() == frozenset()
    assert "that of Orders" in opened.why("Program.cs", "§await")


@pytest.mark.parametrize("symbols", [[], [SHAPES / "bin"]])
def test_two_checkouts_are_ambiguous_until_one_is_mapped(tmp_path, symbols):
    copy_source(SHAPES, tmp_path / "a")
    copy_source(SHAPES, tmp_path / "b")
    assert "path map" in open_index(tmp_path, RELEASE_TRACE, symbols).why("b/Burner.cs", "§Burn()")
    opened = open_index(tmp_path, RELEASE_TRACE, symbols, {"c:/agent/_work/1/s/Shapes": "b"})
    assert (bool(opened.lenses("a/Burner.cs")), bool(opened.lenses("b/Burner.cs"))) == (False, True)


@pytest.mark.parametrize("symbols", [[], [SHAPES / "bin"]])
def test_the_recorded_folder_tells_checkouts_apart(tmp_path, symbols):
    copy_source(SHAPES, tmp_path / "Backup")
    copy_source(SHAPES, tmp_path / "Shapes")
    opened = open_index(tmp_path, RELEASE_TRACE, symbols)
    assert (bool(opened.lenses("Backup/Burner.cs")), bool(opened.lenses("Shapes/Burner.cs"))) == (False, True)


@pytest.mark.parametrize("folder", ["bin/Debug", "obj", "node_modules/x", ".git"])
def test_copies_are_not_sources(tmp_path, folder):
    root = copy_source(ORDERS, tmp_path / "bin" / "src")  # folders above the root do not count
    (root / folder).mkdir(parents=True)
    shutil.copy(root / "Checkout.cs", root / folder)
    opened = open_index(root, ORDERS_TRACE)
    assert opened.lenses("Checkout.cs")
    assert opened.lenses(f"{folder}/Checkout.cs") == {}
    assert "copy" in opened.why(f"{folder}/Checkout.cs", "§SubmitAsync")


def test_a_file_outside_the_roots_is_bound(tmp_path):
    opened = open_index(tmp_path, ORDERS_TRACE)
    path = ORDERS / "src/Program.cs"
    binding = opened.index.bindings(path)[0]
    assert opened.index.locate(binding.functions[0]).path == path
    assert opened.index.own_functions() == frozenset()


def test_a_root_reached_through_a_link_keeps_its_spelling(tmp_path):
    try:
        (tmp_path / "link").symlink_to(ORDERS / "src", target_is_directory=True)
    except OSError:
        pytest.skip("this account cannot create symbolic links")
    opened = open_index(tmp_path / "link", ORDERS_TRACE)
    binding = opened.index.bindings(ORDERS / "src/Checkout.cs")[0]
    assert opened.index.locate(binding.functions[0]).path == tmp_path / "link/Checkout.cs"


def test_files_that_come_and_go(tmp_path):
    root = copy_source(ORDERS, tmp_path / "src")
    opened = open_index(root, ORDERS_TRACE)
    function = opened.index.bindings(root / "Checkout.cs")[0].functions[0]
    (root / "Checkout.cs").rename(root / "Till.cs")
    assert opened.index.locate(function) is None
    assert "cannot be read" in opened.index.explain(root / "Checkout.cs", Position(0, 0)).reason
    opened.workspace.files_changed()
    assert opened.index.locate(function).path == root / "Till.cs"


def test_pdbs_that_do_not_fit_are_noted_until_one_does(tmp_path):
    root = copy_source(ORDERS, tmp_path / "src")
    for folder, content in (("bin", (ORDERS / "bin-net8/Orders.pdb").read_bytes()), ("obj", b"BSJB")):
        (root / folder).mkdir()
        (root / folder / "Orders.pdb").write_bytes(content)
    rewrite(root / "Checkout.cs", "29", "28")
    opened = open_index(root, ORDERS_TRACE)
    assert sorted(code for code, _ in opened.index.notes()) == ["pdb-mismatch", "pdb-unreadable"]
    assert opened.stale("Checkout.cs") == {False}

    shutil.copy(PDB, root / "obj")
    opened.workspace.files_changed()
    assert opened.index.notes() == []
    assert opened.stale("Checkout.cs") == {True}


def test_a_pdb_beside_the_trace_is_found(tmp_path):
    rewrite(copy_source(ORDERS, tmp_path / "src") / "Checkout.cs", "29", "28")
    shutil.copy(PDB, tmp_path)
    shutil.copy(ORDERS_TRACE, tmp_path)
    assert open_index(tmp_path / "src", tmp_path / ORDERS_TRACE.name).stale("Checkout.cs") == {True}


def test_a_nested_type_is_not_taken_for_an_outer_one(tmp_path):
    (tmp_path / "A.cs").write_text("namespace N { class Outer { class Job { void Run() { } } } }")
    assert open_methods(tmp_path, ("N.Job", "Run", "instance void  ()")).lenses("A.cs") == {}


def test_branches_that_cannot_stand_together_leave_the_rest_of_the_file_readable(tmp_path):
    (tmp_path / "A.cs").write_text(
        "namespace N;\nclass A {\n#if NET\nvoid F(int a) {\n#else\nvoid F(long a) {\n#endif\n}\n"
        "void G() { }\n}"
    )
    opened = open_methods(tmp_path, ("N.A", "F", "instance void  (int32)"), ("N.A", "G", "instance void  ()"))
    assert opened.lenses("A.cs") == {"F": "F(int a) {", "G": "G() { }"}


@pytest.mark.parametrize(
    ("recorded", "mapped"),
    [
        ("C:\\Build\\src\\A.cs", "long/A.cs"),
        ("c:/build/lib/B.cs", "short/lib/B.cs"),
        ("file:///C:/build/my%20lib/B.cs", "short/my lib/B.cs"),
        ("C:\\builder\\A.cs", None),
        ("C:\\build\\..\\A.cs", None),
    ],
)
def test_the_path_map_takes_the_longest_whole_prefix(tmp_path, recorded, mapped):
    path_map = PathMap({"C:\\build": tmp_path / "short", "C:\\build\\src\\": tmp_path / "long"})
    assert path_map.apply(recorded) == (mapped and tmp_path / mapped)


def test_shared_source_outside_any_project_is_bound(tmp_path):
    root = copy_source(ORDERS, tmp_path / "app")
    (tmp_path / "shared").mkdir()
    (root / "Checkout.cs").rename(tmp_path / "shared/Checkout.cs")
    assert open_index(tmp_path, ORDERS_TRACE).lenses("shared/Checkout.cs")


def test_a_polyfill_gets_no_cost_of_the_framework(tmp_path):
    (tmp_path / "Thread.cs").write_text(
        "namespace System.Threading; class Thread { static void Sleep(int a) { } }"
    )
    assert "System.Private.CoreLib" in open_index(tmp_path, RELEASE_TRACE).why("Thread.cs", "§Sleep")


def test_an_overload_in_a_missing_part_gives_its_cost_to_no_other(tmp_path):
    root = copy_source(SHAPES, tmp_path / "src")
    (root / "Split.More.cs").unlink()
    lenses = open_index(root, RELEASE_TRACE, [SHAPES / "bin"]).lenses("Split.cs")
    assert len([name for name in lenses if "lambda" in name]) == 1
    assert lenses["Split.Hook(int)"] == "Hook(int value);"


@pytest.mark.parametrize(("project", "bound"), [("App", [True, False]), ("Other", [False, False])])
def test_the_example_that_opens_attribution(tmp_path, project, bound):
    for name in (project, "Admin"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.csproj").write_text("<Project/>")
        (tmp_path / name / "Money.cs").write_text("namespace Common; class Money { void Add() { } }")
    opened = open_methods(tmp_path, ("Common.Money", "Add", "instance void  ()"))
    assert [bool(opened.lenses(f"{name}/Money.cs")) for name in (project, "Admin")] == bound
