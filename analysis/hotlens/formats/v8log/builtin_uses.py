"""Where in a compiled function's source a builtin may have been called. `a < b` may call StringLessThan."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hotlens.formats.v8log.code import Code, Script
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.positions import OWN_FUNCTION, look_up
from hotlens.formats.v8log.spelling import script_units

_PROPERTY = "."
_OPERATORS = {
    "Keyed(Load|Has)IC|^GetProperty": ("[", "in"),
    "KeyedStoreIC|^SetProperty": ("=",),
    "^Load(Super)?IC": (_PROPERTY,),
    "^StoreIC": ("=",),
    "LessThan|GreaterThan|StringCompare": ("<", ">", "<=", ">="),
    "Equal": ("==", "===", "!=", "!==", "switch", "case"),
    "StringAdd|^Add|ToString": ("+", "+=", "`"),
    "FindOrderedHash|WeakMapLookup": ("get", "has"),
    "GrowFast": ("push", "="),
    "InstanceOf|HasInstance": ("instanceof",),
    "^DeleteProperty": ("delete",),
    "^Modulus": ("%",),
    "^Exponentiate": ("**",),
    "^CloneObject|^CreateShallowObject|^CopyDataProperties": ("{", "..."),
    "^ForIn": ("for", "in"),
}
_TOKEN = re.compile(r"(\??\.(?!\.)\s*)?([\w$#]+)|[=!<>]=*|\+=?|\*\*|\.\.\.|\S")
_ENTRY = re.compile(rb"C(\d{1,9})O")
_LONGEST_TOKEN = 80

Range = tuple[int, int]  # of offsets in a piece of code


@functools.lru_cache(4096)
def tokens_of(builtin: bytes) -> frozenset[str]:
    """Its operators, and each run of the words in its name: ArrayIndexOfSmi may be called as indexOf."""
    name = builtin.decode("latin-1")[:_LONGEST_TOKEN]
    found = next((tokens for pattern, tokens in _OPERATORS.items() if re.search(pattern, name)), None)
    if found:
        return frozenset(found)
    words = re.findall("[A-Z][a-z0-9]*", name)
    starts = range(len(words) > 1, len(words))  # the first word is the receiver's type
    return frozenset("".join(words[a:b]).lower() for a in starts for b in range(a + 1, len(words) + 1))


class BuiltinUses:
    def __init__(self, isolates: Sequence[Isolate]) -> None:
        self._isolates = isolates
        self._units = functools.cache(_units)
        self._ranges_by_token = functools.cache(self._index)

    def ranges(self, code: Code, tokens: frozenset[str]) -> list[Range]:
        """The parts of the code, inlined functions included, that were compiled from one of the tokens."""
        by_token = self._ranges_by_token(code) if tokens else {}
        return sorted({each for token in tokens & by_token.keys() for each in by_token[token]})

    def tokens_at(self, code: Code, offset: int) -> list[str]:
        return self._tokens(code, [offset])[0]

    def _index(self, code: Code) -> dict[str, list[Range]]:
        starts = sorted({int(each) for each in _ENTRY.findall(code.positions)})
        by_token = defaultdict(list)
        for start, end, tokens in zip(
            starts, [*starts[1:], code.size], self._tokens(code, starts), strict=False
        ):
            for token in tokens:
                by_token[token].append((start, end))
        return by_token

    def _tokens(self, code: Code, offsets: list[int]) -> list[list[str]]:
        rows = look_up([code.positions], np.zeros(len(offsets), np.int64), np.array(offsets, np.int64))
        innermost = {row: place for row, *place in zip(*(each.tolist() for each in rows), strict=True)}
        scripts, found = self._isolates[code.isolate].scripts, []
        for inlined, position in innermost.values():
            owner = code if inlined == OWN_FUNCTION else next(iter(code.inlined[inlined : inlined + 1]), None)
            script = scripts.get(owner.script_id) if owner and owner.script_id is not None else None
            found.append(_tokens_in(self._units(script), position) if script and position >= 0 else [])
        return found


def _units(script: Script) -> bytes:
    return script_units(script.text or b"")


def _tokens_in(units: bytes, position: int) -> list[str]:
    """V8 puts a property at its dot or at its name."""
    token = _TOKEN.match(units[2 * position : 2 * (position + _LONGEST_TOKEN)].decode("utf-16-le", "replace"))
    if token is None:
        return []
    is_property = token[1] or (token[2] and units[2 * position - 2 : 2 * position] == b".\0")
    return [(token[2] or token[0]).lower(), *[_PROPERTY] * bool(is_property)]
