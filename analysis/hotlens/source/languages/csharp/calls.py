"""Finds what a name in an expression refers to. A receiver of unknown type refers to nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from hotlens.runtimes.clr.signatures import Form
from hotlens.source.languages.csharp.declarations import (
    Declaration,
    Kind,
    TypeDeclaration,
    without_spare_constructors,
)
from hotlens.source.languages.csharp.inference import Inference, Typed, target_type
from hotlens.source.languages.csharp.overloads import Argument, Fit, Overloads
from hotlens.source.languages.csharp.sampled import Sampled
from hotlens.source.languages.csharp.syntax import called_name, name_of, parts, split_access
from hotlens.source.languages.csharp.type_syntax import simple_name, without_nullable
from hotlens.source.languages.csharp.variables import variable_at
from hotlens.source.trees import child

_OVERRIDABLE = frozenset({"virtual", "abstract", "override"})
_CREATIONS = ("object_creation_expression", "implicit_object_creation_expression")
_NOT_VALUES = frozenset({
    "type_argument_list", "qualified_name", "attribute", "base_list", "labeled_statement", "goto_statement",
    "subpattern", "with_initializer", "let_clause", "join_into_clause",
})  # fmt: skip


@dataclass
class Callees:
    declarations: Sequence[Declaration] = ()
    library: Sequence[Sampled] = ()  # sampled functions of types that have no source here
    certain: bool = False


@dataclass(frozen=True)
class _Use:
    names: Sequence[str]  # of the members that it can mean, as metadata spells them
    arguments: Sequence[Argument] | None = None  # None unless it is a call
    type_arguments: int = 0
    is_exact_type: bool = False  # no override can run in the member's place


class CallResolver:
    """`sampled_named` lists the sampled members of a name, and `declarations_of` finds their types."""

    def __init__(
        self,
        inference: Inference,
        sampled_named: Callable[[str], Sequence[Sampled]],
        declarations_of: Callable[[Sampled], Sequence[TypeDeclaration]],
    ) -> None:
        self._inference, self._overloads = inference, Overloads(inference)
        self._sampled_named, self._declarations_of = sampled_named, declarations_of

    def resolve(self, token: Node, where: Declaration) -> Callees:
        if creation := _creation_at(token):
            return self._constructors(creation, where)
        name = token.parent if token.parent and token.parent.type == "generic_name" else token
        if token.type != "identifier" or (use := _use_of(name)) is None:
            return Callees()
        receiver, _ = split_access(use)
        initialized = _initialized_by(use)
        if receiver is None and initialized is None and variable_at(name, where.member):
            return Callees()
        if receiver is None and (local := self._inference.local_functions(name, where)):
            return Callees(local, certain=True)
        receiver = receiver or initialized
        wanted = self._read_use(use, name, receiver, where)
        if wanted is None:
            return Callees()
        for typed in self._inference.receivers(receiver, where):
            if found := self._members(typed, wanted, where, is_written=receiver is not None):
                return found
        return Callees()

    def _read_use(self, use: Node, name: Node, receiver: Node | None, where: Declaration) -> _Use | None:
        word, outer = name_of(name), use.parent
        is_exact = receiver is not None and receiver.type in ("base", "object_creation_expression")
        if outer and outer.type == "invocation_expression":
            arguments = self._overloads.arguments(outer.child_by_field_name("arguments"), where)
            return _Use([word], arguments, len(parts(child(name, "type_argument_list"))), is_exact)
        call = outer.parent.parent if outer and outer.type == "argument" and outer.parent else None
        if call and name_of(called_name(call)[1]) == "nameof":
            return None
        prefixes = ["", "get_"]
        if outer and outer.type == "assignment_expression" and outer.children[0] == use:
            operator = outer.children[1].type
            compound = ["get_", "set_", *{"+=": ["add_"], "-=": ["remove_"]}.get(operator, [])]
            prefixes = ["set_"] if operator == "=" else compound
        elif outer and outer.type.endswith("unary_expression") and child(outer, "++", "--"):
            prefixes = ["get_", "set_"]
        return _Use([prefix + word for prefix in prefixes], is_exact_type=is_exact)

    def _members(self, typed: Typed, use: _Use, where: Declaration, is_written: bool) -> Callees | None:
        """None if the type has no member of the name, so that the search may go on."""
        lineage = self._inference.lineage(self._inference.resolve(typed))
        field_name = use.names[0].removeprefix("get_").removeprefix("set_")
        maybe: list[Declaration] = []
        is_named = False
        for declared in lineage:
            members = _callable(declared, use.names)
            if not members and use.arguments is None and any(field_name in part.values for part in declared):
                return Callees()
            is_named |= bool(members)
            chosen, fit = self._choose(members, use)
            maybe += [each for each in chosen if _shape(each) not in map(_shape, maybe)]
            if fit is Fit.EXACT or (members and members[0].kind is Kind.ACCESSOR):
                return self._dispatch(maybe, use, is_closed=True)
        if is_written and not typed.is_type_name:
            extensions = self._extensions(typed, use, where)
            if lineage and (maybe or extensions):
                is_closed = not any(map(self._has_unknown_base, lineage))
                return self._dispatch(maybe + extensions, use, is_closed)
            if not lineage and (library := self._library(typed, use)):
                return library
            if extensions:  # never certain: a library type may have a member by this name, which would win
                return Callees(extensions)
        elif maybe:
            return self._dispatch(maybe, use, is_closed=not any(map(self._has_unknown_base, lineage)))
        elif not lineage:
            return self._library(typed, use)
        return Callees() if is_named else None

    def _choose(self, members: Sequence[Declaration], use: _Use) -> tuple[list[Declaration], Fit]:
        if use.arguments is None:
            return list(members), Fit.MAYBE
        return self._overloads.choose(members, use.arguments, use.type_arguments)

    def _has_unknown_base(self, declared: Sequence[TypeDeclaration]) -> bool:
        """Whether a base class from a library may bring more overloads."""
        unknown = (base for base in self._inference.bases(declared) if not self._inference.resolve(base))
        return any(
            not (name[:1] == "I" and name[1:2].isupper()) for name in (simple_name(b.type) for b in unknown)
        )

    def _dispatch(self, members: list[Declaration], use: _Use, is_closed: bool) -> Callees:
        overridable = [] if use.is_exact_type else [member for member in members if _is_overridable(member)]
        overrides = [each for member in overridable for each in self._overrides(member)]
        found = list(dict.fromkeys(members + overrides))
        return Callees(found, certain=is_closed and len(members) == 1 and not overridable)

    def _overrides(self, member: Declaration) -> list[Declaration]:
        found = []
        for declared in self._types_with(member.name):
            if any(each[0].name == member.owner.name for each in self._inference.lineage(declared)[1:]):
                found += [
                    other
                    for part in declared
                    for other in part.named(member.name)
                    if len(other.parameters or ()) == len(member.parameters or ())
                    and ("override" in other.modifiers or member.owner.node.type == "interface_declaration")
                ]
        return found

    def _types_with(self, name: str) -> list[Sequence[TypeDeclaration]]:
        one_of_each = {(each.function.module, each.origin.owner): each for each in self._sampled_named(name)}
        return [declared for each in one_of_each.values() if (declared := self._declarations_of(each))]

    def _extensions(self, receiver: Typed, use: _Use, where: Declaration) -> list[Declaration]:
        seen = self._inference.namespaces_seen_from(where.owner)
        names = {simple_name(without_nullable(receiver.type))}
        for declared in self._inference.lineage(self._inference.resolve(receiver)):
            names.update(simple_name(base.type) for base in self._inference.bases(declared))
        methods = [
            method
            for name in use.names
            for declared in self._types_with(name)
            for method in _callable(declared, [name])
            if method.owner.name.namespace in seen and _extends(method, names)
        ]
        if use.arguments is None:
            return methods
        return self._overloads.choose(methods, [Argument(receiver), *use.arguments])[0]

    def _library(self, typed: Typed, use: _Use) -> Callees | None:
        written = without_nullable(typed.type)
        qualifier = written.name.rpartition(".")[0]
        seen = self._inference.namespaces_seen_from(typed.written_in)
        fits = {}
        for function in (each for name in use.names for each in self._sampled_named(name)):
            owner, signature = function.origin.owner, function.signature
            is_explicit = "." in function.origin.member[1:]  # an interface's member, not the type's own
            if is_explicit or owner.nesting != ((simple_name(written), len(written.arguments)),):
                continue
            # Projects import the common System namespaces implicitly.
            is_seen = owner.namespace in seen or owner.namespace.partition(".")[0] == "System"
            is_meant = owner.namespace == qualifier if qualifier else is_seen
            if not is_meant or self._declarations_of(function):
                continue
            if use.arguments is None or signature is None:
                fits[function] = Fit.EXACT if function.name[:4] in ("get_", "set_") else Fit.MAYBE
            elif len(use.arguments) == len(signature.parameters):
                pairs = zip(use.arguments, signature.parameters, strict=True)
                each_fit = (
                    self._overloads.fit(ours, Typed(theirs, typed.written_in)) for ours, theirs in pairs
                )
                fits[function] = min(each_fit, default=Fit.EXACT)
        best = max(fits.values(), default=Fit.NO)
        found = [function for function, fit in fits.items() if fit == best != Fit.NO]
        is_certain = (typed.is_type_name or use.is_exact_type) and best is Fit.EXACT and len(found) == 1
        return Callees((), found, is_certain) if found else None

    def _constructors(self, creation: Node, where: Declaration) -> Callees:
        inference, typed = self._inference, None
        if creation.type == "constructor_initializer":
            typed = inference.type_of(child(creation, "this", "base"), where)
        elif written := creation.child_by_field_name("type") or target_type(creation, where):
            typed = inference.written(written, where.scope, where.owner)
        if typed is None:
            return Callees()
        arguments = self._overloads.arguments(child(creation, "argument_list"), where)
        use = _Use([".ctor"], arguments, is_exact_type=True)
        declared = inference.resolve(typed)
        if not declared:
            return self._library(typed, use) or Callees()
        chosen, _ = self._choose(without_spare_constructors(_callable(declared, use.names)), use)
        return Callees(chosen, certain=len(chosen) == 1)


def _callable(declared: Sequence[TypeDeclaration], names: Sequence[str]) -> list[Declaration]:
    members = [
        member for part in declared for name in names for member in part.named(name) if not member.interface
    ]
    # The definition of a partial member stands back for its implementation.
    implemented = [_shape(member) for member in members if member.bodies]
    definitions = [each for each in members if not each.bodies and "partial" in each.modifiers]
    return [each for each in members if each not in definitions or _shape(each) not in implemented]


def _shape(member: Declaration) -> object:
    """Equal for members of which one hides, overrides or implements the other."""
    parameters = [(each.by_reference, member.scope.read(each.type)) for each in member.parameters or ()]
    return member.name, len(member.generics), parameters


def _is_overridable(member: Declaration) -> bool:
    if "static" in member.modifiers or "sealed" in member.modifiers | member.owner.modifiers:
        return False
    return bool(member.modifiers & _OVERRIDABLE) or member.owner.node.type == "interface_declaration"


def _extends(method: Declaration, type_names: set[str]) -> bool:
    if not method.parameters or not method.parameters[0].is_receiver:
        return False
    extended = without_nullable(method.scope.read(method.parameters[0].type))
    return extended.form is Form.METHOD_PARAMETER or simple_name(extended) in type_names


def _creation_at(token: Node) -> Node | None:
    """The `new` expression or constructor initializer whose keyword or type name this is."""
    node, parent = token, token.parent
    for kind, place in (("generic_name", 0), ("qualified_name", -1)):
        if parent and parent.type == kind and parent.children[place] == node:
            node, parent = parent, parent.parent
    if parent and parent.type == "constructor_initializer":
        return parent if token.type in ("this", "base") else None
    return parent if parent and parent.type in _CREATIONS else None


def _use_of(name: Node) -> Node | None:
    """The whole `receiver.Name`, or None if the name is not used as a value."""
    parent = name.parent
    if parent is None or parent.type in _NOT_VALUES or parent.type.endswith("_type"):
        return None
    if parent.child_by_field_name("name") == name:
        return parent if split_access(parent)[1] == name else None
    is_label = name.next_sibling and name.next_sibling.type == "=" and parent.type.startswith("anonymous")
    is_type = name in (parent.child_by_field_name("type"), parent.child_by_field_name("returns"))
    return None if is_label or is_type else name


def _initialized_by(use: Node) -> Node | None:
    """The `new` expression, if this is the name in its `{ Name = value }`."""
    assignment = use.parent
    if assignment is None or assignment.type != "assignment_expression" or assignment.children[0] != use:
        return None
    initializer = assignment.parent
    return initializer.parent if initializer and initializer.type == "initializer_expression" else None
