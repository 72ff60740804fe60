"""A profile's nodes as its JSON has them: listed with ids for their children, or nested."""

from typing import Annotated, Any

import msgspec

from hotlens.runtimes.v8.profiles.documents import decoded

LARGEST_ID = 2**53

_Id = Annotated[int, msgspec.Meta(ge=-LARGEST_ID, le=LARGEST_ID)]


class Frame(msgspec.Struct, gc=False, rename="camel"):
    function_name: Any = None
    url: Any = None
    script_id: Any = 0
    line_number: float = -1  # from 0, as is the column
    column_number: float = -1


class PositionTicks(msgspec.Struct, gc=False):
    line: float
    ticks: float


class Node(msgspec.Struct, gc=False, rename="camel", kw_only=True):
    """Decoding is fastest with the fields in the order in which V8 writes them."""

    id: _Id
    call_frame: msgspec.Raw  # many nodes have the same, which is then decoded once
    hit_count: float | None = None
    children: tuple[_Id, ...] | None = None
    position_ticks: tuple[PositionTicks, ...] | None = None
    parent: _Id | None = None


class NestedNode(Frame, gc=False, rename="camel"):
    """Before there were call frames, a node had their fields, and counted lines and columns from 1."""

    id: _Id | None = None
    call_frame: msgspec.Raw = msgspec.Raw()
    hit_count: float | None = None
    self_size: float = 0  # in a heap profile
    children: "tuple[NestedNode, ...] | None" = None
    position_ticks: tuple[PositionTicks, ...] | None = None

    def subtree(self) -> "list[NestedNode]":
        """Each node after its children."""
        found, waiting = [], [self]
        while waiting:
            found.append(waiting.pop())
            waiting += found[-1].children or ()
        return found[::-1]

    def listed(self) -> list[Node]:
        """In the order of `subtree`."""
        nodes: list[Node] = []
        orphans: list[int] = []
        for each in self.subtree():
            first = len(orphans) - len(each.children or ())
            node = Node(
                id=-1 - len(nodes) if each.id is None else each.id,
                call_frame=each.call_frame or each._own_frame(),
                hit_count=each.hit_count,
                children=tuple(orphans[first:]),
                position_ticks=each.position_ticks,
            )
            orphans[first:] = [node.id]
            nodes.append(node)
        return nodes

    def _own_frame(self) -> msgspec.Raw:
        frame = Frame(
            self.function_name, self.url, self.script_id, self.line_number - 1, self.column_number - 1
        )
        return msgspec.Raw(msgspec.json.encode(frame))


_FRAME = msgspec.json.Decoder(Frame)


def frame_of(text: bytes) -> Frame:
    return decoded(_FRAME, text)
