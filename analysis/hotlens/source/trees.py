"""Walks tree-sitter's syntax trees, in any language."""

from collections.abc import Container, Iterator

from tree_sitter import Node

Extent = tuple[int, int]  # byte offsets; the end is exclusive


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def extent_of(node: Node) -> Extent:
    return node.start_byte, node.end_byte


def covers(outer: Extent, inner: Extent) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def child(node: Node | None, *kinds: str) -> Node | None:
    return next((each for each in node.children if each.type in kinds), None) if node else None


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def descendants(node: Node, not_into: Container[str] = ()) -> Iterator[Node]:
    """The node and all named nodes below it, in text order."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        if current is node or current.type not in not_into:
            pending += reversed(current.named_children)
