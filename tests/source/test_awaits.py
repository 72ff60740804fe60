"""Which awaits a method can have stood at, between two that the trace tells. Each line is a statement."""

import pytest

from hotlens.source.languages.csharp.awaits import possible_awaits
from hotlens.source.languages.csharp.syntax import parse

CASES = {
    "between two": ("await a; | await A; | await b; | await B; | await c;", False, ["await b;"]),
    "after the last": ("await a; | await A; | Work(); | await b;", False, ["await b;"]),
    "two in a row": ("await A; | await a; | await b; | await B;", False, ["await a;", "await b;"]),
    "around a loop": ("while (x) | { | await a; | await A; | }", False, ["await a;"]),
    "itself again": ("while (x) | { | await A; | Work(); | }", True, ["await A;"]),
    "itself or another": ("while (x) | { | await A; | await a; | }", True, ["await A;", "await a;"]),
    "not in a lambda": ("await A; | Run(async () => await a); | await b;", False, ["await b;"]),
    "a disposal too": ("await using var d = Open(); | await A; | await b;", False, [None, "await b;"]),
    "none with a jump": ("await A; | await b; | goto end;", False, []),
}


@pytest.mark.parametrize(("body", "may_repeat", "expected"), CASES.values(), ids=CASES)
def test_only_awaits_that_can_follow_the_one_and_precede_the_other_are_possible(body, may_repeat, expected):
    lines = ["{", *body.split(" | "), "}"]
    text = "class C { async Task M()\n" + "\n".join(lines) + "\n}"
    extents, at = [], text.index("\n") + 1
    for line in lines:
        extents.append((at, at + len(line)))
        at += len(line) + 1
    after, before = (
        extents[lines.index(told)] if told in lines else None for told in ("await A;", "await B;")
    )
    found = possible_awaits(parse(text.encode()).root, extents, after, before, may_repeat)
    assert [each.start and text[each.start :].partition("\n")[0] for each in found] == expected
