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
from functools import cache, lru_cache
from itertools import takewhile
from typing import TypeVar

from tree_sitter import Node

from hotlens.source.languages.csharp.declarations import Declaration, Kind
from hotlens.source.languages.csharp.syntax import FUNCTIONS, modifiers_of
from hotlens.source.trees import ancestors, child, covers, descendants

K = TypeVar("K", bound=Hashable)

# Syntax that makes no scope of its own, unless it holds one of the _TEMPORARIES.
# Operators and casts are not among them: on nullable values they make temporaries.
_TRANSPARENT = frozenset({
    "global_statement", "expression_statement", "local_declaration_statement", "return_statement",
    "variable_declaration", "variable_declarator", "field_declaration", "property_declaration",
    "arrow_expression_clause", "invocation_expression", "member_access_expression", "argument_list",
    "argument", "object_creation_expression", "parenthesized_expression", "query_expression",
})  # fmt: skip
_TEMPORARIES = frozenset({
    "await_expression", "switch_expression", "conditional_access_expression", "is_pattern_expression",
    "declaration_expression", "initializer_expression", "collection_expression", "tuple_expression",
    "interpolated_string_expression", "with_expression", "stackalloc_expression", "range_expression",
    "implicit_stackalloc_expression",
})  # fmt: skip
# Syntax whose parts are compiled in the order in which they are written.
_SEQUENCES = frozenset({"block", "compilation_unit", "declaration_list"})
_ONE_LAMBDA_CLAUSES = ("where_clause", "let_clause", "select_clause")
# A `select` can be dropped, or become the last lambda of the `from` or `join` before it.
_LAMBDAS_OF_CLAUSE = {
    "from_clause": (2, 2),
    "join_clause": (3, 3),
    "group_clause": (1, 2),
    "select_clause": (0, 1),
}


@dataclass(frozen=True)
class _Step:
    node: Node
    is_flat: bool  # the closure is surely in no scope below this node
    is_scoped: bool  # it surely is in one


class Numbering:
    """For the closures that are compiled into one member."""

    def __init__(
        self, closures: Sequence[Declaration], may_be_left_out: Callable[[Declaration], bool]
    ) -> None:
        self._paths = {closure: _path_to(closure) for closure in closures}
        self._most = {closure: _lambdas_in(closure)[1] for closure in closures}
        self._least = {each: 0 if may_be_left_out(each) else _lambdas_in(each)[0] for each in closures}
        self.numbers_of, self.precedes = cache(self._numbers_of), cache(self._precedes)

    def _numbers_of(self, closure: Declaration) -> range:
        least = sum(count for other, count in self._least.items() if self.precedes(other, closure))
        limit = sum(count for other, count in self._most.items() if not self.precedes(closure, other))
        return range(least, limit)

    def _precedes(self, first: Declaration, second: Declaration) -> bool:
        """Whether `first` surely has the lower number."""
        ours, theirs = self._paths[first], self._paths[second]
        if first.owner is not second.owner or first is second:
            return False
        if covers(first.extent, second.extent) or covers(second.extent, first.extent):
            is_function = first.kind is not Kind.QUERY_CLAUSE or first.node.type in _ONE_LAMBDA_CLAUSES
            return is_function and covers(first.extent, second.extent)
        if (first.member.kind is Kind.INITIALIZER) != (second.member.kind is Kind.INITIALIZER):
            return False
        shared = takewhile(lambda pair: pair[0].node == pair[1].node, zip(ours, theirs, strict=False))
        mine, other = list(shared)[-1]  # at the innermost node that holds both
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
            kept = declarations
            for other in left.keys() - {key}:
                kept = [mine for mine in kept if any(agree(key, mine, other, each) for each in left[other])]
            changed |= len(kept) < len(declarations)
            declarations[:] = kept
    return left


def _lambdas_in(closure: Declaration) -> tuple[int, int]:
    """How many numbers it takes, at least and at most."""
    if closure.node.type == "order_by_clause":
        return len(closure.bodies), len(closure.bodies)
    return _LAMBDAS_OF_CLAUSE.get(closure.node.type, (1, 1))


def _path_to(closure: Declaration) -> list[_Step]:
    """From the root of the file down to the closure's parent node."""
    steps, below = [], closure.node
    is_flat, is_scoped = True, False
    for node in ancestors(closure.node):
        steps.append(_Step(node, is_flat, is_scoped))
        # Arguments of a `params` span are gathered in a temporary. A lambda itself is hardly ever one.
        is_flat = is_flat and _is_transparent(node) and (node.type != "argument" or below == closure.node)
        is_scoped = is_scoped or _is_scope(node, below)
        below = node
    return steps[::-1]


def _is_scope(node: Node, below: Node) -> bool:
    if node.type in FUNCTIONS or node.type in _ONE_LAMBDA_CLAUSES:
        return True
    if node.type == "foreach_statement":
        return node.child_by_field_name("body") == below
    if node.type == "block" and node.parent and not node.parent.type.endswith("_declaration"):
        statements = (each for each in node.named_children if each.type == "local_declaration_statement")
        return any("const" not in modifiers_of(each) for each in statements)
    return False


def _is_transparent(node: Node) -> bool:
    is_statement = node.parent is not None and node.parent.type == "expression_statement"
    is_plain = node.type in _TRANSPARENT or (node.type == "assignment_expression" and is_statement)
    return is_plain and not _makes_temporaries(node)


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
