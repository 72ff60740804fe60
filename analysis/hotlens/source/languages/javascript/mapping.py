"""Asks a source map where a generated function was declared.

Maps hold tokens, not functions. The tokens before a function's body come from its original
declaration; those further off may come from anything, so they are never used.
"""

import re
from collections.abc import Sequence

from hotlens.model.code import ScriptFunction
from hotlens.source.languages.javascript.outline import CLASS, Declaration, Outline
from hotlens.source.languages.javascript.placement import Claim, checkable_name
from hotlens.symbols.source_map import Origin, Original, Place, SourceMap

_LONGEST_MANGLED_NAME = 3
_RESUMING_HELPER = re.compile(r"__(awaiter|generator|async|asyncGenerator)[$\d]*\(")
_KEYWORDS = len("async function* ")


def claim_of_declaration(
    source_map: SourceMap, outline: Outline, declaration: Declaration
) -> tuple[Original, Claim] | None:
    # For older targets, compilers move an async function's body into functions that they make up.
    while declaration.parent and not declaration.name and _RESUMING_HELPER.fullmatch(declaration.role):
        declaration = declaration.parent
    anchor = outline.place(declaration.start if declaration.kind == CLASS else declaration.parameters)
    first = outline.place(min(declaration.start, declaration.label[0]))
    origins = source_map.between(first, outline.place(declaration.body - 1))
    name = checkable_name(declaration.called)
    if declaration.kind != "constructor":
        label = outline.place(declaration.label[0])
        name = next((each.name for each in origins if name and each.name and each.generated == label), name)
    if outline.is_minified and name == declaration.called and len(name) <= _LONGEST_MANGLED_NAME:
        name = ""
    parent = declaration.parent
    return _claim(origins, anchor, name, parent.name if parent and parent.kind == CLASS else "")


def claim_of_position(source_map: SourceMap, function: ScriptFunction) -> tuple[Original, Claim] | None:
    """Without the generated text, in which the function's name would stand just before its position."""
    line, column = function.line - 1, function.column - 1
    reach = len(function.name) + _KEYWORDS if function.name else 0
    origins = source_map.between((line, column - reach), (line, column + 1))
    before = [each for each in origins if each.generated[1] < column][-1:]
    name = checkable_name(function.name)
    origins = before + [each for each in origins if each.generated[1] >= column]
    return _claim(origins, (line, column), name if len(name) > _LONGEST_MANGLED_NAME else "", "")


def _claim(origins: Sequence[Origin], anchor: Place, name: str, owner: str) -> tuple[Original, Claim] | None:
    """The token at the anchor is the best witness, then the ones before it, then the first parameter."""
    before = [each for each in reversed(origins) if each.generated <= anchor]
    ranked = before + [each for each in origins if each.generated > anchor][:1]
    if not ranked:
        return None
    original = ranked[0].original
    places = tuple(each.place for each in ranked if each.original is original)
    return original, Claim(places, name, True, owner)
