"""Finds the awaits that a method may have stood at, where the trace tells only the awaits before and after
it."""

from typing import NamedTuple

from tree_sitter import Node

from hotlens.source.languages.csharp.syntax import FUNCTIONS
from hotlens.source.trees import Extent, ancestors, child, covers, descendants, extent_of

_LOOPS = frozenset({"for_statement", "foreach_statement", "while_statement", "do_statement"})


class Candidate(NamedTuple):
    start: int | None  # of its statement; None for `await using`, which awaits where its scope ends
    may_recur: bool


def possible_awaits(
    root: Node, statements: list[Extent], after: Extent | None, before: Extent | None, may_repeat: bool
) -> list[Candidate]:
    """In the order of the text. `statements` are the method's sequence points, and `after` and `before` are
    two of them."""
    whole = min(start for start, _ in statements), max(end for _, end in statements)
    nodes = list(descendants(root.descendant_for_byte_range(*whole) or root, FUNCTIONS))
    if any(node.type == "goto_statement" for node in nodes):
        return []
    sites = [(node, _statement(node, statements)) for node in nodes if child(node, "await")]
    found = []
    for node, statement in sites:
        first, last = _reach(node, statement)
        own = statement if node.type == "await_expression" else _header(node)
        is_alone = sum(covers(own, extent_of(child(other, "await") or other)) for other, _ in sites) == 1
        is_after, is_before = (
            is_alone and each is not None and covers(own, each) for each in (after, before)
        )
        if is_before or (is_after and not may_repeat):
            continue  # it is one of those that the trace always tells
        follows = after is None or (after[0] < last and not is_after)
        precedes = before is None or first < before[1]
        if (follows or _share_loop(node, after)) and (precedes or _share_loop(node, before)):
            start = statement[0] if node.type in ("await_expression", "foreach_statement") else None
            found.append(Candidate(start, start is None or _share_loop(node, statement)))
    return found


def _statement(node: Node, statements: list[Extent]) -> Extent:
    around = [each for each in statements if each[0] <= node.start_byte < each[1]]
    return min(around, key=lambda each: each[1] - each[0], default=extent_of(node))


def _header(node: Node) -> Extent:
    """Of `await foreach` or `await using`."""
    body = node.child_by_field_name("body")
    return node.start_byte, body.start_byte if body else node.end_byte


def _reach(node: Node, statement: Extent) -> Extent:
    """Between which places it awaits."""
    if node.type == "await_expression":
        return statement
    if node.type == "local_declaration_statement":  # `await using` disposes as its block is left
        return extent_of(node)[0], (node.parent or node).end_byte
    return extent_of(node)


def _share_loop(node: Node, other: Extent | None) -> bool:
    loops = (each for each in (node, *ancestors(node)) if each.type in _LOOPS)
    return other is not None and any(covers(extent_of(loop), other) for loop in loops)
