"""Which declarations a recorded function can be. Only a sole answer becomes a lens."""

from collections.abc import Sequence
from typing import NamedTuple

from hotlens.model.code import Origin
from hotlens.source.languages.named.description import Declaration, Fits
from hotlens.source.languages.named.names import LAMBDA, Name, Parameter, key_of
from hotlens.source.languages.named.outline import Outline
from hotlens.source.trees import ancestors


class Sampled(NamedTuple):
    number: int  # its index in the trace
    name: Name
    origin: Origin
    module: int


def by_name(function: Sampled, outline: Outline, fits: Fits) -> list[Declaration]:
    namesakes = outline.by_key.get(key_of(function.name.path), ())
    found = [each for each in namesakes if fits(function.name, each, bool(function.origin.file))]
    return [each for each in found if _can_take(function.name, each.name)]


def by_line(function: Sampled, named: Sequence[Declaration], outline: Outline) -> list[Declaration]:
    """A macro can open a scope that the outline lacks, so at the right line less of the name will do."""
    path, lines = function.name.path, (function.origin.line, function.origin.last_line)
    pool = named or [
        each
        for each in outline.by_key.get(key_of(path), ())
        if each.name.path[-1] == path[-1] and _is_subsequence(each.name.path, path)
    ]
    return [each for each in pool if any(line in each.lines for line in lines)]


def may_be_lost(function: Sampled, outline: Outline) -> bool:
    """Whether its declaration, or the scopes around that, may be in code that did not parse."""
    key = key_of(function.name.path)
    return key in outline.lost_keys or any(
        each.name.path != function.name.path
        and _can_take(function.name, each.name)
        and any(node.is_error for node in ancestors(each.node))
        for each in outline.by_key.get(key, ())
    )


def closest(function: Sampled, found: Sequence[Declaration]) -> Sequence[Declaration]:
    """An overload with the very types wins over those that an alias could make fit, unless one is generic."""
    if function.name.parameters is None or function.name.path[-1] == LAMBDA:
        return found
    exact = [each for each in found if each.name.parameters == function.name.parameters]
    has_template = any(each.node.parent and each.node.parent.type == "template_declaration" for each in found)
    return exact if exact and not has_template else found


def _can_take(recorded: Name, declared: Name) -> bool:
    if recorded.parameters is None or declared.parameters is None:
        return True
    return len(recorded.parameters) == len(declared.parameters) and all(
        _can_be(theirs, ours, recorded.path[-2:-1])
        for theirs, ours in zip(recorded.parameters, declared.parameters, strict=True)
    )


def _can_be(recorded: Parameter, declared: Parameter, owner: tuple[str, ...]) -> bool:
    if not recorded.type or not declared.type:
        return True
    if declared.is_built_in or declared.type == recorded.type:
        return declared == recorded
    # It may be an alias or a type parameter. A member that takes its own class is mostly the compiler's.
    return (recorded.type,) != owner and ("&" in recorded.marks or "&" not in declared.marks)


def _is_subsequence(parts: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    rest = iter(whole)
    return all(part in rest for part in parts)
