"""Follows lines from the text that ran to the text in the editor. One that cannot be told apart is lost."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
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


def followed_lines(
    lines: Iterable[tuple[CodePlace, int]], old: SourceText, new: SourceText, spans: tuple[Span, Span] | None
) -> dict[CodePlace, int]:
    """`spans` are those of the lines' declaration in both texts, so that they follow a moved one too."""
    if old is new or old.data == new.data:
        return {place: line for place, line in lines if 0 <= line < len(new.line_starts)}
    before = after = range(0)
    if spans:
        was, now = spans
        before, after = range(was.start.line, was.end.line + 1), range(now.start.line, now.end.line + 1)
    is_untouched, found = old.lines(before) == new.lines(after), {}
    for place, line in lines:
        if line not in before:
            pairs = paired_lines(old, new, range(len(old.line_starts)), range(len(new.line_starts)))
        elif is_untouched:
            found[place] = line + after.start - before.start
            continue
        else:
            pairs = paired_lines(old, new, before, after)
        if line in pairs:
            found[place] = pairs[line]
    return found


def on_code(lines: Mapping[CodePlace, int], text: SourceText, is_python: bool) -> dict[CodePlace, int]:
    """Drops functions with cost on comments or empty lines: they were edited before they were first seen."""
    code, no_code = _code(text, range(len(text.line_starts))), _NO_PYTHON if is_python else _NO_CODE
    if not any(map(no_code.fullmatch, map(code.__getitem__, lines.values()))):
        return dict(lines)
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
