import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlens.model.code import ClrMethod
from hotlens.runtimes.clr.names import group_methods, is_state_machine_body

TASK = "instance class System.Threading.Tasks.Task  "
SEQUENCE = "instance class System.Collections.IEnumerable  "
VOID = "instance void  ()"
CLOSURE_CONSTRUCTOR = ("N.A+<>c", ".ctor", VOID)


def methods_of(*rows):
    return [ClrMethod(*row, 0x06000001 + number) for number, row in enumerate(rows)]


def groups_of(rows, kickoffs=None):
    return {group.short_name: group.members for group in group_methods(methods_of(*rows), kickoffs or {})}


@pytest.mark.parametrize(
    ("type_name", "name", "signature", "spelled"),
    [
        ("N.A", "F", "instance int64  (int32,float64)", "N.A.F(int, double)"),
        (
            "N.A",
            "F",
            "void  (int,unsigned int8*,wchar&,int32[,][])",
            "N.A.F(nint, byte*, ref char, int[][,])",
        ),
        ("N.A", "F", "void  (value class System.Nullable`1<int32>)", "N.A.F(int?)"),
        ("N.A", "F", "void  (value class System.ValueTuple`2<int32,bool>)", "N.A.F((int, bool))"),
        ("N.A`1+B`1[System.__Canon,X+Y]", "F", "generic void  (!1,!!0)", "N.A<T1>.B<T2>.F<U>(T2, U)"),
        ("N.A", ".ctor", "instance void  (int32)", "N.A.A(int)"),
        ("N.A", ".cctor", "void  ()", "N.A.static A()"),
        ("N.A", "Finalize", VOID, "N.A.~A()"),
        ("N.A", "get_Size", "instance int32  ()", "N.A.Size.get"),
        ("N.A", "set_Item", "instance void  (int32,bool)", "N.A.this[int].set"),
        ("N.A", "op_CheckedAddition", "bool  (bool,bool)", "N.A.operator checked +(bool, bool)"),
        ("N.A", "op_Explicit", "int64  (value class N.A)", "N.A.explicit operator long(A)"),
        ("N.A", "M.I<System.Int32>.Run", VOID, "N.A.I<int>.Run()"),
        ("N.A+<>c__DisplayClass3_0", "<F>b__1", VOID, "N.A.F.lambda#2()"),
        ("N.A", "<F>g__Half|3_0", "void  (int32,value class <>c__DisplayClass3_0&)", "N.A.F.Half(int)"),
        ("N.A+<F>d__3", "MoveNext", VOID, "N.A.F(...)"),
        ("Program", "<Main>$", "void  (class System.String[])", "Program.(top-level statements)"),
        ("N.<Split>F0A1B__Helper", "F", VOID, "N.Helper.F()"),
        ("N.A", "<Clone>$", VOID, "N.A.Clone()"),
        ("<>z__ReadOnlyArray`1", "F", VOID, "ReadOnlyArray<T>.F()"),
        ("<Module>", "F", VOID, "<Module>.F()"),
        ("N.<b>A</b>", "<img src=x> <i>d__1", VOID, "N.<b>A</b>.<img src=x> <i>d__1()"),
        ("dynamicClass", "InvokeStub_A.set_B", "void  (bool)", "dynamicClass.InvokeStub_A.set_B(bool)"),
    ],
)
def test_names_read_as_source(type_name, name, signature, spelled):
    assert group_methods(methods_of((type_name, name, signature)), {})[0].name == spelled


def test_generic_instances_are_one_function():
    methods = [ClrMethod(f"A`1[System.{each}]", "F", VOID, 0x06000001) for each in ("__Canon", "Int32")]
    assert [group.members for group in group_methods(methods, {})] == [(0, 1)]


def test_a_machine_joins_the_overload_seen_starting_it():
    rows = [("A", "F", TASK + "(int32)"), ("A", "F", TASK + "(int32,bool)"), ("A+<F>d__1", "MoveNext", VOID)]
    assert groups_of(rows, {2: 1}) == {"A.F(int)": (0,), "A.F(int, bool)": (1, 2)}


@pytest.mark.parametrize("kickoffs", [{}, {2: 0}])
def test_a_machine_does_not_join_what_may_be_a_wrapper(kickoffs):
    rows = [("A", "F", TASK + "(int32)"), ("A", "F", TASK + "(int32,bool)"), ("A+<F>d__1", "MoveNext", VOID)]
    assert groups_of([*rows, CLOSURE_CONSTRUCTOR], kickoffs)["A.F(...)"] == (2,)


def test_a_machine_does_not_join_a_caller_or_a_plain_overload():
    rows = [("A", "G", TASK + "()"), ("A", "F", "instance int32  ()"), ("A+<F>d__1", "MoveNext", VOID)]
    assert groups_of([*rows, CLOSURE_CONSTRUCTOR], {2: 0})["A.F(...)"] == (2,)


def test_an_iterator_joins_its_method_only_if_that_cannot_have_been_inlined():
    machine = "A+<F>d__0"
    rows = [
        ("A", "F", SEQUENCE + "()"),
        (machine, "MoveNext", "instance bool  ()"),
        (machine, "<>m__Finally1", VOID),
    ]
    assert groups_of(rows) == {"A.F()": (0,), "A.F(...)": (1, 2)}
    assert groups_of([*rows, (machine, ".ctor", "instance void  (int32)")]) == {"A.F()": (0, 1, 2, 3)}


def test_an_async_lambda_joins_its_machine():
    rows = [("A+<>c+<<F>b__0_0>d", "MoveNext", VOID), ("A+<>c", "<F>b__0_0", TASK + "()")]
    assert groups_of(rows) == {"A.F.lambda#1()": (1, 0)}


@pytest.mark.parametrize(
    ("type_name", "name", "expected"),
    [
        ("A+<F>d__0`1[System.__Canon]", "MoveNext", True),
        ("A+<<F>g__G|0_0>d", "MoveNext", True),
        ("A+<F>d__0", "SetStateMachine", False),
        ("List`1+Enumerator[A+<F>d__0]", "MoveNext", False),
        ("Builder`1+AsyncStateMachineBox`1[System.Int32,A+<F>d__0]", "MoveNext", False),
    ],
)
def test_state_machine_bodies(type_name, name, expected):
    assert is_state_machine_body(ClrMethod(type_name, name, VOID, 1)) is expected


PIECES = [
    *"<>+.`[](),!&*|_\\@ 01A\u0663",
    "<>c",
    "d__",
    "b__",
    "g__",
    "class ",
    "generic ",
    "get_",
    "op_",
    "MoveNext",
]
GARBAGE = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@given(st.lists(st.builds(ClrMethod, GARBAGE, GARBAGE, GARBAGE, st.integers(0, 3)), max_size=8))
def test_any_names_give_each_method_one_group_of_a_distinct_name(methods):
    groups = group_methods(methods, {0: 1, 9: 0})
    assert sorted(member for group in groups for member in group.members) == list(range(len(methods)))
    assert len({group.name for group in groups}) == len(groups)
