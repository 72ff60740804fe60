"""Places a function that has no token at all in its map, by what its code looks like.

When webpack's minifier moves an expression, it maps only that expression's start. A callback in it, or a
function that was inlined there, is then one of the few that the original code at that place mentions. A
minifier renames variables, but keeps keywords, operators, properties and literals, mostly in their order.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property, lru_cache
from heapq import nlargest
from typing import NamedTuple

from hotlens.source.grouping import grouped_by
from hotlens.source.languages.javascript.calls import direct_calls
from hotlens.source.languages.javascript.mapping import LONGEST_MANGLED_NAME
from hotlens.source.languages.javascript.outline import CLASS, Declaration, Outline
from hotlens.source.trees import text_of
from hotlens.symbols.source_map import Original

Written = tuple[Original, Declaration]

_EXPORTED = re.compile(r"export\s+(?:default\s+)?(?:async\s+)?(?:function\s*\*?|const|let|var)\s*([\w$]+)")
_NAME = re.compile(rb"(?<![\w$.])[\w$]+")
_DROPPED = frozenset(
    {"{", "}", ";", ",", "const", "let", "var", "comment", "type_annotation", "type_arguments"}
)
_WORDS = ("property_identifier", "shorthand_property_identifier", "string_fragment", "regex_pattern")
_GLOBAL = re.compile(
    r"Math|JSON|Object|Array|Number|String|BigInt|Symbol|RegExp|Date|Promise"
    r"|Map|Set|Error|Buffer|parseInt|parseFloat"
)
_DEEPEST_INLINING = 3
_MOST_TOKENS = 2000
_TELLING_TOKENS, _MOST_COMPARED = 300, 8
_LEAST_KEPT, _LEAST_LIKENESS, _LEAST_LEAD = 0.6, 0.6, 0.05
_SHORTEST_RUN = 3  # of tokens that are taken to be the same code


class _Shape(NamedTuple):
    tokens: list[str]
    offsets: list[int]
    words: set[str]  # the tokens that someone chose, and that no minifier changes
    counts: Counter[str]


class Lookalikes:
    def __init__(
        self, originals: Sequence[Original], outline_of: Callable[[Original], Outline | None]
    ) -> None:
        self._originals, self._outline_of = originals, outline_of
        self._candidates = cache(
            lambda holder, is_called: list(
                dict.fromkeys(self._mentioned(holder, is_called, _DEEPEST_INLINING))
            )
        )

    def find(self, generated: Declaration, holder: Written) -> Written | None:
        """`holder` is the original of the code around the generated function."""
        ours, ranked = _shape(generated), []
        mentioned = self._candidates(holder, generated.is_called_at_once)
        if len(generated.name) > LONGEST_MANGLED_NAME:
            mentioned = [each for each in mentioned if each[1].name == generated.name]
        for candidate in nlargest(
            _MOST_COMPARED, mentioned, key=lambda each: _overlap(ours, _shape(each[1]))
        ):
            theirs = _shape(candidate[1])
            if theirs.tokens and len(theirs.words & ours.words) >= _LEAST_KEPT * len(theirs.words):
                starts = ours.tokens[:_TELLING_TOKENS], theirs.tokens[:_TELLING_TOKENS]
                same = sum(size for _, _, size in _runs(*starts))
                likeness = 2 * same / sum(map(len, starts))
                if same >= _LEAST_KEPT * len(starts[1]) and likeness >= _LEAST_LIKENESS:
                    ranked.append((likeness, candidate))
        ranked.sort(key=lambda each: -each[0])
        is_clear = len(ranked) == 1 or (len(ranked) > 1 and ranked[0][0] - ranked[1][0] >= _LEAST_LEAD)
        return ranked[0][1] if is_clear else None

    def _mentioned(self, holder: Written, is_called: bool, depth: int) -> Iterator[Written]:
        """The functions that it calls, or else those that it passes on, and the same for its callees."""
        original, declaration = holder
        outline = self._outline_of(original)
        assert outline
        calls = direct_calls(outline, declaration)
        inner = outline.top if declaration is outline.top_level else declaration.children
        yield from (
            (original, each) for each in inner if each.kind != CLASS and each.is_called_at_once == is_called
        )
        for name in dict.fromkeys(_NAME.findall(declaration.code)):
            for found in self._declared_as(name.decode(), original, outline):
                if (found[1].name in calls) == is_called:
                    yield found
                if found[1].name in calls and depth and found[1] is not declaration:
                    yield from self._mentioned(found, is_called, depth - 1)

    def _declared_as(self, name: str, original: Original, outline: Outline) -> list[Written]:
        if here := outline.by_name.get(name):
            return [(original, each) for each in here if each.kind != CLASS]
        outlines = ((each, self._outline_of(each)) for each in self._exporters.get(name, ()))
        return [
            (each, found) for each, other in outlines if other for found in other.top if found.name == name
        ]

    @cached_property
    def _exporters(self) -> dict[str, list[Original]]:
        found = defaultdict(list)
        for original in self._originals:
            for name in _EXPORTED.findall(original.content or ""):
                found[name].append(original)
        return found


def aligned_offsets(generated: Declaration, offset: int, written: Declaration) -> list[int]:
    """Where the token at this offset is in the original; else where its nearest known neighbours are."""
    pairs, ours, theirs = _pairs(generated, written), _shape(generated), _shape(written)
    at = bisect_right(ours.offsets, offset) - 1
    before, after = (
        max((each for each in pairs if each <= at), default=None),
        min((each for each in pairs if each >= at), default=None),
    )
    return (
        [] if before is None or after is None else [theirs.offsets[pairs[each]] for each in (before, after)]
    )


def word_offsets(generated: Declaration, offset: int, written: Declaration) -> list[int]:
    """The same only for a word that begins at this offset, and that both have just once."""
    ours, theirs = _shape(generated), _shape(written)
    pairs = _sole_words(generated, written).items()
    return [theirs.offsets[there] for here, there in pairs if ours.offsets[here] == offset]


@lru_cache(maxsize=64)
def _pairs(generated: Declaration, written: Declaration) -> dict[int, int]:
    """The tokens of one that are the other's."""
    runs = [run for run in _runs(_shape(generated).tokens, _shape(written).tokens) if run[2] >= _SHORTEST_RUN]
    in_runs = {ours + step: theirs + step for ours, theirs, size in runs for step in range(size)}
    return in_runs | _sole_words(generated, written)


@lru_cache(maxsize=64)
def _sole_words(generated: Declaration, written: Declaration) -> dict[int, int]:
    shapes = _shape(generated), _shape(written)
    if any(len(each.tokens) > _MOST_TOKENS for each in shapes):
        return {}
    here, there = (grouped_by(range(len(each.tokens)), each.tokens.__getitem__) for each in shapes)
    once = (word for word in shapes[0].words & shapes[1].words if len(here[word]) == len(there[word]) == 1)
    return {here[word][0]: there[word][0] for word in once}


def _runs(ours: list[str], theirs: list[str]) -> Sequence[tuple[int, int, int]]:
    return SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()


def _overlap(ours: _Shape, theirs: _Shape) -> float:
    """A quick bound on their likeness, which takes no heed of order."""
    return (ours.counts & theirs.counts).total() / (len(ours.tokens) + len(theirs.tokens) + 1)


@lru_cache(maxsize=4096)
def _shape(declaration: Declaration) -> _Shape:
    """Of its body, or of the start of a long one."""
    shape, pending = _Shape([], [], set(), Counter()), [declaration.body_node]
    while pending and len(shape.tokens) <= _MOST_TOKENS:
        node = pending.pop()
        if node.type in _DROPPED:
            continue
        if node.child_count:
            pending += reversed(node.children)
            continue
        is_word = node.type in _WORDS or (node.type == "identifier" and _GLOBAL.fullmatch(text_of(node)))
        shape.tokens.append(text_of(node) if is_word else node.type.replace("'", '"'))
        shape.offsets.append(node.start_byte)
        if is_word:
            shape.words.add(shape.tokens[-1])
    shape.counts.update(shape.tokens)
    return shape
