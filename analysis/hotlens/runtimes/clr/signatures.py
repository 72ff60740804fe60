"""Method signatures as the runtime prints them: `instance generic int64  (!0,class System.String[])`."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

_MAX_NESTING = 40

UNTOLD_INSTANCE, UNTOLD_GENERIC = "?static", "?arity"
"""Our own words, for the signatures of perf maps, which leave these out."""


class Form(Enum):
    NAMED = auto()
    TYPE_PARAMETER = auto()
    METHOD_PARAMETER = auto()
    ARRAY = auto()
    POINTER = auto()
    REFERENCE = auto()
    FUNCTION_POINTER = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class TypeRef:
    form: Form
    name: str = ""  # without arity. The runtime prints a nested type without namespace or outer type.
    arguments: tuple["TypeRef", ...] = ()  # generic arguments, or the one element type
    number: int = 0  # a generic parameter's position, or an array's rank
    is_struct: bool = False  # known only of types without a keyword


@dataclass(frozen=True, slots=True)
class Signature:
    instance: bool
    generic: bool  # the count of generic parameters is not printed
    returns: TypeRef
    parameters: tuple[TypeRef, ...]
    tells_instance: bool = True
    tells_generic: bool = True

    def least_generic_arity(self) -> int:
        if not self.generic:
            return 0
        return max(1, *(_method_parameters_used(used) for used in (self.returns, *self.parameters)))


UNKNOWN = TypeRef(Form.UNKNOWN)

# The runtime's word, the C# keyword and the name in System.
_PRIMITIVES = (
    ("void", "void", "Void"),
    ("bool", "bool", "Boolean"),
    ("wchar", "char", "Char"),
    ("int8", "sbyte", "SByte"),
    ("unsigned int8", "byte", "Byte"),
    ("int16", "short", "Int16"),
    ("unsigned int16", "ushort", "UInt16"),
    ("int32", "int", "Int32"),
    ("unsigned int32", "uint", "UInt32"),
    ("int64", "long", "Int64"),
    ("unsigned int64", "ulong", "UInt64"),
    ("float32", "float", "Single"),
    ("float64", "double", "Double"),
    ("int", "nint", "IntPtr"),
    ("unsigned int", "nuint", "UIntPtr"),
    ("string", "string", "String"),
    ("object", "object", "Object"),
    ("decimal", "decimal", "Decimal"),
)
TYPE_OF_KEYWORD = {keyword: f"System.{name}" for _, keyword, name in _PRIMITIVES}
KEYWORD_OF_TYPE = {name: keyword for keyword, name in TYPE_OF_KEYWORD.items()}
_TYPE_OF_WORD = {word: f"System.{name}" for word, _, name in _PRIMITIVES} | {
    "native int": "System.IntPtr",
    "native unsigned int": "System.UIntPtr",
    "refany": "System.TypedReference",
}

_MODIFIER = re.compile(r"(?:required|optional)_modifier [^ ,()]+ ?")
_CONVENTION = re.compile(r"(?:(?:instance|explicit|generic|vararg|unmanaged|[a-z]+call|cdecl|\?[a-z]+) +)*")
_PUNCTUATION = re.compile(r"[<>\[\](),]")
_GENERIC_PARAMETER = re.compile(r"(!!?)([0-9]{1,4})")
_CLASS = re.compile(r"(?:value class|valuetype|class) ")
_ARITY = re.compile(r"`[0-9]+")


@lru_cache(maxsize=1 << 16)
def parse_signature(text: str) -> Signature | None:
    """None if the text is no signature. A part that cannot be read is UNKNOWN."""
    text = _MODIFIER.sub("", text.strip())
    opening = _opening_of_last(text, "(", ")") if text.endswith(")") else -1
    if opening < 0:
        return None
    convention = _CONVENTION.match(text)
    words = convention.group() if convention else ""
    return Signature(
        instance="instance" in words,
        generic="generic" in words,
        returns=_parse_type(text[len(words) : opening].strip(), 0),
        parameters=tuple(_parse_type(part, 0) for part in _split_list(text[opening + 1 : -1])),
        tells_instance=UNTOLD_INSTANCE not in words,
        tells_generic=UNTOLD_GENERIC not in words,
    )


@lru_cache(maxsize=1 << 16)
def _parse_type(text: str, depth: int) -> TypeRef:
    if text in _TYPE_OF_WORD:
        return TypeRef(Form.NAMED, _TYPE_OF_WORD[text])
    if not text or depth > _MAX_NESTING:
        return UNKNOWN
    if text[-1] in "&*":
        form = Form.REFERENCE if text[-1] == "&" else Form.POINTER
        return TypeRef(form, arguments=(_parse_type(text[:-1].rstrip(), depth + 1),))
    if text[-1] == "]" and (opening := text.rfind("[")) > 0:
        element = _parse_type(text[:opening], depth + 1)
        return TypeRef(Form.ARRAY, arguments=(element,), number=text.count(",", opening) + 1)
    if text[-1] == ")":
        return TypeRef(Form.FUNCTION_POINTER)
    if parameter := _GENERIC_PARAMETER.fullmatch(text):
        form = Form.TYPE_PARAMETER if parameter[1] == "!" else Form.METHOD_PARAMETER
        return TypeRef(form, number=int(parameter[2]))
    if prefix := _CLASS.match(text):
        return _parse_class(text[prefix.end() :], prefix.group() != "class ", depth)
    return UNKNOWN


def _parse_class(text: str, is_struct: bool, depth: int) -> TypeRef:
    arguments: tuple[TypeRef, ...] = ()
    if text.endswith(">") and (opening := _opening_of_last(text, "<", ">")) > 0:
        arguments = tuple(_parse_type(part, depth + 1) for part in _split_list(text[opening + 1 : -1]))
        text = text[:opening]
    return TypeRef(Form.NAMED, _ARITY.sub("", text), arguments, is_struct=is_struct)


def _opening_of_last(text: str, opening: str, closing: str) -> int:
    last = text.rfind(opening)
    if text.count(closing, max(last, 0)) == 1:
        return last
    depth = 0
    for index in range(len(text) - 1, -1, -1):
        depth += (text[index] == closing) - (text[index] == opening)
        if depth == 0:
            return index
    return -1


def _split_list(text: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        if mark.group() != ",":
            depth += 1 if mark.group() in "<[(" else -1
        elif depth == 0:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    last = text[start:].strip()
    return [*parts, last] if parts or last else []


def _method_parameters_used(used: TypeRef) -> int:
    if used.form is Form.METHOD_PARAMETER:
        return used.number + 1
    return max(map(_method_parameters_used, used.arguments), default=0)
