"""Tells whether a profile's lines are those of declarations or of the statements that ran.

speedscope and pprof have a field for a function's line, and profilers fill it with either.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from hotlens.named_frames.call import Call

_NAMELESS = re.compile(r"^$|anonymous|lambda|closure|<genexpr>|comp>$|\bblock\b|^(init|_)$")
_WITHOUT_NAMESAKES = (".c", ".go")
_LEAST_SHARE = 0.25


def are_running_lines(calls: Iterable[Call]) -> bool:
    """Namesakes are seldom declared on neighbouring lines, but a function's statements usually are."""
    lines: dict[tuple[str, str], set[int]] = defaultdict(set)
    for call in calls:
        if call.file and call.line:
            lines[call.name, call.file].add(call.line)
    signs = [
        file.endswith(_WITHOUT_NAMESAKES) or any(line + 1 in found for line in found)
        for (name, file), found in lines.items()
        if len(found) > 1 and not _NAMELESS.search(name)
    ]
    return any(signs) and sum(signs) >= _LEAST_SHARE * len(signs)
