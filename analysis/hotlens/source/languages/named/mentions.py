"""Which of many files can declare a function, told without parsing them."""

import re
from collections.abc import Collection, Container, Sequence
from functools import lru_cache

from hotlens.checkpoints import with_checkpoints
from hotlens.source.languages.named.c_macros import BRACKETS
from hotlens.source.listing import Stamp
from hotlens.source.word_index import Sieve, WordIndex, read_bytes

_LARGEST_SOURCE = 8 * 2**20
# In none of these languages does a declared name follow one of these on its line.
_BEFORE_CALLS = (rb"[=(,.!+|?-]", rb"[=(,!+|?-] ", rb"->", rb"\breturn ")


class Mentions:
    def __init__(self, words: Collection[str]) -> None:
        """`words` are all that will be asked for."""
        self._index = WordIndex(Sieve(words).pick, _LARGEST_SOURCE)
        self._verdicts: dict[tuple[str, Sequence[str]], tuple[Stamp, bool]] = {}

    def update(self, paths: Sequence[str]) -> None:
        self._index.update(paths)

    def files_declaring(self, words: tuple[str, ...], unchecked: Container[str]) -> list[str]:
        """Those that hold all the words, and not only in calls. A file in `unchecked` need only have held
        them once."""
        holding = [set(self._index.files_with(word)) for word in words]
        found = with_checkpoints(set.intersection(*holding) if holding else ())
        return [path for path in found if path in unchecked or self._may_declare(path, words)]

    def _may_declare(self, path: str, words: tuple[str, ...]) -> bool:
        stamp, known = self._index.stamps[path], self._verdicts.get((path, words))
        if stamp is None:
            return False
        if known is None or known[0] != stamp:
            text = read_bytes(path, stamp[0])
            known = stamp, all(_outside_calls(word).search(text) for word in words if word.isascii())
            self._verdicts[path, words] = known
        return known[1]


@lru_cache(256)
def _outside_calls(word: str) -> re.Pattern[bytes]:
    """The word comes first, which the regex engine then finds quickly."""
    name = word.encode()
    in_expression = b"|".join(b"(?<=%s%s)" % (before, name) for before in _BEFORE_CALLS)
    as_statement = rb"(?:(?<=\t%s)|(?<=  %s))%s;" % (name, name, BRACKETS)
    return re.compile(rb"%s\b(?<!\w%s)(?!(?:%s)\(|%s)" % (name, name, in_expression, as_statement))
