"""Follows lines from the text that ran to the text in the editor. One that cannot be told apart is lost."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from difflib import SequenceMatcher

from hotlens.source.edits import unchanged_ends
from hotlens.source.memos import kept_with_first
from hotlens.source.outline import CodePlace, Span
from hotlens.source.text import SourceText

_MOST_COMPARISONS = 4_000_000
_NO_CODE = re.compile(rb"(?://.*|/\*(?:(?!\*/).)*(?:\*/)?)?")
_NO_PYTHON = re.compile(rb"(?:#.*)?")
_SPACES = b" \t\r\v\f"
_MOST_STRAY_LINES = 0.2  # V8 may give a function a line of a script that it inlined from


def line_follower(
    old: SourceText, new: SourceText, spans: tuple[Span, Span] | None
) -> Callable[[int], int | None]:
    """`spans` are those of the lines' declaration in both texts, so that they follow a moved one too."""
    if old is new or old.data == new.data:
        return lambda line: line if 0 <= line < len(new.line_starts) else None
    before, after = (
        (range(each.start.line, each.end.line + 1) for each in spans) if spans else (range(0),) * 2
    )
    is_untouched = old.lines(before) == new.lines(after)

    def follow(line: int) -> int | None:
        if line not in before:
            return paired_lines(old, new, range(len(old.line_starts)), range(len(new.line_starts))).get(line)
        return (
            line + after.start - before.start
            if is_untouched
            else paired_lines(old, new, before, after).get(line)
        )

    return follow


def on_code(lines: Mapping[CodePlace, int], text: SourceText, is_python: bool) -> dict[CodePlace, int]:
    """Drops functions with cost on comments or empty lines: they were edited before they were first seen."""
    code, no_code = _code(text, range(len(text.line_starts))), _NO_PYTHON if is_python else _NO_CODE
    is_stray = {(place.function, line): bool(no_code.fullmatch(code[line])) for place, line in lines.items()}
    count = Counter(function for function, _ in is_stray)
    strays = Counter(function for (function, _), stray in is_stray.items() if stray)
    return {
        place: line
        for place, line in lines.items()
        if not is_stray[place.function, line]
        and strays[place.function] <= _MOST_STRAY_LINES * count[place.function]
    }


def paired_lines(old: SourceText, new: SourceText, before: range, after: range) -> Mapping[int, int]:
    """Those that are the same but for white space."""
    return _paired(new, old, before, after)


@kept_with_first
def _paired(new: SourceText, old: SourceText, before: range, after: range) -> dict[int, int]:
    ours, theirs = _code(old, before), _code(new, after)
    head, tail = unchanged_ends(ours, theirs)
    blocks = [(0, 0, head), (len(ours) - tail, len(theirs) - tail, tail)]
    changed = ours[head : len(ours) - tail], theirs[head : len(theirs) - tail]
    if len(changed[0]) * len(changed[1]) <= _MOST_COMPARISONS:
        found = SequenceMatcher(None, *changed, autojunk=False).get_matching_blocks()
        blocks += [(head + first, head + second, size) for first, second, size in found]
    # If a line was copied, or one of its twins removed, either could be the one that ran.
    was, now = Counter(ours), Counter(theirs)
    return {
        before.start + first + step: after.start + second + step
        for first, second, size in blocks
        for step in range(size)
        if was[ours[first + step]] == now[ours[first + step]]
    }


def _code(text: SourceText, lines: range) -> list[bytes]:
    return text.lines(lines).translate(None, _SPACES).split(b"\n")[: len(lines)]
