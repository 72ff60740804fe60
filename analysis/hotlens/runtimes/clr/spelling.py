"""Spells a compiled method the way its author would: `Shelf<T>.Fill(T)`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hotlens.runtimes.clr.mangling import ENTRY_WRAPPER, TOP_LEVEL, Origin, Role, plain_type_name
from hotlens.runtimes.clr.signatures import KEYWORD_OF_TYPE, Form, Signature, TypeRef

UNARY_OPERATORS = {
    "+": "UnaryPlus",
    "-": "UnaryNegation",
    "!": "LogicalNot",
    "~": "OnesComplement",
    "++": "Increment",
    "--": "Decrement",
    "true": "True",
    "false": "False",
}
BINARY_OPERATORS = {
    "+": "Addition",
    "-": "Subtraction",
    "*": "Multiply",
    "/": "Division",
    "%": "Modulus",
    "&": "BitwiseAnd",
    "|": "BitwiseOr",
    "^": "ExclusiveOr",
    "<<": "LeftShift",
    ">>": "RightShift",
    ">>>": "UnsignedRightShift",
    "==": "Equality",
    "!=": "Inequality",
    "<": "LessThan",
    ">": "GreaterThan",
    "<=": "LessThanOrEqual",
    ">=": "GreaterThanOrEqual",
}
ASSIGNMENT_OPERATORS = {
    "+=": "AdditionAssignment",
    "-=": "SubtractionAssignment",
    "*=": "MultiplicationAssignment",
    "/=": "DivisionAssignment",
    "%=": "ModulusAssignment",
    "&=": "BitwiseAndAssignment",
    "|=": "BitwiseOrAssignment",
    "^=": "ExclusiveOrAssignment",
    "<<=": "LeftShiftAssignment",
    ">>=": "RightShiftAssignment",
    ">>>=": "UnsignedRightShiftAssignment",
    "++": "IncrementAssignment",
    "--": "DecrementAssignment",
}
_SYMBOLS = {
    name: symbol
    for table in (UNARY_OPERATORS, BINARY_OPERATORS, ASSIGNMENT_OPERATORS)
    for symbol, name in table.items()
}
_DYNAMIC = (("dynamicClass", 0),)  # the runtime's stand-in owner of stubs and emitted methods
_OPERATOR = re.compile(r"op_(Checked)?(\w+)")
_ACCESSOR = re.compile(r"(get|set|add|remove)_(.+)")
_INTERFACE = re.compile(r"[\w@.:]+(<.*>[\w@.]*)?")
_DOTTED_NAME = re.compile(r"(?:global::)?([\w.]+)")
_ANONYMOUS = re.compile(r"<>f__Anonymous(Type|Delegate)([0-9]+)")
# Only what the compiler's own mark follows: any other name in angle brackets is shown as written.
_GENERATED = re.compile(r"^<([^<>\s]*)>(?:[a-zA-Z]__|\$)")


@dataclass(frozen=True, slots=True)
class _Spelling:
    of_type: Sequence[str]
    of_method: Sequence[str]
    qualified: bool

    def type(self, used: TypeRef) -> str:
        match used.form:
            case Form.NAMED:
                return self._named(used)
            case Form.TYPE_PARAMETER:
                return self.of_type[used.number] if used.number < len(self.of_type) else "T"
            case Form.METHOD_PARAMETER:
                return self.of_method[used.number] if used.number < len(self.of_method) else "U"
            case Form.ARRAY:
                ranks = ""  # C# writes the outermost rank first
                while used.form is Form.ARRAY:
                    ranks += f"[{',' * (used.number - 1)}]"
                    used = used.arguments[0]
                return self.type(used) + ranks
            case Form.POINTER:
                return self.type(used.arguments[0]) + "*"
            case Form.REFERENCE:
                return "ref " + self.type(used.arguments[0])
            case Form.FUNCTION_POINTER:
                return "delegate*"
        return "?"

    def types(self, used: Sequence[TypeRef]) -> str:
        return ", ".join(map(self.type, used))

    def _named(self, used: TypeRef) -> str:
        if used.name in KEYWORD_OF_TYPE:
            return KEYWORD_OF_TYPE[used.name]
        if used.name == "System.Nullable" and len(used.arguments) == 1:
            return self.type(used.arguments[0]) + "?"
        if used.name == "System.ValueTuple" and 1 < len(used.arguments) < 8:
            return f"({self.types(used.arguments)})"
        namespace, dot, name = used.name.rpartition(".")
        name = _readable(plain_type_name(name))
        if name.startswith("anonymous "):
            return name
        name = namespace + dot + name if self.qualified else name
        return f"{name}<{self.types(used.arguments)}>" if used.arguments else name


def spell(origin: Origin, signature: Signature | None, qualified: bool = False) -> tuple[str, str]:
    """The full and the short name. `qualified` keeps the namespaces of parameter types."""
    # The runtime does not report the names of generic parameters.
    of_type = _parameter_names("T", origin.owner.arity)
    letter = "U" if of_type else "T"
    own_arity = signature.least_generic_arity() if signature else origin.machine_arity
    inherited = _parameter_names(letter, origin.holder_arity + own_arity)
    of_method = inherited[origin.holder_arity :]
    spelling = _Spelling(of_type + inherited[: origin.holder_arity], of_method, qualified)

    types, used = [], 0
    for name, arity in origin.owner.nesting:
        types.append(_readable(name) + _angled(of_type[used : used + arity]))
        used += arity
    member = _member(origin, signature, spelling)
    short = ".".join(part for part in (*types, member) if part) or "(unnamed)"
    return (f"{origin.owner.namespace}.{short}" if origin.owner.namespace else short), short


def split_interface(member: str) -> tuple[str, str]:
    """An explicit implementation's interface (empty for other members), and the member's own name."""
    interface, _, name = member.rpartition(".")
    return (interface, name) if name and _INTERFACE.fullmatch(interface) else ("", member)


def _member(origin: Origin, signature: Signature | None, spelling: _Spelling) -> str:
    if origin.role is Role.CLOSURE_SETUP:
        return "(closure setup)"
    if origin.role is Role.MEMBER:
        if origin.member == TOP_LEVEL:
            return "(top-level statements)"
        if origin.member == ENTRY_WRAPPER:
            return "(entry point)"
        name, takes_parameters = _member_name(origin, signature, spelling)
        if not takes_parameters:
            return name
        generics = _angled(spelling.of_method)
    else:
        number = "" if origin.closure_ordinal is None else f"#{origin.closure_ordinal + 1}"
        name = origin.local_name or f"lambda{number}"
        if origin.member and origin.member != TOP_LEVEL:
            name = f"{_member_name(origin, None, spelling)[0]}.{name}"
        generics = ""  # they cannot be told from those of the enclosing method
    return f"{name}{generics}({spelling.types(signature.parameters) if signature else '...'})"


def _member_name(origin: Origin, signature: Signature | None, spelling: _Spelling) -> tuple[str, bool]:
    """The name, and whether a parameter list belongs after it."""
    type_name = _readable(origin.owner.nesting[-1][0])
    if origin.member == ".ctor":
        return type_name, True
    if origin.member == ".cctor":
        return f"static {type_name}", True
    if origin.member == "Finalize" and not (signature and signature.parameters):
        return f"~{type_name}", True

    if origin.owner.nesting == _DYNAMIC:
        return origin.member, True

    interface, name = split_interface(origin.member)
    prefix = _DOTTED_NAME.sub(_unqualified, interface).replace(",", ", ") + "." if interface else ""
    if accessor := _ACCESSOR.fullmatch(name):
        keyword, name = accessor.groups()
        indexes = signature.parameters if signature else ()
        indexes = indexes if keyword == "get" else indexes[:-1]
        if indexes:
            is_indexer = signature is not None and signature.instance
            name = f"{'this' if is_indexer else name}[{spelling.types(indexes)}]"
        return f"{prefix}{name}.{keyword}", False
    if operator := _OPERATOR.fullmatch(name):
        checked = "checked " if operator[1] else ""
        if operator[2] in _SYMBOLS:
            return f"{prefix}operator {checked}{_SYMBOLS[operator[2]]}", True
        if operator[2] in ("Implicit", "Explicit"):
            target = spelling.type(signature.returns) if signature else ""
            return f"{prefix}{operator[2].lower()} operator {checked}{target}".rstrip(), True
    return prefix + _readable(name), True


def _unqualified(name: re.Match[str]) -> str:
    return KEYWORD_OF_TYPE.get(name[1], name[1].rpartition(".")[2])


def _readable(name: str) -> str:
    if not name.startswith("<"):
        return name
    if anonymous := _ANONYMOUS.fullmatch(name):
        return f"anonymous {anonymous[1].lower()}#{anonymous[2]}"
    return _GENERATED.sub(r"\1", name, count=1) or name


def _parameter_names(letter: str, count: int) -> list[str]:
    return [letter] if count == 1 else [f"{letter}{number + 1}" for number in range(count)]


def _angled(names: Sequence[str]) -> str:
    return f"<{', '.join(names)}>" if names else ""
