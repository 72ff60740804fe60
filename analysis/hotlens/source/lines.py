"""Follows lines from the text that ran to the text in the editor. One that cannot be told apart is lost."""

from collections import Counter
from difflib import SequenceMatcher
from functools import lru_cache

from hotlens.source.outline import Span
from hotlens.source.shift import shared_start
from hotlens.source.text import SourceText

_MOST_COMPARISONS = 4_000_000


def follow_line(line: int, old: SourceText, new: SourceText, spans: tuple[Span, Span] | None) -> int | None:
    """`spans` are those of the line's declaration in both texts, so that it follows a moved one too."""
    if old is new or old.data == new.data:
        return line if 0 <= line < len(new.line_starts) else None
    if spans and spans[0].start.line <= line <= spans[0].end.line:
        before, after = (range(span.start.line, span.end.line + 1) for span in spans)
    else:
        before, after = range(len(old.line_starts)), range(len(new.line_starts))
    return _paired(old, new, before, after).get(line)


@lru_cache(maxsize=64)
def _paired(old: SourceText, new: SourceText, before: range, after: range) -> dict[int, int]:
    ours, theirs = _code(old)[before.start : before.stop], _code(new)[after.start : after.stop]
    head = shared_start(ours, theirs)
    tail = shared_start(ours[head:][::-1], theirs[head:][::-1])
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


@lru_cache(maxsize=8)
def _code(text: SourceText) -> list[bytes]:
    return [b"".join(line.split()) for line in text.data.split(b"\n")]
