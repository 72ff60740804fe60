"""Async methods whose starter the JIT inlined, so that the trace has only their state machine."""

from hotlens.model.code import ClrMethod, Function, Module
from hotlens.source.index import SourceIndex
from hotlens.source.workspace import Workspace
from tests.source.support import Opened

WRAPPER = ClrMethod("N.A", "F", "instance class System.Threading.Tasks.Task  (int32)", 0)
REAL = "async Task F(int a, bool b) { await G(); }"
OTHER = "async Task F(string a) { await G(); }"


def machine(ordinal):
    return ClrMethod(f"N.A+<F>d__{ordinal}", "MoveNext", "instance void  ()", 0)


def open_members(root, members, **bodies):
    (root / "A.cs").write_text("\n".join(["namespace N; class A {", *members, "}"]))
    functions = [Function(name, name, 0, methods) for name, methods in bodies.items()]
    workspace = Workspace([root])
    return Opened(root, workspace, SourceIndex(workspace, root / "t", functions, [Module("App")]), functions)


def test_a_machine_binds_to_the_only_async_overload(tmp_path):
    opened = open_members(
        tmp_path, ["Task F(int a) => F(a, true);", REAL], own=(machine(1),), wrapper=(WRAPPER,)
    )
    assert opened.lenses("A.cs") == {
        "own": "F(int a, bool b) { await G(); }",
        "wrapper": "F(int a) => F(a, true);",
    }


def test_one_machine_of_two_overloads_stays_ambiguous_when_the_other_is_removed(tmp_path):
    opened = open_members(tmp_path, [REAL, OTHER], first=(machine(0),))
    assert "which overload" in opened.why("A.cs", "§F(string")
    opened.edit("A.cs", REAL, "")
    assert opened.lenses("A.cs") == {}


def test_the_machines_of_all_overloads_bind_in_order(tmp_path):
    lenses = open_members(tmp_path, [REAL, OTHER], second=(machine(9),), first=(machine(4),)).lenses("A.cs")
    assert (lenses["first"][:5], lenses["second"][:5]) == ("F(int", "F(str")


def test_a_machine_grouped_with_a_pure_wrapper_is_the_cost_of_the_async_overload(tmp_path):
    opened = open_members(tmp_path, ["Task F(int a) => F(a, true);", REAL], both=(WRAPPER, machine(1)))
    assert opened.lenses("A.cs") == {"both": "F(int a, bool b) { await G(); }"}


def test_a_machine_grouped_with_a_wrapper_that_works_gets_no_lens(tmp_path):
    wrapper = "Task F(int a) { Check(a); return F(a, true); }"
    opened = open_members(tmp_path, [wrapper, REAL], both=(WRAPPER, machine(1)))
    assert opened.lenses("A.cs") == {}
    assert "mixed" in opened.why("A.cs", "§F(int a, bool")
