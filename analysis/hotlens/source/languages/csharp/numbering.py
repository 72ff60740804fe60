"""Tells which closure has which of the compiler's numbers, where no PDB does.

The compiler numbers a member's closures scope by scope: first those directly in a scope, in the order
in which they are evaluated, then those of its inner scopes. A block that declares variables is a scope,
and so is any expression for which the compiler makes a temporary. Which expressions those are differs
between versions and between debug and release builds. So this module does not predict the order. It
states which pairs are in a certain order, derives from that the numbers that each closure can have,
and keeps a match only if nothing else fits.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import TypeVar

from tree_sitter import Node

from hotlens.source.languages.csharp.closure_facts import Emitted
from hotlens.source.languages.csharp.declarations import Declaration, Kind
from hotlens.source.languages.csharp.syntax import (
    FUNCTIONS,
    ancestors,
    child,
    covers,
    descendants,
    modifiers_of,
)

K = TypeVar("K", bound=Hashable)

# Syntax that makes no scope of its own, unless it holds one of the _TEMPORARIES.
_TRANSPARENT = frozenset({
    "global_statement", "expression_statement", "local_declaration_statement", "return_statement",
    "variable_declaration", "variable_declarator", "field_declaration", "property_declaration",
    "arrow_expression_clause", "invocation_expression", "member_access_expression", "argument_list",
    "object_creation_expression", "assignment_expression", "binary_expression", "parenthesized_expression",
    "argument", "cast_expression",
})  # fmt: skip
_TEMPORARIES = frozenset({
    "await_expression", "switch_expression", "conditional_access_expression", "is_pattern_expression",
    "declaration_expression", "initializer_expression", "collection_expression", "tuple_expression",
    "interpolated_string_expression", "with_expression", "stackalloc_expression", "range_expression",
    "implicit_stackalloc_expression", "query_expression",
})  # fmt: skip
# Syntax whose parts are compiled in the order in which they are written.
_SEQUENCES = frozenset({"block", "compilation_unit", "declaration_list"})
_MOST_LAMBDAS_PER_CLAUSE = 4


@dataclass(frozen=True)
class _Step:
    node: Node
    is_flat: bool  # the closure is surely in no scope below this node
    is_scoped: bool  # it surely is in one


class Numbering:
    """For the closures that are compiled into one member."""

    def __init__(self, closures: Sequence[Declaration], emitted: Callable[[Declaration], Emitted]) -> None:
        self._closures = [closure for closure in closures if emitted(closure) is not Emitted.NO]
        self._emitted = emitted
        self._paths = {closure: _path_to(closure) for closure in self._closures}
        self._ranges: dict[Declaration, range] = {}

    def allows(self, closure: Declaration, number: int) -> bool:
        if closure not in self._paths:
            return False
        if closure not in self._ranges:
            least, most = 0, _most_methods(closure) - 1
            for other in self._closures:
                if other is not closure:
                    least += self._emitted(other) is Emitted.YES and self.precedes(other, closure)
                    most += 0 if self.precedes(closure, other) else _most_methods(other)
            self._ranges[closure] = range(least, most + 1)
        return number in self._ranges[closure]

    def precedes(self, first: Declaration, second: Declaration) -> bool:
        """Whether `first` surely has the lower number."""
        ours, theirs = self._paths[first], self._paths[second]
        if first.owner is not second.owner or first is second:
            return False
        if covers(first.extent, second.extent) or covers(second.extent, first.extent):
            return covers(first.extent, second.extent) and first.kind is not Kind.QUERY_CLAUSE
        # Initializers run before the constructor's own code, wherever they are written.
        early = [each.member.kind is Kind.INITIALIZER for each in (first, second)]
        if early[0] != early[1]:
            return early[0] and _step_at(ours, first.owner.node.child_by_field_name("body")).is_flat
        shared = sum(
            1 for _ in takewhile(lambda pair: pair[0].node == pair[1].node, zip(ours, theirs, strict=False))
        )
        mine, other = ours[shared - 1], theirs[shared - 1]
        if mine.is_flat and other.is_scoped:
            return True
        if not _is_in_text_order(mine.node) or first.extent > second.extent:
            return False
        return mine.is_flat or other.is_scoped


def narrow(
    options: Mapping[K, Sequence[Declaration]],
    number_of: Callable[[K], int],
    precedes: Callable[[Declaration, Declaration], bool],
) -> dict[K, list[Declaration]]:
    """Drops each option that would leave another numbered item no declaration of its own, in order."""
    left = {key: list(declarations) for key, declarations in options.items()}

    def agree(key: K, mine: Declaration, other: K, theirs: Declaration) -> bool:
        if number_of(key) == number_of(other):
            return mine is theirs
        if mine is theirs:
            return mine.kind is Kind.QUERY_CLAUSE
        return not (precedes(theirs, mine) if number_of(key) < number_of(other) else precedes(mine, theirs))

    changed = True
    while changed:
        changed = False
        for key, declarations in left.items():
            kept = [
                mine
                for mine in declarations
                if all(
                    any(agree(key, mine, other, each) for each in left[other])
                    for other in left
                    if other != key
                )
            ]
            changed |= len(kept) < len(declarations)
            declarations[:] = kept
    return left


def _most_methods(closure: Declaration) -> int:
    is_clause = closure.kind is Kind.QUERY_CLAUSE
    return max(_MOST_LAMBDAS_PER_CLAUSE, len(closure.bodies)) if is_clause else 1


def _step_at(path: Sequence[_Step], node: Node | None) -> _Step:
    return next((step for step in path if step.node == node), path[0])


def _path_to(closure: Declaration) -> list[_Step]:
    """From the root of the file down to the closure's parent node."""
    steps, below = [], closure.node
    is_flat, is_scoped = closure.kind is not Kind.QUERY_CLAUSE, False
    for node in ancestors(closure.node):
        steps.append(_Step(node, is_flat, is_scoped))
        is_flat = is_flat and _is_transparent(node)
        is_scoped = is_scoped or _is_scope(node, below)
        below = node
    return steps[::-1]


def _is_scope(node: Node, below: Node) -> bool:
    if node.type in FUNCTIONS:
        return True
    if node.type == "foreach_statement":
        return node.child_by_field_name("body") == below
    if node.type == "block" and node.parent and not node.parent.type.endswith("_declaration"):
        statements = (each for each in node.named_children if each.type == "local_declaration_statement")
        return any("const" not in modifiers_of(each) for each in statements)
    return False


def _is_transparent(node: Node) -> bool:
    return node.type in _TRANSPARENT and not _makes_temporaries(node)


def _is_in_text_order(node: Node) -> bool:
    return node.type in _SEQUENCES or _is_transparent(node)


@lru_cache(maxsize=4096)
def _makes_temporaries(node: Node) -> bool:
    for each in descendants(node, not_into=FUNCTIONS):
        if each.type in _TEMPORARIES or (each.type == "argument" and child(each, ":", "in", "ref", "out")):
            return True
        if each.type == "assignment_expression" and not child(each, "="):
            return True
        if each.type in ("binary_expression", "local_declaration_statement") and child(each, "??", "using"):
            return True
    return False
