"""Types as the source writes them, and whether one can be the type that the runtime reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from hotlens.runtimes.clr.mangling import plain_type_name
from hotlens.runtimes.clr.signatures import KEYWORD_OF_TYPE, TYPE_OF_KEYWORD, UNKNOWN, Form, TypeRef
from hotlens.source.languages.csharp.syntax import name_of, parts
from hotlens.source.trees import child, text_of

NULLABLE = "?"  # `T?`: Nullable<T> if T is a struct, else T itself
_TUPLE = "System.ValueTuple"
_REFERENCE_KEYWORDS = ("System.String", "System.Object")
_MAX_NESTING = 40


@dataclass(frozen=True)
class TypeScope:
    """What the names in a type can stand for at one place in the source."""

    of_type: Sequence[str] = ()
    of_method: Sequence[str] = ()
    aliases: Mapping[str, TypeRef] | None = None

    def read(self, node: Node | None, depth: int = 0) -> TypeRef:
        """A named type's name is as written, so it may lack its namespace."""
        if node is None or depth > _MAX_NESTING:
            return UNKNOWN
        inner = node.child_by_field_name("type")
        match node.type:
            case "predefined_type":
                return named(TYPE_OF_KEYWORD.get(text_of(node), text_of(node)))
            case "identifier":
                return self._identifier(name_of(node))
            case "generic_name":
                arguments = parts(child(node, "type_argument_list"))
                return named(name_of(node), *(self.read(each, depth + 1) for each in arguments))
            case "qualified_name" | "alias_qualified_name" | "member_access_expression":
                return self._qualified(node, depth)
            case "nullable_type":
                return named(NULLABLE, self.read(inner, depth + 1))
            case "array_type":
                return self._array(node, depth)
            case "pointer_type":
                return TypeRef(Form.POINTER, arguments=(self.read(inner, depth + 1),))
            case "function_pointer_type":
                return TypeRef(Form.FUNCTION_POINTER)
            case "tuple_type":
                return _tuple(
                    [self.read(each.child_by_field_name("type"), depth + 1) for each in parts(node)]
                )
            case "scoped_type" | "ref_type":
                return self.read(inner, depth + 1)
        return UNKNOWN

    def _identifier(self, name: str) -> TypeRef:
        for form, names in ((Form.METHOD_PARAMETER, self.of_method), (Form.TYPE_PARAMETER, self.of_type)):
            if name in names:  # an inner parameter hides an outer one of the same name
                return TypeRef(form, number=max(at for at, each in enumerate(names) if each == name))
        if self.aliases and name in self.aliases:
            return self.aliases[name]
        return named(TYPE_OF_KEYWORD.get("object" if name == "dynamic" else name, name))

    def _qualified(self, node: Node, depth: int) -> TypeRef:
        last = TypeScope().read(node.child_by_field_name("name"))
        arguments = parts(child(node.child_by_field_name("name"), "type_argument_list"))
        own = [self.read(each, depth + 1) for each in arguments]
        if node.type == "alias_qualified_name":
            return named(last.name, *own)
        first = self.read(node.children[0], depth + 1)
        if first.form is not Form.NAMED:
            return UNKNOWN
        return named(f"{first.name}.{last.name}", *first.arguments, *own)

    def _array(self, node: Node, depth: int) -> TypeRef:
        ranks = []  # innermost first: in `int[][,]` the last rank is that of the elements
        element: Node | None = node
        while element is not None and element.type == "array_type":
            rank = element.child_by_field_name("rank")
            ranks.append(1 + sum(each.type == "," for each in rank.children) if rank else 1)
            element = element.child_by_field_name("type")
        result = self.read(element, depth + 1)
        for number in ranks[:_MAX_NESTING]:
            result = TypeRef(Form.ARRAY, arguments=(result,), number=number)
        return result


def named(name: str, *arguments: TypeRef) -> TypeRef:
    return TypeRef(Form.NAMED, name, arguments)


def simple_name(written: TypeRef) -> str:
    return written.name.rpartition(".")[2]


def without_nullable(written: TypeRef) -> TypeRef:
    return written.arguments[0] if written.name == NULLABLE else written


def with_aliases(written: TypeRef, aliases: Mapping[str, TypeRef]) -> TypeRef:
    """Expands the aliases that another file declares with `global using`."""
    if not aliases:
        return written
    head, dot, rest = written.name.partition(".")
    arguments = tuple(with_aliases(argument, aliases) for argument in written.arguments)
    if head in aliases and dot:
        return named(f"{aliases[head].name}.{rest}", *aliases[head].arguments, *arguments)
    return aliases[head] if head in aliases and not arguments else replace(written, arguments=arguments)


def can_be(written: TypeRef, reported: TypeRef, any_generic: bool = False) -> bool:
    """`any_generic` lets any generic parameter stand for any other: closures renumber them."""
    if written.name == NULLABLE:
        inner = written.arguments[0]
        if reported.name == "System.Nullable" and len(reported.arguments) == 1:
            return can_be(inner, reported.arguments[0], any_generic)
        is_value = inner.name in KEYWORD_OF_TYPE and inner.name not in _REFERENCE_KEYWORDS
        return not is_value and not reported.is_struct and can_be(inner, reported, any_generic)
    generic = (Form.TYPE_PARAMETER, Form.METHOD_PARAMETER)
    if any_generic and written.form in generic:
        return reported.form in generic
    if written.form is not reported.form or written.number != reported.number or written is UNKNOWN:
        return False
    # A nested type also takes the arguments of the types around it, which the source may leave out.
    omitted = len(reported.arguments) - len(written.arguments)
    if omitted < 0 or (omitted and "." in reported.name):
        return False
    return _same_name(written.name, reported.name) and all(
        can_be(ours, theirs, any_generic)
        for ours, theirs in zip(written.arguments, reported.arguments[omitted:], strict=True)
    )


def precision(written: TypeRef, reported: TypeRef) -> int:
    """Of two written types that can be the reported one, the one that spells out more of it is."""
    if written.name == NULLABLE:
        if reported.name == "System.Nullable" and reported.arguments:
            return precision(written.arguments[0], reported.arguments[0])
        return precision(written.arguments[0], reported) - 1  # `T?` beside `T` is a Nullable
    own = 2 * written.name.count(".") if "." in reported.name else 0
    pairs = zip(reversed(written.arguments), reversed(reported.arguments), strict=False)
    return own + sum(precision(ours, theirs) for ours, theirs in pairs)


def _same_name(written: str, reported: str) -> bool:
    namespace, _, name = reported.rpartition(".")
    if namespace:
        return f".{namespace}.{plain_type_name(name)}".endswith(f".{written}")
    return written not in KEYWORD_OF_TYPE and written.rpartition(".")[2] == plain_type_name(name)


def _tuple(elements: Sequence[TypeRef]) -> TypeRef:
    if len(elements) > 7:  # the eighth argument holds the rest
        return named(_TUPLE, *elements[:7], _tuple(elements[7:]))
    return named(_TUPLE, *elements)
