"""What the name under the cursor refers to."""

import pytest

from tests.source.support import ORDERS_TRACE, RELEASE_TRACE, SHAPES, open_index
from tests.support.paths import ORDERS


@pytest.mark.parametrize(
    ("file", "marked", "callee"),
    [
        ("Calls.cs", "int §Add(int id)", "Cart.Add(int)"),
        ("Calls.cs", "cart.§Add(2)", "Cart.Add(int)"),
        ("Calls.cs", "cart.Ad§d(sku)", "Cart.Add(string)"),
        ("Calls.cs", "cart.§Add(3, 4)", "Cart.Add(int, int, bool)"),
        ("Calls.cs", "Cart.§Create()", "Cart.Create()"),
        ("Calls.cs", "new §Cart()", "Cart.Cart()"),
        ("Calls.cs", "§new(4)", "Cart.Cart(int)"),
        ("Calls.cs", "Spare.§Weigh()", "Basket.Weigh()"),
        ("Calls.cs", "cart.§Weigh;", "Basket.Weigh()"),
        ("Calls.cs", "base.§Price()", "Basket.Price()"),
        ("Calls.cs", "cart.§Count = 5", "Cart.Count.set"),
        ("Calls.cs", "= cart.§Count", "Cart.Count.get"),
        ("Calls.cs", "§Local(7)", "Calls.Run.Local(int)"),
        ("Calls.cs", "Weigh() => §Burn()", "Burner.Burn()"),
        ("Program.cs", "§Burn();", "Burner.Burn()"),
        ("Program.cs", "Inner.Types.§Run()", "Types.Run()"),
        ("Members.cs", ": §this(1)", "Members.Members(int)"),
        ("Members.cs", "{ §Once = 1", "Members.Once.set"),
        ("Parameters.cs", "p.§Take(ref number)", "Parameters.Take(ref int)"),
        ("Parameters.cs", "p.§Take(new Right.Item())", "Parameters.Take(Shapes.Right.Item)"),
        ("Parameters.cs", "p.§Take(new Ledger())", "Parameters.Take(Dictionary<string, long>)"),
        ("Parameters.cs", "p.§Take<string>(1)", "Parameters.Take<T>(int)"),
        ("Types.cs", "new Box<int>().§Open()", "Box<T>.Open()"),
        ("Types.cs", "new Box().§Open()", "Box.Open()"),
        ("Split.cs", "split.§Hook(1)", "Split.Hook(int)"),
        ("Split.cs", "Helper.§Help()", "Helper.Help()"),
        ("Machines.cs", "await §LoadAsync(1)", "Machines.LoadAsync(int)"),
    ],
)
def test_a_callee_that_syntax_settles(file, marked, callee):
    assert open_index(SHAPES, RELEASE_TRACE).callees(f"src/{file}", marked) == ([callee], True)


@pytest.mark.parametrize(
    ("file", "marked", "callees"),
    [
        ("Calls.cs", "cart.§Add(list.Capacity)", ["Cart.Add(int)", "Cart.Add(string)"]),
        ("Calls.cs", "basket.§Price()", ["Basket.Price()", "Cart.Price()"]),
        ("Calls.cs", "int §Count {", ["Cart.Count.get", "Cart.Count.set"]),
        ("Members.cs", "shape.§Area()", ["Members.Area()", "Members.IShape.Area()"]),
        ("Types.cs", '"a".§Shout()', ["Extensions.Shout(string)"]),
    ],
)
def test_alternatives_are_not_called_certain(file, marked, callees):
    assert open_index(SHAPES, RELEASE_TRACE).callees(f"src/{file}", marked) == (callees, False)


@pytest.mark.parametrize(
    "marked",
    ["list.§Add(1)", "unknown.§Add(6)", "cart.§Add(2.5)", "§cart.Add(2)", "§Basket basket", "Add(§sku)"],
)
def test_no_other_method_is_offered(marked):
    assert open_index(SHAPES, RELEASE_TRACE).callees("src/Calls.cs", marked) is None


def test_a_library_method_with_samples():
    names, _ = open_index(SHAPES, RELEASE_TRACE).callees("src/Calls.cs", "Thread.§Sleep")
    assert names == ["Thread.Sleep(int)"]


@pytest.mark.parametrize(
    ("marked", "callee"),
    [
        ("engine.§Quote(round) ", "PriceEngine.Quote(int)"),
        ('engine.§Quote("sku-"', "PriceEngine.Quote(string)"),
        ("engine.§Quote(round, 0.2)", "PriceEngine.Quote(int, double)"),
        ("Tax().§Apply", "PriceEngine.Rules.Tax.Apply(long)"),
        ("<int>().§Fill", "Shelf<T>.Fill(T)"),
        ("+= §PriceEverything", "Program.PriceEverything(int)"),
    ],
)
def test_calls_from_top_level_statements(marked, callee):
    assert open_index(ORDERS / "src", ORDERS_TRACE).callees("Program.cs", marked) == ([callee], True)
