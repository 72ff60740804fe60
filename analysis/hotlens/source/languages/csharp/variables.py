"""The local variables and parameters of a member, and which of them a name refers to."""

from dataclasses import dataclass

from tree_sitter import Node

from hotlens.source.languages.csharp.declarations import Declaration, Kind
from hotlens.source.languages.csharp.syntax import FUNCTIONS, after, modifiers_of, name_of
from hotlens.source.memos import kept_with_first
from hotlens.source.trees import Extent, ancestors, covers, descendants, extent_of

_SCOPES = FUNCTIONS | {
    "block", "for_statement", "foreach_statement", "while_statement", "using_statement", "fixed_statement",
    "catch_clause", "switch_body", "switch_expression_arm", "query_expression",
}  # fmt: skip
_DECLARING = frozenset({
    "variable_declarator", "declaration_expression", "declaration_pattern", "recursive_pattern",
    "list_pattern", "catch_declaration", "parenthesized_variable_designation", "tuple_pattern", "var_pattern",
    "from_clause", "let_clause", "join_clause", "join_into_clause", "query_expression",
})  # fmt: skip


@dataclass(frozen=True)
class Variable:
    scope: Extent
    type: Node | None  # None or `var` if it is not written
    value: Node | None = None  # what it starts as
    element_of: Node | None = None  # the collection that a `foreach` takes it from
    is_constant: bool = False


def variable_at(use: Node, member: Declaration) -> Variable | None:
    visible = [
        each for each in _variables(member).get(name_of(use), ()) if covers(each.scope, extent_of(use))
    ]
    return min(visible, key=lambda each: each.scope[1] - each.scope[0], default=None)


@kept_with_first
def _variables(member: Declaration) -> dict[str, list[Variable]]:
    found: dict[str, list[Variable]] = {}
    for function in (member, *member.closures):
        for parameter in function.parameters or ():
            found.setdefault(parameter.name, []).append(Variable(function.extent, parameter.type))
    if member.kind is Kind.TOP_LEVEL:
        found.setdefault("args", []).append(Variable(member.extent, None))
    for body in member.bodies:
        for node in descendants(body):
            if node.type == "foreach_statement" and (name := node.child_by_field_name("left")):
                collection = node.child_by_field_name("right")
                variable = Variable(extent_of(node), node.child_by_field_name("type"), element_of=collection)
                found.setdefault(name_of(name), []).append(variable)
            elif node.type in _DECLARING:
                for name in node.children_by_field_name("name"):
                    found.setdefault(name_of(name), []).append(_declared_by(node, member))
    return found


def _declared_by(node: Node, member: Declaration) -> Variable:
    scope = next((each for each in (node, *ancestors(node)) if each.type in _SCOPES), None)
    extent = extent_of(scope) if scope else member.extent
    declaration = node.parent
    if node.type != "variable_declarator" or declaration is None:
        return Variable(extent, node.child_by_field_name("type"))
    is_constant = declaration.parent is not None and "const" in modifiers_of(declaration.parent)
    return Variable(
        extent, declaration.child_by_field_name("type"), after(node, "="), is_constant=is_constant
    )
