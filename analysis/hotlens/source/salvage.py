"""Finds declarations by their lines where half-typed code hides them from the parser, or misleads it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from hotlens.source.lines import paired_lines
from hotlens.source.text import SourceText
from hotlens.source.trees import Extent, covers

Place = tuple[Extent, Extent]
"""The name and the whole of a declaration."""


def salvaged(
    heirs: Mapping[Place, Place | None], old: SourceText, new: SourceText, damaged: Sequence[Extent]
) -> dict[Place, Place | None]:
    """`heirs` has what the parser made of each old declaration. Near the damage, the lines overrule it."""
    starts = [start for start, _ in damaged]

    def is_sound(place: Place) -> bool:
        at = bisect_right(starts, place[0][0])
        return at == 0 or damaged[at - 1][1] <= place[0][0]

    sound = {was: now for was, now in heirs.items() if now and is_sound(now)}
    doubtful = sorted((was for was in heirs if was not in sound), key=lambda was: was[1][0])
    if not doubtful:
        return dict(heirs)
    found: dict[Place, Place] = {}
    for before, after in _stretches(sound, old, new, damaged):
        lines, lost = paired_lines(old, new, before, after), None
        for was in (each for each in doubtful if old.line_of(each[0][0]) in before):
            # Its lambdas may read like those of a method that has taken its place.
            if lost and covers(lost, was[1]):
                continue
            if now := _by_lines(was, old, new, lines, before, after):
                found[was] = now
            elif heirs[was] is None:
                lost = was[1]
    trusted = {now[0] for now in sound.values()}
    found = {was: now for was, now in found.items() if now[0] not in trusted}
    taken = {now[0] for now in found.values()}
    return {was: found.get(was) or (None if now and now[0] in taken else now) for was, now in heirs.items()}


def _stretches(
    sound: Mapping[Place, Place], old: SourceText, new: SourceText, damaged: Sequence[Extent]
) -> list[tuple[range, range]]:
    """The lines of both texts from the last sound declaration before each damage to the first after it."""
    ends = sorted([(0, 0), *((now[1][1], was[1][1]) for was, now in sound.items())])
    starts = sorted([*((now[1][0], was[1][0]) for was, now in sound.items()), (len(new.data), len(old.data))])
    found = []
    for start, end in damaged:
        first, last = ends[bisect_left(ends, (start + 1, 0)) - 1], starts[bisect_left(starts, (end, 0))]
        before = range(old.line_of(first[1]), old.line_of(last[1]) + 1)
        found.append((before, range(new.line_of(first[0]), new.line_of(last[0]) + 1)))
    return list(dict.fromkeys(found))


def _by_lines(
    was: Place, old: SourceText, new: SourceText, lines: Mapping[int, int], before: range, after: range
) -> Place | None:
    def moved(offset: int) -> int | None:
        """Of a byte that is no white space, which is all that paired lines may differ in."""
        line = old.line_of(offset)
        if line not in lines:
            return None
        rank = len(b"".join(old.data[old.line_starts[line] : offset].split()))
        return next(islice(_visible(new, lines[line]), rank, None), None)

    (name_start, name_end), (whole_start, whole_end) = was
    first, last = moved(name_start), moved(max(name_end - 1, name_start))
    if first is None or last is None:
        return None
    name = first, last + (name_end > name_start)
    start, end = moved(whole_start), moved(whole_end - 1)
    if end is None:  # a brace is like any other, so this one is taken to be as far from what follows
        line = min(max(after.stop - before.stop + old.line_of(whole_end), after.start), after.stop - 1)
        end = max(_visible(new, line), default=new.line_starts[line] - 1)
    return name, (first if start is None else min(start, first), max(end + 1, name[1]))


def _visible(text: SourceText, line: int) -> Iterator[int]:
    start = text.line_starts[line]
    end = text.line_starts[line + 1] if line + 1 < len(text.line_starts) else len(text.data)
    return (at for at in range(start, end) if not text.data[at : at + 1].isspace())
