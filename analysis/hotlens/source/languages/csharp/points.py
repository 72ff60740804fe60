"""Finds declarations from a PDB's sequence points."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from hotlens.source.languages.csharp.declarations import Declaration, Kind, Outline
from hotlens.source.memos import kept_with_first
from hotlens.source.text import SourceText
from hotlens.source.trees import Extent, covers
from hotlens.symbols.portable_pdb import SequencePoint

# The compiler also ends a line at U+0085, U+2028 and U+2029, where editors do not.
_LINE_END = re.compile(rb"\n|\xc2\x85|\xe2\x80[\xa8\xa9]")


def extents_of(points: Sequence[SequencePoint], text: SourceText, shift: int = 0) -> list[Extent] | None:
    """Where the points are, moved down by `shift` lines; None if one falls outside the text."""
    extents = []
    for point in points:
        start = _offset(text, point.start_line + shift, point.start_column)
        end = _offset(text, point.end_line + shift, point.end_column)
        if start is None or end is None:
            return None
        extents.append((start, end))
    return extents


def closure_at(extents: Sequence[Extent], closures: Sequence[Declaration]) -> Declaration | None:
    """The innermost closure that holds all the extents."""
    whole = min(start for start, _ in extents), max(end for _, end in extents)
    around = [closure for closure in closures if closure.holds(whole)]
    innermost = min(around, key=lambda closure: closure.extent[1] - closure.extent[0], default=None)
    # Code in an unread `#if` branch belongs to a closure that the outline lacks, if all of it is there.
    skipped = innermost.owner.outline.parsed.skipped if innermost else []
    return None if any(covers(branch, whole) for branch in skipped) else innermost


def shifts_onto_closures(points: Sequence[SequencePoint], member: Declaration) -> dict[int, Declaration]:
    """In a changed file: each shift of lines that lays the points exactly on one closure's code."""
    outline, found = member.owner.outline, {}
    first_line = min(point.start_line for point in points)
    top, bottom = (bisect_right(_line_starts(outline.text), offset) for offset in member.extent)
    for shift in range(top - first_line, bottom - first_line + 1):
        if not _lie_on_tokens(extents_of(points[:1], outline.text, shift), outline):
            continue
        extents = extents_of(points, outline.text, shift)
        closure = closure_at(extents, member.closures) if extents else None
        if closure and extents and _lie_on_tokens(extents, outline) and _fills(extents, closure):
            found[shift] = closure
    return found


def _fills(extents: Sequence[Extent], closure: Declaration) -> bool:
    body = closure.bodies[-1]
    if closure.kind is Kind.QUERY_CLAUSE or body.type == "block":
        return True
    return (body.start_byte, body.end_byte) in extents


def _lie_on_tokens(extents: Sequence[Extent] | None, outline: Outline) -> bool:
    root = outline.parsed.root
    for start, end in extents or ():
        first = root.descendant_for_byte_range(start, start + 1)
        last = root.descendant_for_byte_range(max(end - 1, 0), end)
        if first is None or last is None or first.start_byte != start or last.end_byte != end:
            return False
    return bool(extents)


@kept_with_first
def _line_starts(text: SourceText) -> list[int]:
    return [0, *(ending.end() for ending in _LINE_END.finditer(text.data))]


def _offset(text: SourceText, line: int, column: int) -> int | None:
    starts = _line_starts(text)
    if not 1 <= line <= len(starts) or column < 1:
        return None
    start = starts[line - 1]
    content = text.data[start : starts[line] if line < len(starts) else None]
    if content.isascii():
        return start + column - 1 if column - 1 <= len(content) else None
    units = content.decode().encode("utf-16-le")[: 2 * (column - 1)]
    return start + len(units.decode("utf-16-le", "ignore").encode())
