"""Carries bindings over an edit by position alone, for text that is too broken to outline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hotlens.source.outline import Binding, Position, Span
from hotlens.source.text import SourceText


def shift_bindings(bindings: Sequence[Binding], old: SourceText, new: SourceText) -> Iterator[Binding]:
    """Those whose name is on a line before the first change or after the last one."""
    before, now = old.data.split(b"\n"), new.data.split(b"\n")
    head = shared_start(before, now)
    tail = len(before) - shared_start(before[head:][::-1], now[head:][::-1])
    added = len(now) - len(before)

    def moved(position: Position) -> Position:
        if position.line < head:
            return position
        if position.line >= tail:
            return Position(position.line + added, position.column)
        return new.position(new.offset(Position(tail + added, 0)))

    for binding in bindings:
        name, whole = binding.name_span, binding.span
        if name.end.line < head or name.start.line >= tail:
            name = Span(moved(name.start), moved(name.end))
            whole = Span(min(moved(whole.start), name.start), moved(whole.end))
            yield replace(binding, name_span=name, span=whole)


def shared_start(left: Sequence[bytes], right: Sequence[bytes]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((count for count, (ours, theirs) in pairs if ours != theirs), min(len(left), len(right)))
