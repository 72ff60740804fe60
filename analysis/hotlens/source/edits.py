"""Follows code from the text that ran to the text in the editor. Whatever cannot be told apart is lost.

Where both texts parse, declarations are matched by `Pairing`, with the keys that identify one in its
language. Half-typed code can hide declarations from the parser, and those go by position: `shift_bindings`,
or `salvage.py` for a text that is parsed in pieces.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import filterfalse
from typing import Generic, Self, TypeVar

from hotlens.source.grouping import grouped_by
from hotlens.source.outline import Binding, Position, Span
from hotlens.source.text import SourceText

_Item = TypeVar("_Item")


class Pairing(Generic[_Item]):
    """Try the keys from the surest to the weakest. Each sees only what those before it have left."""

    def __init__(self, old: Sequence[_Item], new: Sequence[_Item]) -> None:
        self.old, self.new = old, new
        self.pairs: dict[_Item, _Item] = {}

    def by(self, key: Callable[[_Item], Hashable], in_order: bool = False) -> Self:
        """Pairs those that are alone with their key on both sides, or `in_order`, as many on both sides."""
        if not self.old or not self.new:
            return self
        was, now = (dict(zip(map(key, side), side, strict=True)) for side in (self.old, self.new))
        if len(was) == len(self.old) and len(now) == len(self.new):  # as after nearly every key
            self.pairs |= {each: now.pop(shared) for shared, each in was.items() if shared in now}
            self.new = list(now.values())
        else:
            heirs = grouped_by(self.new, key)
            for shared, group in grouped_by(self.old, key).items():
                if len(group) == len(heirs.get(shared, ())) and (in_order or len(group) == 1):
                    self.pairs.update(zip(group, heirs[shared], strict=True))
            self.new = list(filterfalse(set(self.pairs.values()).__contains__, self.new))
        self.old = list(filterfalse(self.pairs.__contains__, self.old))
        return self


def shift_bindings(bindings: Sequence[Binding], old: SourceText, new: SourceText) -> Iterator[Binding]:
    """Those whose name is on a line before the first change or after the last one."""
    before, now = old.data.split(b"\n"), new.data.split(b"\n")
    head, same_below = unchanged_ends(before, now)
    tail, added = len(before) - same_below, len(now) - len(before)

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
            yield binding._replace(name_span=name, span=whole)


def unchanged_ends(old: Sequence[bytes], new: Sequence[bytes]) -> tuple[int, int]:
    """How many lines lie before the first change, and how many after the last."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(left: Sequence[bytes], right: Sequence[bytes]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((count for count, (ours, theirs) in pairs if ours != theirs), min(len(left), len(right)))
