"""Compares a sampled function's name and signature with declarations."""

import re
from collections.abc import Mapping, Sequence

from hotlens.runtimes.clr.mangling import Role
from hotlens.runtimes.clr.signatures import KEYWORD_OF_TYPE, Form, Signature, TypeRef
from hotlens.runtimes.clr.spelling import split_interface
from hotlens.source.grouping import best_by
from hotlens.source.languages.csharp.declarations import (
    Declaration,
    TypeDeclaration,
    without_spare_constructors,
)
from hotlens.source.languages.csharp.sampled import Sampled
from hotlens.source.languages.csharp.type_syntax import NULLABLE, can_be, precision, simple_name, with_aliases

Aliases = Mapping[str, TypeRef]

_DOTTED_NAME = re.compile(r"[\w.]+")
_UNSPELLED = (NULLABLE, "Nullable", "ValueTuple", "global", "")


def members_named(function: Sampled, parts: Sequence[TypeDeclaration], aliases: Aliases) -> list[Declaration]:
    """The members that have the name of the function, or of the member that it lies in."""
    interface = split_interface(function.origin.member)[0]
    named = (member for part in parts for member in part.named(function.name))
    return without_spare_constructors([each for each in named if _implements(each, interface, aliases)])


def with_signature(
    function: Sampled, declarations: Sequence[Declaration], aliases: Aliases
) -> list[Declaration]:
    """Those that fit the signature best: more than one if it cannot tell them apart."""
    signature = function.signature
    if signature is None:
        return list(declarations)
    is_closure = function.origin.role is not Role.MEMBER
    scores = {}
    for declaration in declarations:
        pairs = _paired_types(declaration, signature, aliases)
        if pairs is None or not (is_closure or _has_form(declaration, signature)):
            continue
        if all(can_be(written, reported, is_closure) for written, reported in pairs):
            score = sum(precision(written, reported) for written, reported in pairs)
            # A partial member's definition stands back for its implementation.
            scores[declaration] = (bool(declaration.bodies), score) if not is_closure else (True, 0)
    return best_by(scores, scores.get)


def can_have_machine(function: Sampled, declaration: Declaration) -> bool:
    machine = function.machine
    if machine is None:
        return True
    is_member = function.origin.role is Role.MEMBER
    return declaration.is_state_machine and (
        not is_member or machine.machine_arity == len(declaration.generics)
    )


def _has_form(member: Declaration, signature: Signature) -> bool:
    if signature.tells_instance and signature.instance == ("static" in member.modifiers):
        return False
    if signature.tells_generic and signature.generic != bool(member.generics):
        return False
    return signature.least_generic_arity() <= len(member.generics)


def _paired_types(
    declaration: Declaration, signature: Signature, aliases: Aliases
) -> list[tuple[TypeRef, TypeRef]] | None:
    if declaration.parameters is None:
        return []
    if len(declaration.parameters) != len(signature.parameters):
        return None
    pairs = []
    for parameter, reported in zip(declaration.parameters, signature.parameters, strict=True):
        if parameter.by_reference != (reported.form is Form.REFERENCE):
            return None
        if parameter.type:
            pairs.append((parameter.type, reported.arguments[0] if parameter.by_reference else reported))
    if declaration.name.startswith("op_") and declaration.name.endswith(("Implicit", "Explicit")):
        pairs += [(declaration.returns, signature.returns)] if declaration.returns else []
    return [(with_aliases(declaration.scope.read(node), aliases), reported) for node, reported in pairs]


def _implements(member: Declaration, interface: str, aliases: Aliases) -> bool:
    if member.interface is None or not interface:
        return member.interface is None and not interface
    reported = [_last_word(name) for name in _DOTTED_NAME.findall(interface)]
    written = _words(with_aliases(member.scope.read(member.interface), aliases), member.owner.generics)
    return [word for word in reported if word not in _UNSPELLED] == written


def _last_word(name: str) -> str:
    return KEYWORD_OF_TYPE.get(name, name).rpartition(".")[2]


def _words(written: TypeRef, generics: Sequence[str]) -> list[str]:
    if written.form is Form.TYPE_PARAMETER:
        return [generics[written.number]]
    own = [] if simple_name(written) in _UNSPELLED else [_last_word(written.name)]
    return own + [word for argument in written.arguments for word in _words(argument, generics)]
