"""Builds the outline of a C# file from its syntax tree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from hotlens.runtimes.clr.mangling import TOP_LEVEL, TypeName
from hotlens.runtimes.clr.signatures import TypeRef
from hotlens.runtimes.clr.spelling import ASSIGNMENT_OPERATORS, BINARY_OPERATORS, UNARY_OPERATORS
from hotlens.source.languages.csharp.declarations import (
    Declaration,
    Kind,
    Outline,
    Parameter,
    TypeDeclaration,
    initializers_among,
    read_parameter,
    read_parameters,
)
from hotlens.source.languages.csharp.syntax import (
    FUNCTIONS,
    TYPES,
    after,
    attributes_of,
    compact,
    language,
    modifiers_of,
    name_of,
    parse,
    parts,
)
from hotlens.source.languages.csharp.type_syntax import TypeScope
from hotlens.source.text import SourceText
from hotlens.source.trees import child, covers, extent_of, text_of

PROGRAM = TypeName("", (("Program", 0),))

_CLAUSES = (
    "from_clause", "let_clause", "where_clause", "join_clause",
    "order_by_clause", "group_clause", "select_clause",
)  # fmt: skip
_INDEXER_NAME = re.compile(r'IndexerName(?:Attribute)?\s*\(\s*(?:"(\w+)"|nameof\s*\(\s*(\w+))')
_MAX_NESTING = 64


def outline_of(text: SourceText) -> Outline:
    outline = Outline(text, parse(text.data))
    _Outliner(outline).read_namespace(outline.parsed.root, "", {}, 0)
    closures = _read_closures(outline.parsed.root, outline.members)
    outline.declarations = sorted(outline.members + closures, key=lambda each: each.name_extent)
    return outline


@dataclass(frozen=True)
class _Extension:
    """The members of an `extension` block compile to static methods that take these first."""

    generics: tuple[str, ...] = ()
    receiver: Parameter | None = None


class _Outliner:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline

    def read_namespace(self, body: Node, namespace: str, inherited: dict[str, TypeRef], depth: int) -> None:
        aliases, statements = dict(inherited), []
        for node in body.named_children:
            if node.type == "using_directive":
                self._read_using(node, aliases)
            elif node.type in TYPES:
                self._read_type(node, namespace, None, aliases)
            elif node.type == "global_statement":
                statements.append(node)
            elif node.type.endswith("namespace_declaration") and depth < _MAX_NESTING:
                name = compact(node.child_by_field_name("name")).replace("@", "")
                inner = f"{namespace}.{name}" if namespace else name
                self.read_namespace(node.child_by_field_name("body") or node, inner, aliases, depth + 1)
        if depth > 0:
            return
        self._outline.aliases = aliases
        # After a type, statements are what is left of a member with a brace too many.
        if statements and all(
            statements[0].start_byte < each.node.start_byte for each in self._outline.types
        ):
            self._read_top_level(body, statements, aliases)

    def _read_using(self, node: Node, aliases: dict[str, TypeRef]) -> None:
        target = TypeScope().read(parts(node)[-1] if parts(node) else None)
        if child(node, "="):
            aliases[name_of(node.child_by_field_name("name"))] = target
        elif child(node, "static"):
            self._outline.static_usings.append(target)
        else:
            self._outline.usings.append(target.name)

    def _read_top_level(self, root: Node, statements: list[Node], aliases: dict[str, TypeRef]) -> None:
        owner = TypeDeclaration(
            PROGRAM, self._outline, root, modifiers=frozenset({"partial"}), aliases=aliases
        )
        self._outline.types.append(owner)
        # A local function that comes first has a lens of its own on that line.
        first = next(
            (each for each in statements if not child(each, "local_function_statement")), statements[0]
        )
        while first.child_count:
            first = first.children[0]
        extent = statements[0].start_byte, statements[-1].end_byte
        static = frozenset({"static"})
        owner.members.append(
            Declaration(
                Kind.TOP_LEVEL, TOP_LEVEL, owner, root, extent_of(first), extent, statements, None, static
            )
        )

    def _read_type(
        self, node: Node, namespace: str, outer: TypeDeclaration | None, aliases: dict[str, TypeRef]
    ) -> None:
        name = node.child_by_field_name("name")
        if name is None or (outer and len(outer.name.nesting) > _MAX_NESTING):
            return
        generics = _generics_of(node)
        declared = TypeDeclaration(
            TypeName(namespace, (*(outer.name.nesting if outer else ()), (name_of(name), len(generics)))),
            self._outline,
            node,
            outer,
            (*(outer.generics if outer else ()), *generics),
            modifiers_of(node),
            aliases,
        )
        self._outline.types.append(declared)
        if primary := child(node, "parameter_list"):
            _read_primary_constructor(declared, name, primary)
        for member in parts(node.child_by_field_name("body")):
            if member.type in TYPES:
                self._read_type(member, namespace, declared, aliases)
            elif member.type == "extension_declaration":
                receiver = child(member, "receiver_parameter")
                extension = _Extension(_generics_of(member), read_parameter(receiver) if receiver else None)
                for each in parts(child(member, "extension_body")):
                    _MemberReader(declared, each, extension).read()
            else:
                _MemberReader(declared, member, _Extension()).read()
        declared.members += implicit_constructors(declared, declared.members)


class _MemberReader:
    def __init__(self, owner: TypeDeclaration, node: Node, extension: _Extension) -> None:
        self._owner, self._node, self._extension = owner, node, extension
        self._modifiers = modifiers_of(node)
        self._name = node.child_by_field_name("name")
        self._type = node.child_by_field_name("returns") or node.child_by_field_name("type")
        self._parameters = read_parameters(node.child_by_field_name("parameters"))

    def read(self) -> None:
        node = self._node
        match node.type:
            case "method_declaration":
                self._add_method(Kind.METHOD, name_of(self._name), self._name)
            case "constructor_declaration" if name_of(self._name) == self._owner.name.nesting[-1][0]:
                self._add_method(Kind.CONSTRUCTOR, self._constructor_name(), self._name)
            case "destructor_declaration":
                self._add_method(Kind.METHOD, "Finalize", self._name)
            case "operator_declaration" | "conversion_operator_declaration":
                self._add_method(Kind.METHOD, self._operator_name(), child(node, "operator"))
            case "property_declaration" | "event_declaration":
                self._owner.values.setdefault(name_of(self._name), self._type)
                self._add_accessors(name_of(self._name), self._name)
                self._add_initializer(node)
            case "indexer_declaration":
                renamed = _INDEXER_NAME.search(attributes_of(node))
                self._add_accessors(renamed[1] or renamed[2] if renamed else "Item", child(node, "this"))
            case "field_declaration" | "event_field_declaration":
                variables = child(node, "variable_declaration")
                for variable in parts(variables):
                    if variables and variable.type == "variable_declarator":
                        name = name_of(variable.child_by_field_name("name"))
                        self._owner.values[name] = variables.child_by_field_name("type")
                        self._add_initializer(variable)

    def _constructor_name(self) -> str:
        return ".cctor" if "static" in self._modifiers else ".ctor"

    def _operator_name(self) -> str:
        symbol = text_of(self._node.child_by_field_name("operator"))
        if not symbol:
            name = "Implicit" if child(self._node, "implicit") else "Explicit"
        elif "static" not in self._modifiers and symbol in ASSIGNMENT_OPERATORS:
            name = ASSIGNMENT_OPERATORS[symbol]
        else:
            name = (UNARY_OPERATORS if len(self._parameters) == 1 else BINARY_OPERATORS).get(symbol, symbol)
        return f"op_Checked{name}" if child(self._node, "checked") else f"op_{name}"

    def _add_method(self, kind: Kind, name: str, at: Node | None) -> None:
        bodies = [child(self._node, "constructor_initializer"), self._node.child_by_field_name("body")]
        self._add(kind, name, at, self._node, bodies, self._parameters)

    def _add_accessors(self, name: str, at: Node | None) -> None:
        if arrow := child(self._node, "arrow_expression_clause"):
            self._add(Kind.ACCESSOR, f"get_{name}", at, self._node, [arrow], self._parameters)
        for accessor in parts(self._node.child_by_field_name("accessors")):
            keyword = accessor.child_by_field_name("name")
            prefix = "set" if text_of(keyword) == "init" else text_of(keyword)
            value = [] if prefix == "get" else [Parameter("value", self._type)]
            body = accessor.child_by_field_name("body")
            self._add(Kind.ACCESSOR, f"{prefix}_{name}", keyword, accessor, [body], self._parameters + value)

    def _add_initializer(self, node: Node) -> None:
        value, name = after(node, "="), node.child_by_field_name("name")
        if value and "const" not in self._modifiers:
            self._add(Kind.INITIALIZER, f"={name_of(name)}", name, node, [value], [])

    def _add(
        self,
        kind: Kind,
        name: str,
        at: Node | None,
        node: Node,
        bodies: Sequence[Node | None],
        parameters: list[Parameter],
    ) -> None:
        if at is None:
            return
        modifiers, receiver = self._modifiers, self._extension.receiver
        if receiver and "static" not in modifiers:
            parameters = [replace(receiver, is_receiver=True), *parameters]
            modifiers |= {"static"}
        interface = parts(child(self._node, "explicit_interface_specifier"))
        self._owner.members.append(
            Declaration(
                kind,
                name,
                self._owner,
                node,
                extent_of(at),
                extent_of(node),
                [body for body in bodies if body],
                parameters,
                modifiers,
                self._type,
                self._extension.generics + _generics_of(self._node),
                interface[0] if interface else None,
            )
        )


def _read_primary_constructor(owner: TypeDeclaration, name: Node, primary: Node) -> None:
    bases = child(owner.node, "base_list")
    arguments = child(child(bases, "primary_constructor_base_type") or bases, "argument_list")
    parameters = read_parameters(primary)
    owner.values.update({parameter.name: parameter.type for parameter in parameters})
    extent = name.start_byte, (arguments or primary).end_byte
    bodies = [primary, arguments] if arguments else [primary]
    owner.members.append(
        Declaration(Kind.CONSTRUCTOR, ".ctor", owner, owner.node, extent_of(name), extent, bodies, parameters)
    )


def implicit_constructors(owner: TypeDeclaration, members: Sequence[Declaration]) -> list[Declaration]:
    """An instance one stands on the type's name, like a primary one; a static one on its first field."""
    type_name, found = owner.node.child_by_field_name("name"), []
    if type_name is None:  # top-level statements
        return []
    for name, is_static in ((".ctor", False), (".cctor", True)):
        first = next(iter(initializers_among(members, is_static)), None)
        is_class = owner.node.type in ("class_declaration", "record_declaration")
        is_needed = first or (is_class and not is_static and "static" not in owner.modifiers)
        if is_needed and not any(member.name == name and not member.is_copier for member in members):
            home, at = (
                (first.owner, first.name_extent) if first and is_static else (owner, extent_of(type_name))
            )
            modifiers = frozenset({"static"} if is_static else ())
            found.append(
                Declaration(Kind.IMPLICIT_CONSTRUCTOR, name, home, home.node, at, at, [], [], modifiers)
            )
    return found


def _generics_of(node: Node) -> tuple[str, ...]:
    declared = parts(child(node, "type_parameter_list"))
    return tuple(name_of(each.child_by_field_name("name")) for each in declared)


@cache
def _closure_query() -> Query:
    kinds = *sorted(FUNCTIONS), "yield_statement", *_CLAUSES
    return Query(language(), " ".join(f"({kind}) @found" for kind in kinds))


def _read_closures(root: Node, members: Sequence[Declaration]) -> list[Declaration]:
    found = QueryCursor(_closure_query()).captures(root).get("found", [])
    items: list[Node | Declaration] = [*(member for member in members if member.bodies), *found]

    def extent(item: Node | Declaration) -> tuple[int, int]:
        return item.extent if isinstance(item, Declaration) else extent_of(item)

    closures: list[Declaration] = []
    around: list[Declaration] = []
    for item in sorted(items, key=lambda item: (extent(item)[0], -extent(item)[1])):
        while around and not covers(around[-1].extent, extent(item)):
            around.pop()
        if isinstance(item, Declaration):
            around.append(item)
        elif around and item.type == "yield_statement":
            around[-1].is_iterator = True
        elif 0 < len(around) < _MAX_NESTING and (closure := _read_closure(item, around[-1])):
            closure.member.closures.append(closure)
            closures.append(closure)
            around.append(closure)
    return closures


def _read_closure(node: Node, parent: Declaration) -> Declaration | None:
    written = node.child_by_field_name("parameters")
    parameters = read_parameters(written) if written else None
    body = node.child_by_field_name("body") or child(node, "block")
    bodies, name, at = [body] if body else [], "", extent_of(node.children[0])
    if node.type in _CLAUSES:
        before = node.prev_named_sibling
        while before is not None and before.is_extra:
            before = before.prev_named_sibling
        if before is None:  # the first `from` runs in the method itself
            return None
        kind, bodies = Kind.QUERY_CLAUSE, parts(node)
    elif node.type == "local_function_statement":
        identifier = node.child_by_field_name("name") or node
        kind, name, at = Kind.LOCAL_FUNCTION, name_of(identifier), extent_of(identifier)
    else:
        kind, at = Kind.LAMBDA, (node.start_byte, (child(node, "=>", "delegate") or node).end_byte)
    return Declaration(
        kind,
        name,
        parent.owner,
        node,
        at,
        extent_of(node),
        bodies,
        parameters,
        modifiers_of(node),
        node.child_by_field_name("type"),
        _generics_of(node),
        parent=parent,
    )
