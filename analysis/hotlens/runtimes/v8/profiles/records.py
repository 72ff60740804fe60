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


class _AnyNode(Frame, gc=False, rename="camel"):
    """Before there were call frames, a node had their fields, and counted lines and columns from 1."""

    id: _Id | None = None
    parent: _Id | None = None
    call_frame: msgspec.Raw = msgspec.Raw()  # many nodes have the same, which is then decoded once
    hit_count: float | None = None
    position_ticks: tuple[PositionTicks, ...] | None = None

    def frame_text(self) -> bytes:
        return bytes(self.call_frame) or msgspec.json.encode(
            Frame(self.function_name, self.url, self.script_id, self.line_number - 1, self.column_number - 1)
        )


class Node(_AnyNode, gc=False):
    children: tuple[_Id, ...] | None = None


class NestedNode(_AnyNode, gc=False, rename="camel"):
    children: "tuple[NestedNode, ...] | None" = None
    self_size: float = 0  # in a heap profile

    def flattened(self) -> "list[NestedNode]":
        """Its tree, each node after its children. This gives every node an id and its parent's."""
        found, waiting = [], [self]
        while waiting:
            found.append(waiting.pop())
            waiting += found[-1].children or ()
        found.reverse()
        for row, node in enumerate(found):
            node.id = -1 - row if node.id is None else node.id
            for child in node.children or ():
                child.parent = node.id
        return found


_FRAME = msgspec.json.Decoder(Frame)


def frame_of(text: bytes) -> Frame:
    return decoded(_FRAME, text)
