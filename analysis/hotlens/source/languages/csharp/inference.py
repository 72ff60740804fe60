"""Works out the type of an expression, as far as declarations in the source state it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from hotlens.runtimes.clr.signatures import TYPE_OF_KEYWORD, Form, TypeRef
from hotlens.source.languages.csharp.catalog import GlobalUsings
from hotlens.source.languages.csharp.declarations import Declaration, TypeDeclaration
from hotlens.source.languages.csharp.syntax import called_name, name_of, parts, split_access
from hotlens.source.languages.csharp.type_syntax import (
    TypeScope,
    named,
    simple_name,
    with_aliases,
    without_nullable,
)
from hotlens.source.languages.csharp.variables import variable_at
from hotlens.source.trees import child, covers, extent_of, text_of

Parts = Sequence[TypeDeclaration]  # of one type

_MAX_DEPTH = 24
_LITERALS = {
    "string_literal": "string",
    "verbatim_string_literal": "string",
    "raw_string_literal": "string",
    "interpolated_string_expression": "string",
    "character_literal": "char",
    "boolean_literal": "bool",
}
_NUMBER_SUFFIXES = {"ul": "ulong", "lu": "ulong", "l": "long", "u": "uint", "f": "float", "m": "decimal"}
_ARITHMETIC = [TYPE_OF_KEYWORD[keyword] for keyword in ("int", "long", "float", "double")]
_OF_ELEMENTS = frozenset({
    "List", "IList", "IReadOnlyList", "IEnumerable", "ICollection", "IReadOnlyCollection", "HashSet",
    "Queue", "Stack", "Span", "ReadOnlySpan", "ImmutableArray",
})  # fmt: skip


@dataclass(frozen=True)
class Typed:
    type: TypeRef
    written_in: TypeDeclaration  # where its name is looked up
    is_type_name: bool = False  # the expression names the type itself, as in `Math.Abs`


class Inference:
    """`types_named` lists the known declarations of a simple name, as seen from a type."""

    def __init__(
        self,
        types_named: Callable[[str, TypeDeclaration], Parts],
        global_usings: Callable[[TypeDeclaration], GlobalUsings],
    ) -> None:
        self._types_named, self._global_usings = types_named, global_usings

    def resolve(self, typed: Typed) -> Parts:
        """The type's declarations; none if it is not declared in the known source."""
        written = without_nullable(typed.type)
        if written.form is not Form.NAMED:
            return []
        namesakes = [
            each
            for each in self._types_named(simple_name(written), typed.written_in)
            if len(written.arguments) in (each.name.nesting[-1][1], each.name.arity)
            and ("file" not in each.modifiers or each.outline is typed.written_in.outline)
        ]
        for prefixes in self._prefixes(typed.written_in) if namesakes else ():
            wanted = {f"{prefix}.{written.name}".lstrip(".") for prefix in prefixes}
            if found := [each for each in namesakes if _dotted(each) in wanted]:
                return found if len({each.name for each in found}) == 1 else []
        return []

    def namespaces_seen_from(self, context: TypeDeclaration) -> set[str]:
        return {prefix for prefixes in self._prefixes(context) for prefix in prefixes}

    def lineage(self, declared: Parts) -> list[Parts]:
        """The type, then its known base types and interfaces, nearest first."""
        found = [declared] if declared else []
        for current in found:
            for base in self.bases(current):
                resolved = self.resolve(base)
                if resolved and all(resolved[0].name != each[0].name for each in found):
                    found.append(resolved)
        return found

    def bases(self, declared: Parts) -> list[Typed]:
        return [
            self.written(base.child_by_field_name("type") or base, part.scope, part)
            for part in declared
            for base in parts(child(part.node, "base_list"))
            if base.type != "argument_list"
        ]

    def own_type(self, part: TypeDeclaration) -> Typed:
        generics = [TypeRef(Form.TYPE_PARAMETER, number=number) for number in range(part.name.arity)]
        return Typed(named(_dotted(part), *generics), part)

    def implicit_receivers(self, context: TypeDeclaration) -> Iterator[Typed]:
        """The types whose members can be named without a receiver, in the order they are searched."""
        part: TypeDeclaration | None = context
        while part:
            yield self.own_type(part)
            part = part.outer
        for imported in (*context.outline.static_usings, *self._global_usings(context).statics):
            yield Typed(imported, context, is_type_name=True)

    def written(self, node: Node | None, scope: TypeScope, context: TypeDeclaration) -> Typed:
        return Typed(with_aliases(scope.read(node), self._global_usings(context).aliases), context)

    def type_of(self, node: Node | None, where: Declaration, depth: int = 0) -> Typed | None:
        """None if it cannot be told. `where` is the declaration that the expression is in."""
        typed = self._type_of(node, where, depth + 1) if node and depth < _MAX_DEPTH else None
        return typed if typed and without_nullable(typed.type).form in (Form.NAMED, Form.ARRAY) else None

    def local_functions(self, name: Node, where: Declaration) -> list[Declaration]:
        for closure in reversed(where.member.closures):
            block = closure.node.parent
            if block and block.type == "global_statement":
                block = block.parent
            if closure.name == name_of(name) and block and covers(extent_of(block), extent_of(name)):
                return [closure]
        return []

    def _type_of(self, node: Node, where: Declaration, depth: int) -> Typed | None:
        context, inner = where.owner, parts(node)
        if keyword := _literal_type(node):
            return Typed(named(TYPE_OF_KEYWORD[keyword]), context)
        match node.type:
            case "this":
                return self.own_type(context)
            case "base":
                return next(iter(self.bases(self.resolve(self.own_type(context)))), None)
            case "object_creation_expression" | "cast_expression" | "array_creation_expression":
                return self.written(node.child_by_field_name("type"), where.scope, context)
            case "as_expression":
                return self.written(node.child_by_field_name("right"), where.scope, context)
            case "parenthesized_expression" | "postfix_unary_expression" | "checked_expression" if inner:
                return self.type_of(inner[0], where, depth)
            case "conditional_access_expression" if inner:
                return self.type_of(inner[-1], where, depth)
            case "prefix_unary_expression" | "binary_expression":
                return self._arithmetic(node, where, depth)
            case "await_expression" if inner:
                task = self.type_of(inner[0], where, depth)
                if task and simple_name(task.type) in ("Task", "ValueTask"):
                    return _argument_of(task)
            case "element_access_expression" if not child(child(inner[-1], "argument"), "range_expression"):
                return _element_of(self.type_of(inner[0], where, depth))
            case "invocation_expression":
                return self._returned(node, where, depth)
            case "identifier" | "generic_name" | "member_access_expression" | "member_binding_expression":
                return self._value(node, where, depth)
            case "predefined_type" | "alias_qualified_name":
                return self._type_name(node, where)
        return None

    def _arithmetic(self, node: Node, where: Declaration, depth: int) -> Typed | None:
        if child(node, "+", "-", "*", "/", "%") is None:
            return None
        operands = [self.type_of(each, where, depth + 3) for each in parts(node)]
        names = [each.type.name if each else "" for each in operands]
        if "System.String" in names and child(node, "+"):
            return Typed(named("System.String"), where.owner)
        if names and all(name in _ARITHMETIC for name in names):
            return Typed(named(max(names, key=_ARITHMETIC.index)), where.owner)
        return None

    def _value(self, node: Node, where: Declaration, depth: int) -> Typed | None:
        receiver, name = split_access(node)
        if name is None:
            return None
        if receiver is None and (variable := variable_at(name, where.member)):
            if variable.type and variable.type.type != "implicit_type":
                return self.written(variable.type, where.scope, where.owner)
            if variable.element_of:
                return _element_of(self.type_of(variable.element_of, where, depth))
            value = self.type_of(variable.value, where, depth)
            return None if value is None or value.is_type_name else value
        receivers = self.receivers(receiver, where, depth)
        for each in receivers:
            for part in (part for declared in self.lineage(self.resolve(each)) for part in declared):
                if name_of(name) in part.values:
                    return self.written(part.values[name_of(name)], part.scope, part)
        if receiver is None or (receivers and receivers[0].is_type_name):
            return self._type_name(node, where)
        return None

    def _type_name(self, node: Node, where: Declaration) -> Typed:
        """A name that is no known variable or member. It may yet be a namespace, or an inherited member."""
        return Typed(self.written(node, where.scope, where.owner).type, where.owner, is_type_name=True)

    def _returned(self, invocation: Node, where: Declaration, depth: int) -> Typed | None:
        receiver, name = called_name(invocation)
        if name is None or (receiver is None and variable_at(name, where.member)):
            return None
        if receiver and name_of(name) == "ConfigureAwait":
            return self.type_of(receiver, where, depth)
        methods = [] if receiver else self.local_functions(name, where)
        for each in () if methods else self.receivers(receiver, where, depth):
            lineage = self.lineage(self.resolve(each))
            if methods := [
                method for declared in lineage for part in declared for method in part.named(name_of(name))
            ]:
                break
        results = [self.written(method.returns, method.scope, method.owner) for method in methods]
        return results[0] if len({result.type for result in results}) == 1 else None

    def receivers(self, receiver: Node | None, where: Declaration, depth: int = 0) -> list[Typed]:
        """The types to look a member up in, given what stands before its dot."""
        if receiver is None:
            return list(self.implicit_receivers(where.owner))
        typed = self.type_of(receiver, where, depth)
        return [typed] if typed else []

    def _prefixes(self, context: TypeDeclaration) -> Iterator[list[str]]:
        prefix = _dotted(context)
        while prefix:
            yield [prefix]
            prefix = prefix.rpartition(".")[0]
        yield [""]
        yield [*context.outline.usings, *self._global_usings(context).namespaces]


def target_type(value: Node, where: Declaration) -> Node | None:
    """The type that a `new()` or a lambda is converted to, where it is declared right there."""
    holder = value.parent
    if holder and holder.type == "variable_declarator" and holder.parent:
        return holder.parent.child_by_field_name("type")
    if holder and holder.type in ("arrow_expression_clause", "return_statement", "property_declaration"):
        return None if where.is_state_machine else where.returns
    return None


def _dotted(part: TypeDeclaration) -> str:
    return ".".join((part.name.namespace, *(name for name, _ in part.name.nesting))).lstrip(".")


def _argument_of(typed: Typed) -> Typed | None:
    arguments = without_nullable(typed.type).arguments
    return Typed(arguments[0], typed.written_in) if len(arguments) == 1 else None


def _element_of(typed: Typed | None) -> Typed | None:
    if typed is None:
        return None
    collection = without_nullable(typed.type)
    has_elements = collection.form is Form.ARRAY or simple_name(collection) in _OF_ELEMENTS
    return _argument_of(typed) if has_elements else None


def _literal_type(node: Node) -> str:
    if node.type not in ("integer_literal", "real_literal"):
        return "" if child(node, "string_literal_encoding") else _LITERALS.get(node.type, "")
    digits = text_of(node).lower().replace("_", "")
    is_real = node.type == "real_literal"
    for suffix, keyword in _NUMBER_SUFFIXES.items():
        if digits.endswith(suffix) and is_real == (suffix in "fm"):
            return keyword
    return "double" if is_real else "int" if len(digits) < 10 else ""
