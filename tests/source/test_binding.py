"""Real traces against their unchanged source."""

import re

import pytest

from hotlens.symbols.assembly import embedded_pdb
from hotlens.symbols.portable_pdb import PortablePdb
from tests.source.support import (
    DEBUG_TRACE,
    ORDERS_TRACE,
    RELEASE_TRACE,
    SHAPES,
    code_of,
    open_index,
    open_methods,
)
from tests.support.paths import ORDERS

BUILDS = {
    "orders": (ORDERS, ORDERS_TRACE, ORDERS / "bin/Orders.pdb"),
    "orders-net8": (ORDERS, ORDERS / "net8-cpu-gc.nettrace", ORDERS / "bin-net8/Orders.pdb"),
    "release": (SHAPES, RELEASE_TRACE, SHAPES / "bin/Shapes.pdb"),
    "debug": (SHAPES, DEBUG_TRACE, SHAPES / "bin/Shapes.dll"),
}
NEED_THE_PDB = {
    "Members.Configured()",  # one in each branch of an #if
    "Parameters.Arity<T>()",
    "Parameters.Arity<T>() #2",
    "Closures.Scopes.lambda#1(long)",  # behind an operator, which may or may not make a scope
    "Closures.Scopes.lambda#2(long)",
    "Split.Part.lambda#1()",  # overloads in two parts of a type, whose order is the build's
    "Split.Part.lambda#1() #2",
}


def written_functions(trace):
    functions, modules = code_of(trace)
    return {
        at: function
        for at, function in enumerate(functions)
        if function.clr_methods
        and modules[function.module].name in ("Orders", "Shapes")
        and not re.search(r"\((entry point|closure setup)\)", function.name)
    }


@pytest.mark.parametrize("has_pdb", [True, False])
@pytest.mark.parametrize("build", BUILDS)
def test_each_function_is_bound_to_the_lines_that_the_compiler_recorded(build, has_pdb):
    fixture, trace, symbols = BUILDS[build]
    content = symbols.read_bytes()
    oracle = PortablePdb(embedded_pdb(content) or content)
    opened = open_index(fixture / "src", trace, [symbols.parent] if has_pdb else [])
    written = written_functions(trace)
    assert len(written) > (150 if fixture == SHAPES else 20)

    unbound = set()
    for at, function in written.items():
        location = opened.index.locate(at)
        if location is None:
            unbound.add(function.short_name)
            continue
        (binding,) = [each for each in opened.index.bindings(location.path) if at in each.functions]
        assert (binding.name_span, binding.stale) == (location.span, False)
        points = [point for method in function.clr_methods for point in oracle.sequence_points(method.token)]
        assert {re.split(r"[\\/]", point.document.path)[-1] for point in points} <= {location.path.name}
        if function.clr_methods[0].name not in (".ctor", ".cctor"):  # these start at their initializers
            lines = range(binding.span.start.line + 1, binding.span.end.line + 2)
            assert all(point.start_line in lines for point in points), function.name
    assert unbound == (NEED_THE_PDB if fixture == SHAPES and not has_pdb else set())
    assert opened.index.own_functions() == written.keys()
    assert opened.index.notes() == []


@pytest.mark.parametrize("trace", [RELEASE_TRACE, DEBUG_TRACE])
def test_binding_without_the_pdb_agrees_with_it_to_the_column(trace):
    with_pdb, without = open_index(SHAPES, trace), open_index(SHAPES / "src", trace)
    for at, function in written_functions(trace).items():
        if function.short_name not in NEED_THE_PDB:
            assert without.index.locate(at) == with_pdb.index.locate(at), function.name


@pytest.mark.parametrize(
    ("file", "function", "starts"),
    [
        ("Program.cs", "Program.(top-level statements)", "Burn();"),
        ("Program.cs", "Program.lambda#1(int)", "n => Burn()"),
        ("Members.cs", "Members.Members(int)", "Members(int size)"),
        ("Members.cs", "Members.static Members()", "Members() => Burn()"),
        ("Members.cs", "Members.Arrow.get", "Arrow =>"),
        ("Members.cs", "Members.Once.set", "init =>"),
        ("Members.cs", "Members.Größe()", "Größe()"),
        ("Members.cs", "Members.Configured()", "Configured() => Burn() + 1"),
        ("Members.cs", "Meter.operator checked +(Meter, Meter)", "operator checked +"),
        ("Types.cs", "Service.Service(int)", "Service(int seed)"),
        ("Types.cs", "Defaults.Defaults()", "Defaults"),
        ("Types.cs", "Defaults.static Defaults()", "Shared ="),
        ("Machines.cs", "Machines.SaveAsync(int)", "SaveAsync(int id) =>"),
        ("Machines.cs", "Machines.Count(string)", "Count(string text)"),
        ("Closures.cs", "Closures.Nested.lambda#5()", "() => Burn() + a;"),
        ("Closures.cs", "Closures.Query.lambda#1(int)", "let doubled"),
        ("Split.More.cs", "Split.Hook(int)", "Hook(int value) =>"),
    ],
)
def test_a_lens_starts_on_the_name(file, function, starts):
    assert open_index(SHAPES, RELEASE_TRACE).lenses(f"src/{file}")[function].startswith(starts)


def test_a_lambda_in_an_initializer_gathers_the_copy_of_each_constructor():
    opened = open_index(SHAPES, RELEASE_TRACE)
    position = opened.position("src/Closures.cs", "n => n * §Burn()")
    assert len(opened.index.explain(SHAPES / "src/Closures.cs", position).functions) == 2


@pytest.mark.parametrize(
    ("file", "marked", "says"),
    [
        ("Members.cs", "int §Area();", "no body"),
        ("Members.cs", "§using System", "no method here"),
        ("Members.cs", "early = §Burn()", "constructors"),
        ("Parameters.cs", "§Arity<T, U>", "ambiguous"),
        ("Split.cs", "() => §Burn() + 1", "Shapes.pdb"),
        ("Closures.cs", "n => §n + 1", "expression tree"),
        ("Shapes.csproj", "§<Project", "not in a supported language"),
    ],
)
def test_why_there_is_no_lens(file, marked, says):
    assert says in open_index(SHAPES / "src", RELEASE_TRACE).why(file, marked)


def test_a_method_that_never_ran_has_no_lens():
    opened = open_index(ORDERS, ORDERS_TRACE)
    assert not any("Refund" in text for text in opened.lenses("src/Pricing/PriceEngine.cs").values())


def test_the_example_that_opens_anchoring(tmp_path):
    (tmp_path / "Cart.cs").write_text(
        """class Cart { int Total(Item[] items) {
        #if DEBUG
            Array.ForEach(items, a => a.Check());
        #endif
            return items.Where(b => b.InStock).Count(c => c.IsNew);
        } }"""
    )
    one, two = (("Cart+<>c", f"<Total>b__4_{n}", "instance bool  (class Item)") for n in (1, 2))
    assert open_methods(tmp_path, one).lenses("Cart.cs") == {}
    lenses = open_methods(tmp_path, one, two).lenses("Cart.cs")
    assert {name: text[0] for name, text in lenses.items()} == {"<Total>b__4_1": "b", "<Total>b__4_2": "c"}
