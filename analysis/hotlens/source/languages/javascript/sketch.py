"""The declarations of an edited JavaScript or TypeScript text, gathered from its pieces."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

from tree_sitter import Node

from hotlens.source.cutting import Layout
from hotlens.source.languages.javascript.outline import (
    Declaration,
    Outline,
    is_minified,
    outliner_for,
    top_level_of,
)
from hotlens.source.languages.javascript.statements import does_work
from hotlens.source.memos import kept_with_first
from hotlens.source.pieces import Context, Grammar, Piece, Pieced, Piecer
from hotlens.source.text import SourceText

_LAYOUT = Layout(
    opening=rb".*\{",
    header=rb"(?!switch\b)(?:.*\b(?:class|namespace)\b[^{}]*|.*(?:\)(?:: [^{}]*)?|=>) *|)\{",
    start=rb"(?!(?:else|catch|finally|while|in|instanceof|as|satisfies)\b)[\w$@#]",
    least_block=2000,
    cuts_top_level=True,
)
_CONTEXTS = {"class_body": (b"class _ {\n", b"}"), "statement_block": (b"", b""), "program": (b"", b"")}


def piecer_for(file_name: str) -> Callable[[], Piecer[Outline]]:
    return _piecer(outliner_for(file_name))


@cache
def _piecer(outliner: Callable[[SourceText], Outline]) -> Callable[[], Piecer[Outline]]:
    return lambda: Piecer(Grammar(_LAYOUT, outliner, b"_;", _context))


class Sketch:
    """Enough to follow declarations into. Their extents are in their pieces: see `Pieced.offsets_of`."""

    def __init__(self, pieced: Pieced[Outline]) -> None:
        self.text, self._pieced = pieced.text, pieced
        self.is_minified = is_minified(self.text)
        frame = pieced.frame
        # Those of the frame that have pieces in them are made whole. The others serve as they are.
        inside: dict[Declaration | None, list[tuple[int, list[Declaration]]]] = {None: []}
        for run, pieces in pieced.runs:
            around = list(frame.around(run.stand_in[0]))
            inside |= {each: [] for each in around if each not in inside}
            declared = [each for piece in pieces for each in _outermost(piece)]
            inside[around[0] if around else None].append((run.stand_in[0], declared))
        whole: dict[Declaration, Declaration] = {}

        def children(holder: Declaration | None) -> list[Declaration]:
            own = holder.children if holder else frame.top
            groups = inside[holder] + [(each.extent[0], [whole.get(each, each)]) for each in own]
            return [each for _, group in sorted(groups, key=lambda group: group[0]) for each in group]

        for holder in sorted(filter(None, inside), key=lambda each: each.extent[1] - each.extent[0]):
            whole[holder] = replace(self._in_text(holder), children=children(holder))
        self.top = children(None)

    @cached_property
    def top_level(self) -> Declaration:
        pieced, frame = self._pieced, self._pieced.frame
        runs = {run.node.start_byte: pieces for run, pieces in pieced.runs}
        first = None
        for statement in frame.statements(frame.top_level):
            pieces, start = runs.get(statement.start_byte), pieced.from_frame(statement.start_byte)
            if pieces is None and does_work(statement):
                return top_level_of(self.text, frame.root, start)
            if pieces is None and first is None:
                first = start
            for piece in pieces or ():
                if (found := _lens_of(piece)) and (found[1] or first is None):
                    first = pieced.from_piece(piece, found[0])
                    if found[1]:
                        return top_level_of(self.text, frame.root, first)
        return top_level_of(self.text, frame.root, first or 0)

    def _in_text(self, holder: Declaration) -> Declaration:
        moved = self._pieced.from_frame
        return replace(
            holder,
            label=(moved(holder.label[0]), moved(holder.label[1])),
            extent=(moved(holder.extent[0]), moved(holder.extent[1])),
            start=moved(holder.start),
            parameters=moved(holder.parameters),
            body=moved(holder.body),
            text=self.text,
        )


@kept_with_first
def _outermost(piece: Piece[Outline]) -> list[Declaration]:
    declarations = piece.outline.declarations
    first, last = (bisect_left(declarations, at, key=lambda each: each.extent[0]) for at in piece.own)
    return [
        each for each in declarations[first:last] if not each.parent or each.parent.extent[0] < piece.own[0]
    ]


@kept_with_first
def _lens_of(piece: Piece[Outline]) -> tuple[int, bool] | None:
    """Where that of top-level code would go, and whether that statement does any work."""
    statements = _statements(piece.outline)
    first, last = (bisect_left(statements, at, key=lambda each: each.start_byte) for at in piece.own)
    if working := next(filter(does_work, statements[first:last]), None):
        return working.start_byte, True
    return (statements[first].start_byte, False) if first < last else None


@kept_with_first
def _statements(outline: Outline) -> list[Node]:
    return outline.statements(outline.top_level)


def _context(stand_in: Node) -> Context | None:
    is_whole = stand_in.type == "expression_statement" or stand_in.type.endswith("field_definition")
    return _CONTEXTS.get(stand_in.parent.type) if is_whole and stand_in.parent else None
