"""Parses an edited text piece by piece, so that a key costs only the piece that it falls in.

    class Cart {                       the frame:   class Cart {        a piece:   class Cart {
        int Total() { ... }                         int _;                             int Total() { ... }
        int Count() { ... }                         }                              }
    }

A *piece* is a member or a statement, parsed alone in a copy of the headers around it. The *frame* is the
rest, with a stand-in for each *run* of pieces. If all of them parse, and each stand-in is a member or a
statement of its own, they declare just what the whole text does. If a piece does not, the error stays in it.

Pieces that the saved file has too are *lent* by its outline, so the first key is no dearer than the others.

What is kept between texts is found by its bytes, so the result depends on the text alone. That is not so
with tree-sitter's incremental parse, whose recovery from errors depends on the earlier tree.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import pairwise, repeat
from operator import is_
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from tree_sitter import Node

from hotlens.binary.columns import Longs
from hotlens.checkpoints import without_checkpoints
from hotlens.source.cutting import Layout, runs_in, without_open_comments
from hotlens.source.memos import Cyclic, kept_with_first, release
from hotlens.source.salvage import salvage
from hotlens.source.text import SourceText
from hotlens.source.trees import NAME_START, Declared, Extent, offsets_of


class Outlined(Cyclic, Protocol):
    text: SourceText

    @property
    def root(self) -> Node: ...


_Outline = TypeVar("_Outline", bound=Outlined)

Context = tuple[bytes, bytes]
"""The text to put before and after a piece, so that it parses as it does in its place."""
_Key = tuple[Context, bytes, int]  # with a piece's code, and its rank among those that read the same


@dataclass(frozen=True)
class Grammar(Generic[_Outline]):
    layout: Layout
    outline: Callable[[SourceText], _Outline]
    stand_in: bytes
    context: Callable[[Node], Context | None]  # of a stand-in; None if no piece can stand there
    code: Callable[[bytes], bytes] = bytes  # what is parsed of a text, at the same offsets


@dataclass(eq=False)
class Piece(Generic[_Outline]):
    outline: _Outline
    own: Extent  # in the outline's text
    is_broken: bool = False
    is_lent: bool = False  # the outline is that of the saved file, which has these very lines


class Run(NamedTuple):
    bounds: list[int]  # of its pieces, in the text
    stand_in: Extent  # in the frame, with its line break
    node: Node  # of the stand-in
    context: Context


class Pieced(Generic[_Outline]):
    """One text, as a frame and pieces."""

    def __init__(
        self, text: SourceText, frame: _Outline, runs: list[tuple[Run, list[Piece[_Outline]]]]
    ) -> None:
        self.text, self.frame, self.runs = text, frame, runs
        self.damaged: list[Extent] = []  # the parts of the text that do not parse
        self._shifts: dict[SourceText, int] = {}
        self._frame_offsets, self._frame_shifts = [0], [0]
        self._lender: SourceText | None = None
        self._lent: dict[int, int] = {}  # the shift of each such piece, by its start in the saved text
        for run, own in self.runs:
            self._frame_offsets.append(run.stand_in[1])
            self._frame_shifts.append(run.bounds[-1] - run.stand_in[1])
            for extent, piece in zip(pairwise(run.bounds), own, strict=True):
                if piece.is_lent:
                    self._lender, self._lent[piece.own[0]] = piece.outline.text, extent[0] - piece.own[0]
                    continue
                self._shifts[piece.outline.text] = extent[0] - piece.own[0]
                if piece.is_broken:
                    self.damaged.append(extent)
        if frame.root.has_error:
            edges = [0, *(run.bounds[end] for run, _ in self.runs for end in (0, -1)), len(text.data)]
            self.damaged = sorted([*self.damaged, *zip(edges[::2], edges[1::2], strict=True)])

    def offsets_of(self, heirs: Sequence[Declared | None], built: Sequence[Declared]) -> Longs:
        """Where declarations of the frame or of pieces are in the whole text.

        The first of them are what has become of `built`, and are looked for again if the text is damaged.
        """
        found = offsets_of(heirs)
        parts = [each.text if each else self.text for each in heirs]
        is_framed, is_lent = (
            np.fromiter(map(is_, parts, repeat(part)), bool, len(parts))
            for part in (self.frame.text, self._lender)
        )
        rows = np.searchsorted(self._frame_offsets, found[is_framed], "right") - 1
        found[is_framed] += np.take(self._frame_shifts, rows)
        if self._lent:
            starts = sorted(self._lent)
            rows = np.searchsorted(starts, found[is_lent, NAME_START], "right") - 1
            found[is_lent] += np.take([self._lent[start] for start in starts], rows)[:, None]
        found += np.fromiter(map(self._shifts.get, parts, repeat(0)), np.int64, len(parts))[:, None]
        np.minimum(found, len(self.text.data), out=found)  # a broken piece may take in its context's brace
        if self.damaged:
            salvage(found[: len(built)], built, self.text, self.damaged)
        return found

    def from_piece(self, piece: Piece[_Outline], offset: int) -> int:
        return offset + (self._lent[piece.own[0]] if piece.is_lent else self._shifts[piece.outline.text])

    def from_frame(self, offset: int) -> int:
        return offset + self._frame_shifts[bisect_right(self._frame_offsets, offset) - 1]


class Piecer(Generic[_Outline]):
    """For the successive texts of one file. It keeps what the last was made of, and releases the rest."""

    def __init__(self, grammar: Grammar[_Outline]) -> None:
        self._grammar = grammar
        self._last: Pieced[_Outline] | None = None
        self._known: dict[_Key, Piece[_Outline]] = {}
        self._used: dict[_Key, Piece[_Outline]] = {}
        self._lent: dict[_Key, Piece[_Outline]] = {}

    @without_checkpoints()
    def of(self, text: SourceText, saved: _Outline | None = None) -> Pieced[_Outline]:
        """`saved` is the outline of the file on disk, if that has been parsed."""
        if self._last is None and saved and not saved.root.has_error:
            self._lent = dict(self._pieces_of(saved))
        if self._last is None or self._last.text.data != text.data:
            # Declarations are told apart by their text, and this one may be the lender's.
            self._last = self._pieced(copy(text))
            release(piece.outline for piece in self._known.values())
            self._known, self._used = self._used, {}
        return self._last

    def parts(self) -> list[object]:
        return [part for piece in self._known.values() for part in (*piece.outline.parts(), piece.outline)]

    def _pieces_of(self, whole: _Outline) -> Iterator[tuple[_Key, Piece[_Outline]]]:
        code = self._grammar.code(whole.text.data)
        _, runs = self._frame(code, runs_in(code, self._grammar.layout))
        for run, keys in zip(runs, _keys_of(code, runs), strict=True):
            block = whole.root.descendant_for_byte_range(run.bounds[0], run.bounds[-1])
            if block is None or run.node.parent is None or block.type != run.node.parent.type:
                continue
            edges = [edge for each in block.children for edge in each.byte_range]
            cuts_through = {at for at in run.bounds if bisect_left(edges, at) % 2 and at not in edges}
            for key, own in zip(keys, pairwise(run.bounds), strict=True):
                if cuts_through.isdisjoint(own):
                    yield key, Piece(whole, own, is_lent=True)

    def _pieced(self, text: SourceText) -> Pieced[_Outline]:
        code = self._grammar.code(text.data)
        found = self._pieced_as(text, code)
        mended = without_open_comments(code, found.damaged)
        return found if mended == code else self._pieced_as(text, mended)

    def _pieced_as(self, text: SourceText, code: bytes) -> Pieced[_Outline]:
        found = self._cut_at(text, code, runs_in(code, self._grammar.layout))
        if not any(piece.is_broken for _, pieces in found.runs for piece in pieces):
            return found
        # A cut through a string or a statement breaks pieces too, and those parse once they are joined.
        sound = [each for run, pieces in found.runs for each in _sound_runs(run.bounds, pieces)]
        if self._frame(code, sound)[0].root.has_error:
            return found
        return self._cut_at(text, code, sound)

    def _cut_at(self, text: SourceText, code: bytes, guessed: list[list[int]]) -> Pieced[_Outline]:
        frame, runs = self._frame(code, guessed)
        if len(runs) < len(guessed):
            guessed = [run.bounds for run in runs]
            frame, runs = self._frame(code, guessed)
        if len(runs) < len(guessed):
            frame, runs = self._frame(code, [])
        keys, lent = _keys_of(code, runs), self._lent
        pieces = [[lent.get(key) or self._piece(key) for key in own] for own in keys]
        return Pieced(text, frame, list(zip(runs, pieces, strict=True)))

    def _frame(self, code: bytes, guessed: Sequence[list[int]]) -> tuple[_Outline, list[Run]]:
        """With the runs that can be cut out."""
        stand_in, rest, starts, end = self._grammar.stand_in, bytearray(), [], 0
        for bounds in guessed:
            rest += code[end : bounds[0]]
            starts.append(len(rest))
            rest += stand_in + b"\n"
            end = bounds[-1]
        frame, runs = self._piece(((b"", b""), bytes(rest + code[end:]), 0)).outline, []
        for bounds, start in zip(guessed, starts, strict=True):
            end = start + len(stand_in)
            if found := _context_of(frame, start, end, self._grammar.context):
                runs.append(Run(bounds, (start, end + 1), *found))
        return frame, runs

    def _piece(self, key: _Key) -> Piece[_Outline]:
        piece = self._known.pop(key, None) or self._used.get(key)
        if piece is None:
            context, content, _ = key
            before, after = context
            outline = self._grammar.outline(SourceText((before + content + after).decode()))
            own = len(before), len(before) + len(content)
            piece = Piece(outline, own, outline.root.has_error or _leaves_context(outline.root, own, after))
        self._used[key] = piece
        return piece


def _keys_of(code: bytes, runs: Iterable[Run]) -> Iterator[list[_Key]]:
    twins: dict[bytes, int] = {}  # each needs declarations of its own
    for run in runs:
        keys = []
        for start, end in pairwise(run.bounds):
            content = code[start:end]
            twins[content] = rank = twins.get(content, 0) + 1
            keys.append((run.context, content, rank))
        yield keys


@kept_with_first
def _context_of(
    frame: Outlined, start: int, end: int, context_of: Callable[[Node], Context | None]
) -> tuple[Node, Context] | None:
    """Of the stand-in at this place, with its node."""
    node = frame.root.descendant_for_byte_range(start, end - 1)
    while node and node.start_byte == start and node.end_byte <= end and (parent := node.parent):
        if not node.has_error and (context := context_of(node)):
            return node, context
        node = parent
    return None


def _leaves_context(root: Node, own: Extent, after: bytes) -> bool:
    """As `} class Other {` does, which parses."""
    brace = root.descendant_for_byte_range(own[1], own[1] + 1) if after else None
    return brace is not None and (brace.parent is None or brace.parent.start_byte >= own[0])


def _sound_runs(bounds: list[int], pieces: Sequence[Piece[_Outline]]) -> list[list[int]]:
    """What is left of a run without its broken pieces."""
    breaks = [-1, *(at for at, piece in enumerate(pieces) if piece.is_broken), len(pieces)]
    return [bounds[before + 1 : after + 1] for before, after in pairwise(breaks) if after > before + 1]
