"""Asks a source map about a generated function.

Maps hold tokens, not functions. Those before a function's body come from its original declaration, if the
compiler has kept any. Those that begin its statements come from that declaration's body. Any other may come
from anything that was inlined.
"""

import re
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from hotlens.model.code import ScriptFunction
from hotlens.source.grouping import grouped_by
from hotlens.source.languages.javascript.outline import CLASS, TOP_LEVEL, Declaration, Outline
from hotlens.source.languages.javascript.placement import NO_COLUMN, Claim, checkable_name
from hotlens.symbols.source_map import Origin, Original, Place, SourceMap

Claims = dict[Original, Claim]
"""The likeliest first. A minifier may map a function's header to the call that it has moved it to."""

LONGEST_MANGLED_NAME = 3
_KEYWORDS = len("async function* ")
_END_OF_LINE = 2**30
_LONGEST_STATEMENT = 2000
_INSIDE_A_WORD = re.compile(rb"[\w$]{2}")
_CHECKED_TOKENS = 30  # of each function
_FEWEST_MISFITS, _LEAST_SHARE_OF_MISFITS = 5, 0.15


def claims_of_declaration(source_map: SourceMap, outline: Outline, declaration: Declaration) -> Claims:
    declaration = declaration.as_written
    anchor = outline.place(declaration.anchor)
    first = outline.place(min(declaration.start, declaration.label[0]))
    origins = source_map.between(first, outline.place(declaration.body - 1))
    name = checkable_name(declaration.called)
    if declaration.kind != "constructor":
        label = outline.place(declaration.label[0])
        name = next((each.name for each in origins if name and each.name and each.generated == label), name)
    if outline.is_minified and name == declaration.called and len(name) <= LONGEST_MANGLED_NAME:
        name = ""
    parent = declaration.parent
    return _claims(origins, anchor, name, parent.name if parent and parent.kind == CLASS else "")


def claims_of_position(source_map: SourceMap, function: ScriptFunction) -> Claims:
    """Without the generated text, in which the function's name would stand just before its position."""
    line, column = function.line - 1, function.column - 1
    reach = len(function.name) + _KEYWORDS if function.name else 0
    origins = source_map.between((line, column - reach), (line, column + 1))
    before = [each for each in origins if each.generated[1] < column][-1:]
    name = checkable_name(function.name)
    origins = before + [each for each in origins if each.generated[1] >= column]
    return _claims(origins, (line, column), name if len(name) > LONGEST_MANGLED_NAME else "", "")


def _claims(origins: Sequence[Origin], anchor: Place, name: str, owner: str) -> Claims:
    """The token at the anchor is the best witness, then the ones before it, then the first parameter."""
    before = [each for each in reversed(origins) if each.generated <= anchor]
    ranked = before + [each for each in origins if each.generated > anchor][:1]
    if not name and all(each.place == (0, 0) for each in ranked):
        return {}  # where compilers map a wrapper of the whole file
    return {
        original: Claim(tuple(each.place for each in group), "" if rank else name, True, owner)
        for rank, (original, group) in enumerate(grouped_by(ranked, lambda each: each.original).items())
    }


def statement_origins(
    source_map: SourceMap, outline: Outline, declaration: Declaration, statements: Iterable[Node]
) -> list[Origin]:
    """The first token of each of these statements of the function, unless that is in an inner function."""
    found = []
    for statement in statements:
        start = outline.place(statement.start_byte)
        origin = source_map.first(start, outline.place(statement.end_byte - 1))
        if origin is None or outline.holder(outline.offset(origin.generated)) not in (declaration, None):
            origin = _of_whole_line(source_map, start[0])
            origin = origin if origin and origin.place != (0, 0) else None
        found += [origin] if origin else []
    return found


def first_statement_origins(source_map: SourceMap, function: ScriptFunction) -> list[Origin]:
    """Without the generated text: the token after the `(){` of a minified function."""
    place = function.line - 1, function.column - 1 + len("(){")
    return source_map.between(place, place)


def origin_around(source_map: SourceMap, outline: Outline, declaration: Declaration) -> Origin | None:
    """For a function without tokens of its own: the one that begins an expression with the function in it."""
    origin = source_map.last((0, 0), outline.place(declaration.extent[1] - 1))
    start = outline.offset(origin.generated) if origin else None
    if start is None or start > declaration.start:
        return None
    around = outline.root.descendant_for_byte_range(start, declaration.extent[1])
    while around and around.type == "arguments":
        around = around.parent
    return (
        origin if around and around.type.endswith(("_expression", "_function", "object", "array")) else None
    )


def origin_of(
    source_map: SourceMap, place: Place, outline: Outline | None, declaration: Declaration | None
) -> Origin | None:
    """Of the code that ran at a place in a generated function."""
    line, column = place
    start, end = (line, 0), (line, _END_OF_LINE)
    if outline and declaration:
        start = max(start, outline.place(declaration.start))
        end = min(end, outline.place(declaration.extent[1]))
    if column != NO_COLUMN:
        origin = source_map.last(start, min(place, end)) or _of_whole_line(source_map, line)
        if origin and outline and declaration:
            # After an inner function, as where it is called at once, only its very first token counts.
            offset = outline.offset(origin.generated) or 0
            inner = next(
                (each for each in outline.around(offset) if each.parent is _as_parent(declaration)), None
            )
            if inner and inner.kind != CLASS and offset > inner.start:
                return source_map.first(outline.place(inner.start), outline.place(inner.start))
        return origin
    origins = source_map.between(start, end, slice(_LONGEST_STATEMENT))
    if not origins:
        return _of_whole_line(source_map, line)
    if any(each.original is not origins[0].original for each in origins):
        return None
    if any(each.place[0] != origins[0].place[0] for each in origins):
        # Without a column, several lines made one can be told only if they are one statement.
        if outline is None or outline.is_minified:
            return None
        code = outline.text.data[outline.offset(start) : outline.offset(origins[-1].generated)]
        if re.search(rb"[;{]\s*(?:[^\s;)}]|$)", code):
            return None
    return origins[0]


def is_of_other_text(source_map: SourceMap, outline: Outline, declarations: Iterable[Declaration]) -> bool:
    """A map of another build has tokens that begin inside a word, or beyond the end of their line."""
    misfits = count = 0
    for each in declarations:
        last, (start, end) = None, map(outline.place, each.extent)
        for origin in source_map.between(start, end, slice(_CHECKED_TOKENS)):
            (line, column), offset = origin.generated, outline.offset(origin.generated)
            if last and last != (line, column - 1):  # some maps have a token for every character
                count += 1
                misfits += offset is None or bool(
                    column and _INSIDE_A_WORD.match(outline.text.data, offset - 1)
                )
            last = line, column
    return misfits >= max(_FEWEST_MISFITS, _LEAST_SHARE_OF_MISFITS * count)


def _as_parent(declaration: Declaration) -> Declaration | None:
    return None if declaration.kind == TOP_LEVEL else declaration


def _of_whole_line(source_map: SourceMap, line: int) -> Origin | None:
    """Cheap maps have one token for each line."""
    origins = source_map.between((line, 0), (line, _END_OF_LINE), slice(2))
    return origins[0] if len(origins) == 1 and origins[0].generated[1] == 0 else None
