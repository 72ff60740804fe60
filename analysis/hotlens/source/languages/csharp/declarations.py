"""The outline of a C# file: its types, and everything in them that compiles to a method."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from tree_sitter import Node

from hotlens.runtimes.clr.mangling import TypeName
from hotlens.runtimes.clr.signatures import TypeRef
from hotlens.source.grouping import grouped_by
from hotlens.source.languages.csharp.syntax import Parsed, compact, name_of
from hotlens.source.languages.csharp.type_syntax import TypeScope
from hotlens.source.text import SourceText
from hotlens.source.trees import Extent, Offsets, covers


class Kind(Enum):
    METHOD = auto()  # also operators and finalizers
    ACCESSOR = auto()
    CONSTRUCTOR = auto()
    IMPLICIT_CONSTRUCTOR = auto()  # runs the initializers and the base constructor; each part has one
    TOP_LEVEL = auto()
    INITIALIZER = auto()  # of a field or property: not a method, but it can hold lambdas
    LOCAL_FUNCTION = auto()
    LAMBDA = auto()
    QUERY_CLAUSE = auto()


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Node | None  # None where a lambda leaves it out
    by_reference: bool = False
    is_optional: bool = False
    is_params: bool = False
    is_receiver: bool = False  # of an extension method


@dataclass(eq=False)
class Declaration:
    kind: Kind
    name: str  # as metadata spells it, without an explicit interface; empty for a lambda
    owner: "TypeDeclaration"
    node: Node
    name_extent: Extent
    extent: Extent
    bodies: list[Node]
    parameters: list[Parameter] | None  # None if any list would do, as in `delegate { }`
    modifiers: frozenset[str] = frozenset()
    returns: Node | None = None
    generics: tuple[str, ...] = ()  # its own, after those of its extension block
    interface: Node | None = None
    parent: "Declaration | None" = None  # of a closure: the function or initializer around it
    closures: list["Declaration"] = field(default_factory=list)  # of a member: at all depths, in text order
    is_iterator: bool = False

    @cached_property
    def text(self) -> SourceText:
        return self.owner.outline.text

    @cached_property
    def offsets(self) -> Offsets:
        return *self.name_extent, *self.extent

    @property
    def is_state_machine(self) -> bool:
        return self.is_iterator or "async" in self.modifiers

    @property
    def member(self) -> "Declaration":
        member = self
        while member.parent:
            member = member.parent
        return member

    @property
    def is_copier(self) -> bool:
        """A record's copy constructor, which leaves the type its implicit one."""
        parameters = self.parameters or []
        if self.name != ".ctor" or self.owner.node.type != "record_declaration" or len(parameters) != 1:
            return False
        written = compact(parameters[0].type).rstrip("?").partition("<")[0]
        return written.rpartition(".")[2] == self.owner.name.nesting[-1][0]

    @cached_property
    def scope(self) -> TypeScope:
        inherited = self.parent.scope.of_method if self.parent else ()
        return TypeScope(self.owner.generics, (*inherited, *self.generics), self.owner.aliases)

    @cached_property
    def key(self) -> str:
        """What identifies a member across edits. It is hashed after every key, which text makes cheap."""
        traits = (
            self.owner.name,
            self.kind,
            self.name,
            compact(self.interface),
            len(self.generics),
            tuple((each.by_reference, compact(each.type)) for each in self.parameters or ()),
            compact(self.returns) if self.name.endswith(("Implicit", "Explicit")) else "",
            bool(self.bodies),
        )
        return repr(traits)

    def holds(self, extent: Extent) -> bool:
        """Whether the extent lies in this declaration's own code."""
        if self.kind is Kind.QUERY_CLAUSE:  # the lambda that pairs up range variables spans the clause
            return covers(self.extent, extent)
        return bool(self.bodies) and covers((self.bodies[0].start_byte, self.bodies[-1].end_byte), extent)


@dataclass(eq=False)
class TypeDeclaration:
    """One part of a type; a partial type has several."""

    name: TypeName
    outline: "Outline"
    node: Node
    outer: "TypeDeclaration | None" = None
    generics: tuple[str, ...] = ()  # those of the types around it first
    modifiers: frozenset[str] = frozenset()
    aliases: dict[str, TypeRef] = field(default_factory=dict)
    members: list[Declaration] = field(default_factory=list)
    values: dict[str, Node | None] = field(default_factory=dict)  # the type of each field and property

    @cached_property
    def scope(self) -> TypeScope:
        return TypeScope(self.generics, (), self.aliases)

    @cached_property
    def members_by_name(self) -> dict[str, list[Declaration]]:
        return grouped_by(self.members, lambda member: member.name)

    def named(self, name: str) -> list[Declaration]:
        return self.members_by_name.get(name, [])

    def initializers(self, is_static: bool) -> list[Declaration]:
        return initializers_among(self.members, is_static)


@dataclass(eq=False)
class Outline:
    text: SourceText
    parsed: Parsed
    types: list[TypeDeclaration] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)  # members and closures, in text order
    aliases: dict[str, TypeRef] = field(default_factory=dict)  # those outside any namespace
    usings: list[str] = field(default_factory=list)
    static_usings: list[TypeRef] = field(default_factory=list)

    @property
    def root(self) -> Node:
        return self.parsed.root

    @property
    def has_errors(self) -> bool:
        return self.root.has_error

    @property
    def members(self) -> list[Declaration]:
        return [member for part in self.types for member in part.members]

    @cached_property
    def parts_named(self) -> dict[TypeName, list[TypeDeclaration]]:
        return grouped_by(self.types, lambda part: part.name)

    @cached_property
    def member_keys(self) -> frozenset[str]:
        return frozenset(member.key for member in self.members)

    def parts(self) -> list[object]:
        return [*self.types, *self.declarations]

    def enclosing(self, extent: Extent) -> Declaration | None:
        """The innermost declaration around the extent."""
        around = [each for each in self.declarations if covers(each.extent, extent)]
        return min(reversed(around), key=lambda each: each.extent[1] - each.extent[0], default=None)


def initializers_among(members: Sequence[Declaration], is_static: bool) -> list[Declaration]:
    kind = Kind.INITIALIZER
    return [each for each in members if each.kind is kind and ("static" in each.modifiers) == is_static]


def without_spare_constructors(members: Sequence[Declaration]) -> list[Declaration]:
    """Of namesakes from all parts of a type. It has one implicit constructor, and only if none is written."""
    written = [member for member in members if member.kind is not Kind.IMPLICIT_CONSTRUCTOR]
    implicit = [member for member in members if member.kind is Kind.IMPLICIT_CONSTRUCTOR]
    if not implicit or not all(member.is_copier for member in written):
        return written
    return [*written, max(implicit, key=lambda each: bool(each.owner.initializers(each.name == ".cctor")))]


def read_parameters(node: Node | None) -> list[Parameter]:
    if node is None:
        return []
    if node.type in ("implicit_parameter", "identifier"):
        return [Parameter(name_of(node), None)]
    found = [read_parameter(each) for each in node.named_children if each.type == "parameter"]
    # The grammar puts the pieces of a `params` parameter straight into the list.
    if last := node.child_by_field_name("type"):
        found.append(Parameter(name_of(node.child_by_field_name("name")), last, is_params=True))
    return found


def read_parameter(node: Node) -> Parameter:
    written = node.child_by_field_name("type")
    words = {compact(each) if each.type == "modifier" else each.type for each in node.children}
    inner = written.child_by_field_name("type") if written and written.type == "scoped_type" else written
    return Parameter(
        name_of(node.child_by_field_name("name")),
        written,
        by_reference=bool(words & {"ref", "out", "in"}) or (inner is not None and inner.type == "ref_type"),
        is_optional="=" in words,
        is_params="params" in words,
        is_receiver="this" in words,
    )
