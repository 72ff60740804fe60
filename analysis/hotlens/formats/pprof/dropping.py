"""A profile's `drop_frames`: an allocator's or a profiler's own frames, whose cost is their caller's."""

import math
import re
import warnings

from hotlens.binary.columns import Flags, Longs, expand_ranges
from hotlens.named_frames.stacks import PackedStacks

_MOST_WAYS = 10**7
_WAYS_OF_REPEAT = {"?": 2, "*": 100, "+": 100, "{": 100}
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?[:a-z]*|[*+?{]\??|.", re.DOTALL)
_PARAMETERS = re.compile(r"(?<=.)(?<!operator)\((?!anonymous namespace\)).*")
_LONGEST_NAME = 500


class Dropping:
    def __init__(self, drop: str, keep: str) -> None:
        self._drop, self._keep = _compiled(drop), _compiled(keep)
        self.is_unusable = bool(drop) and (self._drop is None or bool(keep and self._keep is None))

    def drops(self, name: str) -> bool:
        if self._drop is None or self.is_unusable or not name:
            return False
        plain = _PARAMETERS.sub("", name.removeprefix("."))[:_LONGEST_NAME]
        return bool(self._drop.fullmatch(plain)) and not (self._keep and self._keep.fullmatch(plain))


def dropped_places(stacks: PackedStacks, is_dropped: Flags) -> Longs:
    """Each stack's from its first dropped call on. As in pprof, frames above the first that is kept stay."""
    places, start = is_dropped[stacks.frames], stacks.runs.start
    places[expand_ranges(start, stacks.first_of(~places) - start)] = False
    first = stacks.first_of(places)
    return expand_ranges(first, start + stacks.length - first)


def _compiled(pattern: str) -> re.Pattern[str] | None:
    if not pattern or _ways(pattern) > _MOST_WAYS:
        return None
    try:
        # Python warns of what it would read otherwise than pprof, such as [[:alpha:]].
        with warnings.catch_warnings(action="error"):
            return re.compile(pattern)
    except (re.error, Warning, RecursionError, OverflowError):
        return None


def _ways(pattern: str) -> float:
    """Roughly how many ways a match can try. pprof's matcher takes linear time, but Python's does not."""
    outer: list[tuple[float, float]] = []
    earlier, current, last = 0.0, 1.0, 1.0  # of the earlier alternatives, of this one, and of its last part
    for token in _TOKEN.findall(pattern):
        if token[0] == "(":
            outer.append((earlier, current))
            earlier, current, last = 0, 1, 1
        elif token == ")" and outer:
            last = earlier + current
            earlier, current = outer.pop()
            current *= last
        elif token == "|":
            earlier, current, last = earlier + current, 1, 1
        elif token[0] in _WAYS_OF_REPEAT:
            current *= math.inf if last > 1 and token[0] != "?" else _WAYS_OF_REPEAT[token[0]]
        else:
            last = 1
    return earlier + current
