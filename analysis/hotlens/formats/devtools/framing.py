"""Cuts a trace's JSON into its events, so that only a few megabytes of it are in memory at a time.

A trace is `{"metadata": {...}, "traceEvents": [{...}, {...}]}` with its members in any order, or the array
alone, which may lack its closing bracket. An enhanced trace of Edge has that as its `payload`, beside an
array of `scripts`. Only brackets outside strings are followed here, so an event that is damaged in another
way costs no other.
"""

import itertools
import re
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from hotlens import limits
from hotlens.binary.columns import Bytes, Longs, each_row
from hotlens.binary.kernel import kernel
from hotlens.binary.two_cores import read_ahead
from hotlens.ingest.decoding import utf8_chunks
from hotlens.ingest.recording import HEAD_BYTES, ByteSource

_EDGE = b"x-msedge-session-log"
_KEY = re.compile(rb'"(\w+)"\s*:\s*\Z')
_LONGEST_KEY = 100  # with the space around it
_QUOTE, _BACKSLASH = b'"\\'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY = b"{}[]"
_MEMBER = 2  # the depth inside a member of the outer object


class Framing:
    """Its fields are known once `batches` has ended."""

    def __init__(self, source: ByteSource) -> None:
        self._source = source
        self.metadata: list[bytearray] = []
        self.scripts: list[bytearray] = []
        self.members: set[bytes] = set()
        self.is_cut = False

    def batches(self) -> Iterator[list[bytearray]]:
        """The text of each whole event."""
        chunks = utf8_chunks(self._source)
        first = next(chunks, b"")
        if is_bare := first.lstrip().startswith(b"["):
            first = b'{"traceEvents":' + first
        deepest = _MEMBER + 1 + (_EDGE in first[:HEAD_BYTES])
        state, text, events = np.zeros(3, np.int64), bytearray(), list[bytearray]()
        target, wanted = events, 0  # the list for what is being read, and the depth inside that; or 0
        start = -1  # in the text, of the wanted value that is open
        scans = (
            (chunk, _brackets(np.frombuffer(bytearray(chunk), np.uint8), state, deepest))
            for chunk in itertools.chain([first], chunks)
        )
        with closing(read_ahead(scans)) as ahead:
            for chunk, brackets in ahead:
                places = brackets[:, 0] + len(text)
                text += chunk
                for at, depth in each_row(places, brackets[:, 1]):
                    if depth > 0 and not wanted:
                        target, wanted = self._use_of(text, at, depth, events)
                    if depth == wanted:
                        start = at
                    elif depth == -wanted:
                        target.append(text[start : at + 1])
                        start = -1
                    if -wanted < depth < 0 or depth == -_MEMBER:
                        wanted = 0
                yield events
                events.clear()
                del text[: -_LONGEST_KEY if start < 0 else start]
                start = min(start, 0)
                limits.check_document(len(text))
        self.is_cut = self._source.cut_short or bool(state[0] > (_MEMBER if is_bare else 0))

    def _use_of(
        self, text: bytearray, at: int, depth: int, events: list[bytearray]
    ) -> tuple[list[bytearray], int]:
        """For the value that opens here, the list for it or its elements, and the depth inside those."""
        found = _KEY.search(text, max(at - _LONGEST_KEY, 0), at)
        key, is_array = bytes(found[1]) if found else b"", text[at] == _OPEN_ARRAY
        if is_array and key in (b"traceEvents", b"payload"):
            return events, depth + 1
        if depth != _MEMBER:
            return events, 0
        self.members.add(key)
        if key == b"metadata":
            return self.metadata, depth
        return self.scripts, depth + 1 if is_array and key == b"scripts" else 0


@kernel
def _brackets(text: Bytes, state: Longs, deepest: int) -> Longs:
    """Of each bracket down to some depth the place, and the depth inside it: negative if it closes.

    `state` has the depth, whether a string is open and whether a backslash came last, for the next text.
    """
    depth, in_string, is_escaped = state[0], state[1] != 0, state[2] != 0
    found, count = np.empty((len(text), 2), np.int64), 0
    for at in range(len(text)):
        byte, inside = text[at], 0
        if is_escaped:
            is_escaped = False
        elif byte == _QUOTE:
            in_string = not in_string
        elif in_string:
            is_escaped = byte == _BACKSLASH
        elif byte in (_OPEN_OBJECT, _OPEN_ARRAY):
            depth += 1
            inside = depth
        elif byte in (_CLOSE_OBJECT, _CLOSE_ARRAY) and depth > 0:
            inside = -depth
            depth -= 1
        if _MEMBER <= abs(inside) <= deepest:
            found[count, 0], found[count, 1] = at, inside
            count += 1
    state[0], state[1], state[2] = depth, in_string, is_escaped
    return found[:count]
