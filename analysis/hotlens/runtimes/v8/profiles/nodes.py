"""The call tree of a CPU or heap profile, as columns. Its nodes may come in any order."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.grouping import grouped
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs
from hotlens.runtimes.v8.functions import CallFrame, Functions
from hotlens.runtimes.v8.profiles.records import LARGEST_ID, NestedNode, Node, frame_of

ROOT_NAME = "(root)"

_LARGEST = 2**31 - 1


class Descent(NamedTuple):
    """The nodes that hang from a root, parents first."""

    rows: Longs
    parent: Indexes  # a place in `rows`, or -1
    depth: Longs  # of every row, and 0 for the row -1


class Nodes:
    def __init__(self) -> None:
        self.frames: dict[CallFrame, int] = {}
        self._frame_of_text: dict[bytes, int] = {}
        self._ids, self._frame = array("q"), array("q")
        self._children, self._parents = array("q"), array("q")  # the ids at the ends of each edge
        self._line_ticks = array("d")

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def frame(self) -> Longs:
        """Of each row, its number in `frames`."""
        return np.array(self._frame)

    @property
    def line_ticks(self) -> Longs:
        """Three columns: a node's row, a line, and its ticks."""
        return bounded_column(self._line_ticks).reshape(-1, 3).T

    def extend(self, nodes: Sequence[Node] | Sequence[NestedNode]) -> None:
        first, known = len(self), self._frame_of_text
        texts = (bytes(node.call_frame) or node.frame_text() for node in nodes)
        self._frame.fromlist([known[text] if text in known else self._add_frame(text) for text in texts])
        ids = [-1 - row if node.id is None else node.id for row, node in enumerate(nodes, first)]
        self._ids.fromlist(ids)
        children: list[int] = []
        parents: list[int] = []
        ticks: list[float] = []
        for row, (node, node_id) in enumerate(zip(nodes, ids, strict=True), first):
            if node.children and isinstance(node, Node):
                children += node.children
                parents += (node_id,) * len(node.children)
            if node.parent is not None:
                children.append(node_id)
                parents.append(node.parent)
            if node.position_ticks:
                for entry in node.position_ticks:
                    ticks += row, entry.line, entry.ticks
        self._children.fromlist(children)
        self._parents.fromlist(parents)
        self._line_ticks.fromlist(ticks)

    def _add_frame(self, text: bytes) -> int:
        frame = frame_of(text)
        line, column = _bounded(frame.line_number + 1), _bounded(frame.column_number + 1)
        call = CallFrame(str(frame.function_name or ""), str(frame.url or ""), line, column)
        number = self._frame_of_text[text] = self.frames.setdefault(call, len(self.frames))
        return number

    def rows_of(self, ids: np.ndarray) -> Longs:
        """-1 for an unknown id."""
        if ids.dtype.kind == "f":
            ids = np.where((np.abs(ids) <= LARGEST_ID) & (np.trunc(ids) == ids), ids, 2.0 * LARGEST_ID)
        return _last_of(np.array(self._ids), np.arange(len(self)), ids.astype(np.int64, copy=False))

    def are_named(self, name: str) -> Flags:
        """Which rows have this name and no script. With one more at the end, for the row -1."""
        is_named = np.array([call.name == name and not call.url for call in self.frames], np.bool_)
        return np.append(is_named[self.frame], False)

    def descent(self) -> Descent:
        count = len(self)
        above = _last_of(np.array(self._children), self.rows_of(np.array(self._parents)), np.array(self._ids))
        rows, parent, depth = (
            np.empty(count, np.int64),
            np.empty(count, np.int32),
            np.zeros(count + 1, np.int64),
        )
        found = _breadth_first(*grouped((above + 1).astype(np.int32)), rows, parent, depth)
        return Descent(rows[:found], parent[:found], depth)


def _last_of(keys: Longs, values: Longs, wanted: Longs) -> Longs:
    """For each wanted key the value of its last row, or -1."""
    table = Pairs()
    table.make_room(len(keys))
    of_keys, of_wanted = (table.intern(each, np.zeros(len(each), np.int64)) for each in (keys, wanted))
    last = np.full(len(table), -1)
    np.maximum.at(last, of_keys, np.arange(len(keys)))
    found: Longs = np.append(values, -1)[last][of_wanted]
    return found


@lean_kernel
def _breadth_first(children: Indexes, bounds: Longs, rows: Longs, parent: Indexes, depth: Longs) -> int:
    """`children` are grouped by their parent's row plus one. Returns how many rows hang from a root."""
    place, found = -1, 0
    while place < found:
        row = rows[place] if place >= 0 else -1
        if row + 2 < len(bounds):
            for at in range(bounds[row + 1], bounds[row + 2]):
                rows[found], parent[found] = children[at], place
                depth[children[at]] = depth[row] + 1 if place >= 0 else 0
                found += 1
        place += 1
    return found


def function_of(
    functions: Functions, call: CallFrame, text: bytes | None = None, source_map: bytes | None = None
) -> int:
    """The last two are its script's, if the recording has them."""
    if not call.url and not call.line and call.name:
        return functions.without_source(call.name)
    return functions.in_script(
        functions.module(call.url, text, source_map), call.name, call.line, call.column
    )


def bounded_column(numbers: Sequence[float]) -> Longs:
    return np.array(numbers, np.float64).clip(0, _LARGEST).astype(np.int64)


def _bounded(number: float) -> int:
    return 0 if number < 0 else _LARGEST if number > _LARGEST else int(number)
