"""The declarations of an edited C# text, gathered from its pieces."""

from bisect import bisect_left
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from tree_sitter import Node

from hotlens.source.cutting import Layout
from hotlens.source.languages.csharp.declarations import Declaration, Kind, Outline, TypeDeclaration
from hotlens.source.languages.csharp.outliner import implicit_constructors, outline_of
from hotlens.source.languages.csharp.syntax import TYPES, without_directives
from hotlens.source.memos import kept_with_first
from hotlens.source.pieces import Context, Grammar, Piece, Pieced, Piecer
from hotlens.source.trees import ancestors, child, text_of

_LAYOUT = Layout(
    opening=rb"(?:namespace [\w.]++ \{ )?"
    rb"(?:[a-z]++ )*?(?:(?P<kept>namespace)|class|struct|record|interface) [^{};]*+\{",
    start=rb"[\w\[(~]",
    least_block=1,
    cuts_top_level=False,
)


def piecer() -> Piecer[Outline]:
    return Piecer(Grammar(_LAYOUT, outline_of, b"int _;", _context, lambda data: without_directives(data)[0]))


@kept_with_first
def sketch_of(pieced: Pieced[Outline]) -> Outline:
    """Enough to follow declarations into. Their extents are in their pieces: see `Pieced.offsets_of`."""
    frame = pieced.frame
    sketch = Outline(pieced.text, frame.parsed)
    members = {part.node: _written(part, pieced) for part in frame.types}
    hosts = {part.node: part for part in frame.types}
    for run, pieces in pieced.runs:
        host = hosts.get(list(ancestors(run.node))[1])
        if host is None:  # nested too deeply to be outlined
            continue
        contents = [_contents(piece, len(host.name.nesting)) for piece in pieces]
        members[host.node].append((run.bounds[0], [each for own, _ in contents for each in own]))
        sketch.types += [each for _, nested in contents for each in nested]
    for part in frame.types:
        in_order = sorted(members[part.node], key=lambda group: group[0])
        whole = replace(part, members=list(chain.from_iterable(group for _, group in in_order)))
        whole.members += implicit_constructors(part, whole.members)
        sketch.types.append(whole)
    return sketch


def _written(part: TypeDeclaration, pieced: Pieced[Outline]) -> list[tuple[int, list[Declaration]]]:
    written = (each for each in part.members if each.kind is not Kind.IMPLICIT_CONSTRUCTOR)
    return [(pieced.from_frame(each.extent[0]), [each]) for each in written]


@kept_with_first
def _contents(piece: Piece[Outline], depth: int) -> tuple[list[Declaration], list[TypeDeclaration]]:
    """The members that it gives the type around it, which is nested so deep, and the types in it."""
    (start, end), declarations = piece.own, piece.outline.declarations
    first, last = (bisect_left(declarations, (at,), key=attrgetter("name_extent")) for at in piece.own)
    members = [
        each
        for each in declarations[first:last]
        if each.parent is None
        and each.kind not in (Kind.IMPLICIT_CONSTRUCTOR, Kind.TOP_LEVEL)
        and each.owner.node.start_byte < start <= each.extent[0]
        and len(each.owner.name.nesting) == depth
    ]
    return members, [part for part in piece.outline.types if start <= part.node.start_byte < end]


def _context(stand_in: Node) -> Context | None:
    """It has only what gives names their meaning, so that other edits to a header parse no piece again."""
    around = list(ancestors(stand_in))
    if stand_in.type != "field_declaration" or len(around) < 2 or around[1].type not in TYPES:
        return None
    lines, depth = [], 0
    for node in reversed(around):
        if node.type in TYPES or node.type.endswith("namespace_declaration"):
            keyword = "record" if node.type == "record_declaration" else "class"
            name = text_of(node.child_by_field_name("name")) + text_of(child(node, "type_parameter_list"))
            lines.append(f"{keyword if node.type in TYPES else 'namespace'} {name} {{")
            depth += 1
        elif node.type not in ("compilation_unit", "declaration_list"):
            return None
        usings = (each for each in node.children if each.type == "using_directive")
        lines += [text_of(each) for each in usings if child(each, "=") and not each.has_error]
    return "\n".join([*lines, ""]).encode(), b"}" * depth
