"""Where in a compiled function's source a builtin may have been called. `a < b` may call StringLessThan."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from hotlens.formats.v8log.code import Code, Script
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.positions import OWN_FUNCTION, innermost
from hotlens.formats.v8log.script_text import as_text, script_units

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
_SURROGATES = 0xD800 >> 11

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
        self._tokens_of_script = functools.cache(_ScriptTokens)
        self._ranges_by_token = functools.cache(self._index)

    def ranges(self, code: Code, tokens: frozenset[str]) -> list[Range]:
        """The parts of the code, inlined functions included, that were compiled from one of the tokens."""
        if not tokens:
            return []
        by_token = self._ranges_by_token(code)
        return sorted({each for token in tokens for each in by_token.get(token, ())})

    def tokens_at(self, code: Code, offset: int) -> tuple[str, ...]:
        return self._tokens(code, [offset])[0]

    def _index(self, code: Code) -> dict[str, list[Range]]:
        starts = sorted(set(map(int, _ENTRY.findall(code.positions))))
        by_token = defaultdict(list)
        for extent, tokens in zip(pairwise([*starts, code.size]), self._tokens(code, starts), strict=True):
            for token in tokens:
                by_token[token].append(extent)
        return by_token

    def _tokens(self, code: Code, offsets: list[int]) -> list[tuple[str, ...]]:
        scripts, of_function = self._isolates[code.isolate].scripts, {}
        functions, positions = innermost(code.positions, offsets)
        for inlined in set(functions):
            owner = code if inlined == OWN_FUNCTION else next(iter(code.inlined[inlined : inlined + 1]), None)
            script = scripts.get(owner.script_id) if owner and owner.script_id is not None else None
            of_function[inlined] = self._tokens_of_script(script)
        return [of_function[inlined][at] for inlined, at in zip(functions, positions, strict=True)]


class _ScriptTokens(dict[int, tuple[str, ...]]):
    """What stands at each position of a script."""

    def __init__(self, script: Script | None) -> None:
        units = script_units((script and script.text) or b"")
        # Without surrogate pairs, each unit is one character.
        units[(units >> 11) == _SURROGATES] = ord("\N{REPLACEMENT CHARACTER}")
        self._text = as_text(units)

    def __missing__(self, position: int) -> tuple[str, ...]:
        """V8 puts a property at its dot or at its name."""
        found: tuple[str, ...] = ()
        if position >= 0 and (token := _TOKEN.match(self._text, position, position + _LONGEST_TOKEN)):
            dot, word = token.groups()
            is_property = dot or (word and self._text[position - 1 : position] == ".")
            found = (word.lower(), _PROPERTY) if is_property else (token[0].lower(),)
        self[position] = found
        return found
