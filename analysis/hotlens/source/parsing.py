"""Parses a text and searches its tree. A large one has checkpoints: a bundle takes seconds."""

from collections.abc import Iterator

from tree_sitter import Language, Node, Parser, Point, Query, QueryCursor

from hotlens.checkpoints import checkpoint

_STRETCH_BYTES = 2**16
_LARGE_BYTES = 2**19


def parsed(language: Language, data: bytes) -> Node:
    parser = Parser(language)
    if len(data) < _LARGE_BYTES:
        return parser.parse(data).root_node
    interruptions: list[BaseException] = []

    def read(offset: int, _: Point) -> bytes:
        try:
            if not interruptions:
                checkpoint()
        except BaseException as error:  # it cannot pass through the parser
            interruptions.append(error)
        return b"" if interruptions else data[offset : offset + _STRETCH_BYTES]

    tree = parser.parse(read)
    if interruptions:
        raise interruptions[0]
    # This tree's nodes would call `read` for their text. Those of the next, which reuses them, do not.
    return parser.parse(data, tree).root_node


def captured(query: Query, root: Node, name: str) -> Iterator[Node]:
    """In no particular order."""
    if root.end_byte < _LARGE_BYTES:
        yield from QueryCursor(query).captures(root).get(name, ())
        return
    for start in range(0, root.end_byte, _STRETCH_BYTES):
        checkpoint()
        cursor, end = QueryCursor(query), start + _STRETCH_BYTES
        cursor.set_byte_range(start, end)
        yield from (node for node in cursor.captures(root).get(name, ()) if start <= node.start_byte < end)
