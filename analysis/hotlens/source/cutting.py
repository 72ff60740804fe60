"""Guesses from indentation where a text can be cut between members or statements. It parses nothing.

`pieces.py` checks each guess, so a wrong one costs only time.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

_BLOCK_COMMENT = re.compile(rb"/\*(?<!\S/\*)(?s:.*?)\*/")
_COMMENT_START = re.compile(rb"\s/\*")
_NO_CODE_LINES = rb"(?:[ \t]*+(?://.*|#(?:(?:end)?region|pragma|nullable).*)?\n)*+"
_INDENT = re.compile(_NO_CODE_LINES + rb"([ \t]*)")
_DEEPEST = 8


@dataclass(frozen=True)
class Layout:
    """How a language's blocks look. The patterns start after a line's indentation."""

    opening: bytes  # up to the brace of a block to cut up; with a group `kept` if only its blocks are
    start: bytes  # of a line that cannot go on from the one before
    least_block: int  # in bytes; a smaller one is not cut up
    cuts_top_level: bool
    header: bytes = b""  # what an opening must also match; only large blocks get this test


def runs_in(code: bytes, layout: Layout) -> list[list[int]]:
    """Stretches of whole lines in one block, in text order. Each is the offsets that bound its pieces."""
    # As line comments of one line, they hide the code that they hold.
    masked = b"\n" + _BLOCK_COMMENT.sub(lambda comment: b"/" * len(comment[0]), code)
    return [run for run in _runs(masked, 0, len(code), b"", layout, layout.cuts_top_level, 0) if len(run) > 1]


def without_open_comments(code: bytes, damaged: Iterable[tuple[int, int]]) -> bytes:
    """Blanks a `/*` that runs on into the next comment. It may hide the end of one class and the start of
    another, whose members would pass for those of the first."""
    for start, end in damaged:
        for comment in list(_BLOCK_COMMENT.finditer(code, start, end)):
            if _COMMENT_START.search(comment[0]):
                code = code[: comment.start()] + b"  " + code[comment.start() + 2 :]
    return code


def _runs(
    masked: bytes, start: int, end: int, indent: bytes, layout: Layout, cuts: bool, depth: int
) -> Iterator[list[int]]:
    """`masked` is one byte ahead, so the offset of a line in the code is that of the line break before it."""
    opening, beginning = _patterns(layout, indent)
    beginnings = beginning.finditer(masked, start + 1, end + 1) if cuts else ()
    bounds = [start, *map(re.Match.start, beginnings), end]
    openers = list(opening.finditer(masked, start, end + 1)) if depth < _DEEPEST else []
    limits = [each.start() for each in openers[1:]] + [end]
    first = 0
    for opener, limit in zip(openers, limits, strict=False):
        inside = opener.end()
        close = masked.find(b"\n%s}" % indent, inside, limit + len(indent) + 2)
        if close - inside < layout.least_block:
            continue
        inner = _INDENT.match(masked, inside + 1, close + 1)
        if inner is None or len(inner[1]) <= len(indent) or not re.match(layout.header, opener[0].strip()):
            continue
        if cuts:
            yield bounds[first : bisect_right(bounds, opener.start())]
        yield from _runs(masked, inside, close, inner[1], layout, opener.lastgroup != "kept", depth + 1)
        first = bisect_left(bounds, close + 1)
    if cuts:
        yield bounds[first:]


@lru_cache(maxsize=64)
def _patterns(layout: Layout, indent: bytes) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    opening = rb"\n%s(?=\S)(?:%s)[ \t]*(?://.*)?(?=\n)" % (indent, layout.opening)
    start = rb"(?://.*\n%s%s)?(?:%s)" % (_NO_CODE_LINES, indent, layout.start)
    beginning = rb"\n%s(?=%s)(?<=[;}\s]\n%s)" % (indent, start, indent)
    return re.compile(opening), re.compile(beginning)
