"""A place in the source, found again after edits."""

import pytest

from hotlens import open_trace
from hotlens.session.editing.anchors import anchor_at
from tests.support.paths import ORDERS

ENGINE = ORDERS / "src/Pricing/PriceEngine.cs"
TEXT = ENGINE.read_text(encoding="utf-8")
HEADER = "        public long Quote(string sku)\n"
LOOP = "            for (int i = 1; i < 2_000_000; i++)\n"
RETURN = "            return price;\n"  # the overload above has the same


def line_of(text: str, part: str, after: str = HEADER) -> int:
    return text[: text.index(part, text.index(after))].count("\n")


@pytest.mark.parametrize(
    ("old", "new", "found", "column"),
    [
        (HEADER, HEADER, RETURN, 12),
        (LOOP, f"            Log();\n\n{LOOP}", RETURN, 12),
        ("            long price = id;\n", RETURN, RETURN, 12),
        (RETURN, f"    {RETURN}", f"    {RETURN}", 16),
        (LOOP, f"            if (price ==\n{LOOP}", RETURN, 12),
        (RETURN, "            return price + 1;\n", None, 0),
        (LOOP, f"{RETURN}{LOOP}", None, 0),
    ],
    ids=["same", "moved", "twin elsewhere", "indented", "half typed", "changed", "twin beside it"],
)
def test_a_line_is_followed_while_it_is_certain(old, new, found, column):
    sources, anchor = anchored()
    edited = TEXT.replace(old, new)
    sources.workspace.set_buffer(ENGINE, edited)
    now = anchor.line_now(sources)
    assert (now and now["range"]["start"]) == (
        found and {"line": line_of(edited, found), "character": column}
    )
    assert anchor.function_now(sources)["range"]["start"]["line"] == line_of(edited, HEADER)


def test_a_place_goes_with_its_function_and_comes_back_with_it():
    sources, anchor = anchored()
    sources.workspace.set_buffer(ENGINE, "class Other {}\n")
    assert (anchor.line_now(sources), anchor.function_now(sources)) == (None, None)
    sources.workspace.drop_buffer(ENGINE)
    assert anchor.line_now(sources) == anchor.location


def anchored():
    session = open_trace(ORDERS / "cpu-gc.nettrace", workspace=ORDERS)
    start, end = ({"line": line_of(TEXT, RETURN), "character": column} for column in (12, 25))
    location = {"uri": ENGINE.as_uri(), "range": {"start": start, "end": end}}
    function = session.callers("Quote(string)")["function"]["id"]
    return session.sources, anchor_at(session.sources, location, function)
