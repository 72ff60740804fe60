"""Finds declarations by their lines where half-typed code hides them from the parser, or misleads it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.source.lines import paired_lines
from hotlens.source.text import SourceText
from hotlens.source.trees import LOST, NAME_START, WHOLE_END, WHOLE_START, Declared, Extent, Offsets, covers


def salvage(places: Longs, built: Sequence[Declared], new: SourceText, damaged: Sequence[Extent]) -> None:
    """`places` has a row of Offsets, or of LOST, for what the parser made of each built declaration. Near the
    damage, their lines overrule that."""
    is_in_damage = np.searchsorted(np.ravel(damaged), places[:, NAME_START], "right") % 2 == 1
    is_sound = (places[:, NAME_START] != LOST) & ~is_in_damage
    if is_sound.all():
        return
    old, sound = built[0].text, np.flatnonzero(is_sound)
    doubtful = sorted(np.flatnonzero(~is_sound).tolist(), key=lambda row: built[row].offsets[WHOLE_START])
    found: dict[int, Offsets] = {}
    for before, after in dict.fromkeys(_around(each, places, sound, built, new) for each in damaged):
        lines, lost = paired_lines(old, new, before, after), None
        for row in (each for each in doubtful if old.line_of(built[each].offsets[NAME_START]) in before):
            was = built[row].offsets
            # Its lambdas may read like those of a method that has taken its place.
            if lost and covers(lost, was[WHOLE_START:]):
                continue
            if now := _by_lines(was, old, new, lines, before, after):
                found[row] = now
            elif places[row, NAME_START] == LOST:
                lost = was[WHOLE_START:]
    trusted = set(places[sound, NAME_START].tolist())
    found = {row: now for row, now in found.items() if now[NAME_START] not in trusted}
    taken = {now[NAME_START] for now in found.values()}
    places[[row for row in doubtful if places[row, NAME_START] in taken]] = LOST
    for row, now in found.items():
        places[row] = now


def salvaged_start(was: int, now: int, old: SourceText, new: SourceText) -> int:
    """Of the statement that a lens stands before. What is left of a broken function looks like statements."""
    line, found = old.line_of(was), new.line_of(now)
    if old.lines(range(line, line + 1)) == new.lines(range(found, found + 1)):
        return now
    lines = paired_lines(old, new, range(len(old.line_starts)), range(len(new.line_starts)))
    moved = _moved(was, old, new, lines)
    return now if moved is None else moved


def _around(
    damage: Extent, places: Longs, sound: Longs, built: Sequence[Declared], new: SourceText
) -> tuple[range, range]:
    """The lines of both texts from the last sound declaration before the damage to the first after it."""
    old = built[0].text
    starts, ends = (0, 0), (len(old.data), len(new.data))
    if len(rows := sound[places[sound, WHOLE_END] <= damage[0]]):
        row = rows[places[rows, WHOLE_END].argmax()]
        starts = built[row].offsets[WHOLE_END], places[row, WHOLE_END]
    if len(rows := sound[places[sound, WHOLE_START] >= damage[1]]):
        row = rows[places[rows, WHOLE_START].argmin()]
        ends = built[row].offsets[WHOLE_START], places[row, WHOLE_START]
    before = range(old.line_of(starts[0]), old.line_of(ends[0]) + 1)
    return before, range(new.line_of(starts[1]), new.line_of(ends[1]) + 1)


def _by_lines(
    was: Offsets, old: SourceText, new: SourceText, lines: Mapping[int, int], before: range, after: range
) -> Offsets | None:
    moved = partial(_moved, old=old, new=new, lines=lines)
    name_start, name_end, whole_start, whole_end = was
    first, last = moved(name_start), moved(name_end - 1)
    if first is None or last is None:
        return None
    start, end = moved(whole_start), moved(whole_end - 1)
    if end is None:  # a brace is like any other, so this one is taken to be as far from what follows
        line = min(max(after.stop - before.stop + old.line_of(whole_end), after.start), after.stop - 1)
        end = max(_visible(new, line), default=new.line_starts[line] - 1)
    return first, last + 1, first if start is None else min(start, first), max(end, last) + 1


def _moved(offset: int, old: SourceText, new: SourceText, lines: Mapping[int, int]) -> int | None:
    """Of a byte that is no white space, which is all that paired lines may differ in."""
    line = old.line_of(offset)
    if line not in lines:
        return None
    rank = len(b"".join(old.data[old.line_starts[line] : offset].split()))
    return next(islice(_visible(new, lines[line]), rank, None), None)


def _visible(text: SourceText, line: int) -> Iterator[int]:
    start = text.line_starts[line]
    end = text.line_starts[line + 1] if line + 1 < len(text.line_starts) else len(text.data)
    return (at for at in range(start, end) if not text.data[at : at + 1].isspace())
