"""A lens follows its method or disappears. It never moves to another."""

import codecs
import random

import pytest

from hotlens.source.outline import Position
from tests.source.support import (
    DEBUG_TRACE,
    ORDERS_TRACE,
    RELEASE_TRACE,
    SHAPES,
    copy_source,
    open_index,
    open_methods,
    rewrite,
)
from tests.support.paths import ORDERS

ENGINE = "Pricing/PriceEngine.cs"
FIRST = "        Func<int, int> first = n => Burn() + 1;\n"
SECOND = "        Func<int, int> second = n => Burn() + 2;\n"
EXTRA = "        Func<int, int> extra = n => Burn() + 1;\n"


@pytest.fixture(params=[True, False], ids=["pdb", "no-pdb"])
def has_pdb(request):
    return request.param


@pytest.fixture
def shapes(has_pdb):
    return open_index(SHAPES / "src", RELEASE_TRACE, [SHAPES / "bin"] if has_pdb else [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("namespace", "\n" * 7 + "namespace"),
        (FIRST, EXTRA + FIRST),
        (FIRST + SECOND, SECOND + FIRST),
        (
            "    int Overloaded(int value)",
            "    int Overloaded(long value) => Apply(n => 3);\n    int Overloaded(int value)",
        ),
        ("        return first(1)", "        Console.WriteLine(\n        return first(1)"),
        ("        return first(1)", "        if (true) {\n        return first(1)"),
        ("        return first(1)", "        }\n        return first(1)"),
        ("    int Nested()", "    public async Task<\n    int Nested()"),
    ],
)
def test_lenses_stay_on_their_code(shapes, old, new):
    before = shapes.lenses("Closures.cs")
    shapes.edit("Closures.cs", old, new)
    assert shapes.lenses("Closures.cs") == before
    assert shapes.stale("Closures.cs") == {True}
    shapes.workspace.drop_buffer(shapes.root / "Closures.cs")
    assert shapes.stale("Closures.cs") == {False}


def test_a_lambda_keeps_its_lens_while_it_is_edited(shapes):
    shapes.edit("Closures.cs", "second = n => Burn() + 2", "second = n => Burn() + 2 * n")
    assert shapes.lenses("Closures.cs")["Closures.Siblings.lambda#2(int)"] == "n => Burn() + 2 * n;"


def test_a_removed_lambda_takes_its_lens_with_it(shapes):
    before = shapes.lenses("Closures.cs")
    shapes.edit("Closures.cs", FIRST, "")
    del before["Closures.Siblings.lambda#1(int)"]
    assert shapes.lenses("Closures.cs") == before


def test_a_lambda_that_was_copied_and_then_edited_gives_its_lens_to_neither(shapes):
    shapes.edit("Closures.cs", FIRST, EXTRA + FIRST.replace("+ 1", "+ 9"))
    assert "Closures.Siblings.lambda#1(int)" not in shapes.lenses("Closures.cs")
    assert "edits" in shapes.why("Closures.cs", "first = §n =>")


def test_a_removed_overload_does_not_pass_its_lens_on(shapes):
    shapes.edit("Parameters.cs", "int Take(Left.Item item) => Burn();", "")
    shapes.edit("Parameters.cs", "Take(Right.Item item)", "Take(Right.Item other)")
    lenses = shapes.lenses("Parameters.cs")
    assert "Parameters.Take(Shapes.Left.Item)" not in lenses
    assert lenses["Parameters.Take(Shapes.Right.Item)"].startswith("Take(Right.Item other)")


def test_a_changed_signature_loses_its_lens_but_a_respelled_one_does_not(shapes):
    shapes.edit("Calls.cs", "Add(int id) =>", "Add(long id) =>")
    shapes.edit("Calls.cs", "Add(string sku)", "Add(System.String sku)")
    lenses = shapes.lenses("Calls.cs")
    assert "Cart.Add(int)" not in lenses
    assert lenses["Cart.Add(string)"].startswith("Add(System.String")
    assert "signature differs" in shapes.why("Calls.cs", "§Add(long")


def test_a_method_moved_to_another_part_takes_its_lens_along(shapes):
    method = "static int Other() => Helper.Help();"
    shapes.edit("Split.More.cs", method, "")
    shapes.edit("Split.cs", "    public static void Run()", f"    {method}\n    public static void Run()")
    assert "Split.Other()" in shapes.lenses("Split.cs")
    assert "Split.Other()" not in shapes.lenses("Split.More.cs")


def test_saving_does_not_make_the_edited_text_the_built_one(tmp_path, has_pdb):
    root = copy_source(SHAPES, tmp_path / "src")
    opened = open_index(root, RELEASE_TRACE, [SHAPES / "bin"] if has_pdb else [])
    before = opened.lenses("Closures.cs")
    rewrite(root / "Closures.cs", FIRST + SECOND, SECOND + FIRST)
    opened.workspace.files_changed()
    assert opened.lenses("Closures.cs") == before


def test_an_async_overload_added_beside_a_lone_state_machine(has_pdb):
    opened = open_index(ORDERS / "src", ORDERS_TRACE, [ORDERS / "bin"] if has_pdb else [])
    before = opened.lenses("Checkout.cs")
    opened.edit("Checkout.cs", "{\n", "{\n    async Task SubmitAsync() => await Task.Run(async () => { });\n")
    assert opened.lenses("Checkout.cs") == before


def test_a_lambda_added_before_the_trace_was_opened(tmp_path, has_pdb):
    root = copy_source(ORDERS, tmp_path / "src")
    before = open_index(root, ORDERS_TRACE).lenses(ENGINE)
    rewrite(
        root / ENGINE,
        "Func<int, long> capturing",
        "Func<int, long> a = n => n;\n            Func<int, long> capturing",
    )
    opened = open_index(root, ORDERS_TRACE, [ORDERS / "bin"] if has_pdb else [])
    if not has_pdb:  # the numbers no longer fit, and nothing else tells the lambdas apart
        before = {name: text for name, text in before.items() if "lambda" not in name}
        assert "changed" in opened.why(ENGINE, "a = §n => n")
    assert opened.lenses(ENGINE) == before
    assert opened.stale(ENGINE) == {has_pdb}


def test_embedded_source_tells_what_was_built(tmp_path):
    root = copy_source(SHAPES, tmp_path / "src")
    before = open_index(root, DEBUG_TRACE, [SHAPES / "bin"]).lenses("Closures.cs")
    rewrite(root / "Closures.cs", FIRST + SECOND, EXTRA + SECOND + FIRST)
    opened = open_index(root, DEBUG_TRACE, [SHAPES / "bin"])
    assert opened.lenses("Closures.cs") == before
    assert opened.stale("Closures.cs") == {True}


@pytest.mark.parametrize(
    "store",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    ],
)
def test_encoding_and_line_endings_are_no_change(tmp_path, store):
    root = copy_source(SHAPES, tmp_path / "src")
    path = root / "Members.cs"
    before = open_index(root, RELEASE_TRACE, [SHAPES / "bin"]).index.bindings(path)
    path.write_bytes(store(path.read_bytes().decode()))
    assert open_index(root, RELEASE_TRACE, [SHAPES / "bin"]).index.bindings(path) == before


def test_a_legacy_encoding_is_read(tmp_path):
    (tmp_path / "A.cs").write_bytes("namespace N; class A { void Größe() { } }".encode("cp1252"))
    assert open_methods(tmp_path, ("N.A", "Größe", "instance void  ()")).lenses("A.cs") == {
        "Größe": "Größe() { } }"
    }


@pytest.mark.parametrize("file", sorted(path.name for path in (SHAPES / "src").glob("*.cs")))
def test_cutting_text_out_never_raises_or_moves_a_lens(shapes, file):
    generator, path = random.Random(file), shapes.root / file
    text = shapes.text(file)
    before = {each.functions: each.name_span.start.line for each in shapes.index.bindings(path)}
    for _ in range(12):
        start = generator.randrange(len(text))
        end = start + generator.randrange(1, 40)
        blank = "".join(each if each == "\n" else " " for each in text[start:end])
        shapes.workspace.set_buffer(path, text[:start] + blank + text[end:])
        cut = range(text.count("\n", 0, start) - 1, text.count("\n", 0, end) + 2)
        for binding in shapes.index.bindings(path):
            line = binding.name_span.start.line
            assert before.get(binding.functions, line) == line or line in cut
            assert shapes.index.locate(binding.functions[0]).span == binding.name_span
        for column in range(0, 60, 6):
            shapes.index.at(path, Position(cut.start + 1, column))
            explanation = shapes.index.explain(path, Position(cut.start + 1, column))
            assert explanation.reason or explanation.unmatched
