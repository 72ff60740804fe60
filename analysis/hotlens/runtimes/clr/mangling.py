"""Reads from the C# compiler's generated names which piece of source a compiled method came from.

    Cart+<SaveAsync>d__4          state machine of the member with ordinal 4
    Cart+<>c.<Sum>b__4_1          closure 1 of member 4: a lambda that captures no local
    Cart+<>c__DisplayClass4_0     captured locals of member 4; its lambdas are <Sum>b__1
    Cart.<Sum>g__Half|4_2         closure 2 of member 4: the local function Half
    Cart+<>c+<<Sum>b__4_1>d       state machine of that lambda

A member's ordinal is its place among all members of its type, fields and nested types included.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from hotlens.model.code import ClrMethod
from hotlens.runtimes.clr.signatures import Form, Signature, TypeRef, parse_signature

TOP_LEVEL = "<Main>$"
ENTRY_WRAPPER = "<Main>"


class Role(Enum):
    MEMBER = auto()
    LAMBDA = auto()
    LOCAL_FUNCTION = auto()
    CLOSURE_SETUP = auto()  # constructors of the classes that hold lambdas


@dataclass(frozen=True, slots=True)
class TypeName:
    namespace: str
    nesting: tuple[tuple[str, int], ...]  # name and count of own generic parameters, outermost first
    file: str = ""  # of a `file` type: its source file's name, as the compiler sanitized it

    @property
    def arity(self) -> int:
        return sum(arity for _, arity in self.nesting)


@dataclass(frozen=True, slots=True)
class Origin:
    owner: TypeName  # the type that the author wrote
    member: str  # metadata name of the member, or of the one that holds the lambda or local function
    role: Role = Role.MEMBER
    local_name: str = ""
    member_ordinal: int | None = None
    closure_ordinal: int | None = None
    holder: str = ""  # generated class that holds the lambda; empty if the owner does
    holder_arity: int = 0  # generic parameters of the member, copied to the holder
    machine: str = ""  # the state machine's type, if this method is part of one
    machine_arity: int = 0
    # The type and name of the method that starts the machine, or of this method if it is in none.
    starter: tuple[str, str] = ("", "")


_NUMBER = r"([0-9]{1,9})(?:#[0-9]+)?"  # hot reload appends a generation
_MACHINE = re.compile(rf"<(.+)>d(?:__{_NUMBER}|__[0-9a-f]+)?")
_HOLDER = re.compile(rf"<>c(?:__(?:DisplayClass)?{_NUMBER}(?:_[0-9#]+)?|__DisplayClass[0-9a-f]+)?")
_NUMBERED_HOLDER = re.compile(r"<>c__DisplayClass[0-9#]+_[0-9#]+|<>c__[0-9#]+")
_LAMBDA = re.compile(rf"<(.*)>b__(?:(?:{_NUMBER}_)?{_NUMBER}|[0-9a-f]+)")
_LOCAL_FUNCTION = re.compile(rf"<(.*)>g__([^|]+)\|(?:{_NUMBER}_)?{_NUMBER}")
_FILE_TYPE = re.compile(r"<([^<>]*)>F[0-9A-F]+__(.+)")
_ARITY = re.compile(r"(.*)`([0-9]{1,2})")
_ESCAPE = re.compile(r"\\(.)")
_NESTING = re.compile(r"(?<!\\)\+")
_INSTANTIATION = re.compile(r"(?<!\\)\[")


def open_type_name(type_name: str) -> str:
    """The type's name without the generic arguments of one instance."""
    return _INSTANTIATION.split(type_name, maxsplit=1)[0] if "[" in type_name else type_name


def plain_type_name(name: str) -> str:
    """A type's own name without the prefix that makes a `file` type unique."""
    local = _FILE_TYPE.fullmatch(name)
    return local[2] if local else name


def origin_of(method: ClrMethod) -> Origin:
    place = _place_of(method.type_name)
    name = place.machine_of or method.name
    role, member, local_name = Role.MEMBER, name, ""
    member_ordinal, closure_ordinal = place.ordinal, None
    closure = None
    if name.startswith("<"):
        if closure := _LOCAL_FUNCTION.fullmatch(name):
            role, local_name = Role.LOCAL_FUNCTION, closure[2]
        elif closure := _LAMBDA.fullmatch(name):
            role = Role.LAMBDA
    if closure:
        member = closure[1]
        of_member, of_closure = closure.groups()[-2:]
        member_ordinal = int(of_member) if of_member else member_ordinal
        closure_ordinal = int(of_closure) if of_closure else None
        if not of_member and not _NUMBERED_HOLDER.fullmatch(place.holder):
            # Compilers before C# 6 count through the whole type, so their numbers tell nothing.
            member_ordinal = closure_ordinal = None
    elif place.holder:
        role = Role.CLOSURE_SETUP
    return Origin(
        place.owner,
        member,
        role,
        local_name,
        member_ordinal,
        closure_ordinal,
        place.holder,
        place.holder_arity,
        place.machine,
        place.machine_arity,
        (place.starter_type, name),
    )


def written_signature(method: ClrMethod, origin: Origin) -> Signature | None:
    """The signature without the parameters that pass captured variables; None inside a state machine."""
    signature = None if origin.machine else parse_signature(method.signature)
    if signature is None or origin.role is not Role.LOCAL_FUNCTION:
        return signature
    written = tuple(parameter for parameter in signature.parameters if not _is_capture(parameter))
    return Signature(signature.instance, signature.generic, signature.returns, written)


def _is_capture(parameter: TypeRef) -> bool:
    return parameter.form is Form.REFERENCE and "<>c__DisplayClass" in parameter.arguments[0].name


@dataclass(frozen=True, slots=True)
class _Place:
    owner: TypeName
    ordinal: int | None
    holder: str
    holder_arity: int
    machine: str
    machine_arity: int
    machine_of: str
    starter_type: str


@lru_cache(maxsize=1 << 15)
def _place_of(type_name: str) -> _Place:
    open_name = open_type_name(type_name)
    parts = _NESTING.split(open_name)
    namespace, _, outermost = parts[0].rpartition(".")
    nesting = [_split_arity(_ESCAPE.sub(r"\1", part)) for part in (outermost, *parts[1:])]

    ordinal, holder, holder_arity, machine_arity, machine_of = None, "", 0, 0, ""
    if len(nesting) > 1 and (machine := _MACHINE.fullmatch(nesting[-1][0])):
        machine_arity = nesting.pop()[1]
        parts.pop()
        # A type's name cannot hold the dots of an explicit interface member or of `.ctor`.
        machine_of = machine[1].replace("-", ".")
        ordinal = int(machine[2]) if machine[2] else None
    if len(nesting) > 1 and (held := _HOLDER.fullmatch(nesting[-1][0])):
        holder, holder_arity = nesting.pop()
        ordinal = int(held[1]) if held[1] else None

    file = ""
    if local := _FILE_TYPE.fullmatch(nesting[0][0]):
        file, nesting[0] = local[1], (local[2], nesting[0][1])
    elif nesting[0][0] == "<Program>$":  # C# 9's name for the class of top-level statements
        nesting[0] = ("Program", 0)
    owner = TypeName(namespace, tuple(nesting), file)
    machine_type = open_name if machine_of else ""
    return _Place(
        owner, ordinal, holder, holder_arity, machine_type, machine_arity, machine_of, "+".join(parts)
    )


def _split_arity(name: str) -> tuple[str, int]:
    generic = _ARITY.fullmatch(name)
    return (generic[1], int(generic[2])) if generic else (name, 0)
