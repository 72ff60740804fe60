"""Finds the few files that may hold a word among very many, in one quick pass that parses none.

A word is a run of ASCII letters, digits and underscores, known by a hash, and a file keeps the words that it
once had. So an answer may list too many files, but never too few.
"""

import math
import os
import re
from collections.abc import Callable, Collection, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Longs
from hotlens.checkpoints import checkpoint
from hotlens.ingest.decoding import decode
from hotlens.source.listing import Stamp, stamp_of

Hashes = NDArray[np.uint64]

_WORD = re.compile(r"\w+", re.ASCII)
_PADDING = b"\n" * 8
_KEPT_BITS = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_SHAPES, _SLOT_BITS = 2**13, 18
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_BATCH_BYTES = 2**18  # its arrays fit the processor's cache
_FILES_BETWEEN_CHECKPOINTS = 256


class Words:
    """Those of several texts, which are joined so that numpy does the work."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        self.texts, self.data = texts, b"\n".join((b"", *texts, _PADDING))
        self.text_starts = np.cumsum([1, *(len(text) + 1 for text in texts[:-1])])
        self._letters = letters = np.frombuffer(self.data, np.uint8)
        # Subtracting wraps round, so one comparison tests a range. A table would take four times as long.
        is_of_word = ((letters | 32) - ord("a") < 26) | (letters - ord("0") < 10) | (letters == ord("_"))
        is_edge = np.zeros(len(letters), np.bool_)
        np.not_equal(is_of_word[1:], is_of_word[:-1], out=is_edge[1:])
        edges = np.flatnonzero(is_edge)
        self.starts, self.ends = edges[0::2], edges[1::2]
        self._eights = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=(1,))

    def shapes(self) -> Longs:
        """The first letter and the length of each. They rule most words out, and cost less than a hash."""
        found: Longs = (self.ends - self.starts) << 7
        found += self._letters.take(self.starts)
        found &= _SHAPES - 1
        return found

    def hashes(self, chosen: Longs | slice = slice(None)) -> Hashes:
        """Of the length, the first eight letters and the last eight."""
        starts, ends = self.starts[chosen], self.ends[chosen]
        lengths = ends - starts
        kept = _KEPT_BITS.take(lengths, mode="clip")
        first, last = self._eights[starts] & kept, self._eights[np.maximum(starts, ends - 8)] & kept
        found: Hashes = (first * _MIXERS[1] + last + lengths.astype(np.uint64)) * _MIXERS[0]
        return found


def _first_words(names: Collection[str]) -> Words:
    return Words([word[0].encode() for word in map(_WORD.search, names) if word])


def hashes_of(names: Collection[str]) -> Hashes:
    """Of the first word in each name that has one."""
    return _first_words(names).hashes()


class Sieve:
    """Finds these names among words, and rarely another."""

    def __init__(self, names: Collection[str]) -> None:
        wanted = _first_words(names)
        self._shapes, self._slots = np.zeros(_SHAPES, np.bool_), np.zeros(2**_SLOT_BITS, np.bool_)
        self._shapes[wanted.shapes()] = self._slots[_slots_of(wanted.hashes())] = True

    def among(self, words: Words) -> tuple[Hashes, Longs]:
        """Their hashes and indexes."""
        likely = np.flatnonzero(self._shapes.take(words.shapes()))
        hashes = words.hashes(likely)
        is_wanted = self._slots.take(_slots_of(hashes))
        return hashes[is_wanted], likely[is_wanted]

    def pick(self, words: Words) -> tuple[Hashes, Longs]:
        hashes, found = self.among(words)
        return hashes, words.starts[found]


def _slots_of(hashes: Hashes) -> Longs:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


Pick = Callable[[Words], tuple[Hashes, Longs]]
"""What to keep of some texts: hashes, each with an offset into the text that it is kept for."""


def read_bytes(path: str, size: int) -> bytes:
    """In an encoding that spells ASCII as ASCII, and empty if unreadable. `open` takes twice as long."""
    try:
        descriptor = os.open(path, _READING)
        try:
            content = os.read(descriptor, size)
            while len(content) < size and (more := os.read(descriptor, size - len(content))):
                content += more
        finally:
            os.close(descriptor)
    except OSError:
        return b""
    return decode(content).encode("utf-8", "replace") if 0 in content else content


class WordIndex:
    def __init__(self, pick: Pick, largest_file: float = math.inf) -> None:
        self._pick, self._largest_file = pick, largest_file
        self.stamps: dict[str, Stamp | None] = {}  # of the text that was read last
        self.read: list[str] = []  # each file whenever it was read
        self._paths: Sequence[str] = ()
        self._order: dict[str, int] = {}
        self._hashes, self._rows = np.zeros(0, np.uint64), np.zeros(0, np.int64)  # rows of `read`, by hash
        self._unsorted: list[tuple[Hashes, Longs]] = []

    def update(self, paths: Sequence[str]) -> None:
        """Reads those that are new or have changed."""
        for start in range(0, len(paths), _FILES_BETWEEN_CHECKPOINTS):
            checkpoint()
            self._read_changed(paths[start : start + _FILES_BETWEEN_CHECKPOINTS])
        if paths != self._paths:
            self._paths, self._order = paths, dict(zip(paths, range(len(paths)), strict=True))
        if self._unsorted:
            hashes, rows = map(np.concatenate, zip((self._hashes, self._rows), *self._unsorted, strict=True))
            order = np.argsort(hashes, kind="stable")
            self._hashes, self._rows, self._unsorted = hashes[order], rows[order], []

    def files_with(self, *names: str) -> list[str]:
        """Those for which any of these was picked, in the order of the last update."""
        hashes = hashes_of(names)
        if len(hashes) < len(names):
            return list(self._order)
        spans = zip(
            self._hashes.searchsorted(hashes), self._hashes.searchsorted(hashes, "right"), strict=True
        )
        rows = chain.from_iterable(self._rows[start:end].tolist() for start, end in spans)
        return sorted(self._order.keys() & {self.read[row] for row in rows}, key=self._order.__getitem__)

    def _read_changed(self, paths: Sequence[str]) -> None:
        texts, size = [], 0
        for path in paths:
            stamp = stamp_of(path)
            if stamp == self.stamps.get(path):
                continue
            text = read_bytes(path, stamp[0]) if stamp and stamp[0] <= self._largest_file else b""
            self.stamps[path] = stamp
            self.read.append(path)
            texts.append(text)
            if (size := size + len(text)) >= _BATCH_BYTES:
                self._add(texts)
                texts, size = [], 0
        if texts:
            self._add(texts)

    def _add(self, texts: Sequence[bytes]) -> None:
        """They are those of the files that were read last."""
        words = Words(texts)
        hashes, offsets = self._pick(words)
        rows = words.text_starts.searchsorted(offsets, "right") + (len(self.read) - len(texts) - 1)
        _, firsts = np.unique(hashes + rows.astype(np.uint64), return_index=True)
        self._unsorted.append((hashes[firsts], rows[firsts]))
