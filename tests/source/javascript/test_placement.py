from hotlens.source.languages.javascript.outline import Outline
from hotlens.source.languages.javascript.placement import NO_COLUMN, Claim, place_with_care
from hotlens.source.text import SourceText


def placed(text, name, line, column):
    found = place_with_care([Claim(((line, column),), name)], Outline(SourceText(text), "javascript"))
    return [each.name for each in found.declarations.values()], found.has_moved


def test_node_24_puts_a_class_at_its_first_field():
    assert placed("class Crate {\n  weight = 1;\n}", "Crate", 1, 2) == (["Crate"], False)


def test_old_nodes_shift_the_first_line_by_their_module_wrapper():
    assert placed("function f() {} function g() {}", "g", 0, 26 + 62) == (["g"], False)


def test_the_oldest_logs_give_only_a_line():
    assert placed("\nfunction f() {} function g() {}", "g", 1, NO_COLUMN) == (["g"], False)


def test_columns_count_utf_16_units():
    outline = Outline(SourceText("é\n'é项🔥'; f()"), "javascript")
    offset = outline.text.data.index(b"f()")
    assert (outline.place(offset), outline.offset((1, 8)), outline.offset((1, 12))) == ((1, 8), offset, None)
