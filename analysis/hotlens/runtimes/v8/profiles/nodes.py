"""The call tree of a CPU or heap profile, as columns. Its nodes may come in any order."""

from array import array
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.grouping import grouped
from hotlens.binary.kernel import lean_kernel
from hotlens.runtimes.v8.functions import CallFrame, Functions
from hotlens.runtimes.v8.profiles.records import LARGEST_ID, Node, frame_of

ROOT_NAME = "(root)"

_LARGEST = 2**31 - 1
_NO_ID = 2 * LARGEST_ID
_MOST_SLOTS_PER_ID = 4


class Descent(NamedTuple):
    """The nodes that hang from a root, parents first."""

    rows: Longs
    parent: Indexes  # a place in `rows`, or -1
    depth: Longs  # of every row, and 0 for the row -1


class _FrameNumbers(dict[bytes, int]):
    """By their JSON."""

    def __init__(self, frames: dict[CallFrame, int]) -> None:
        self._frames = frames

    def __missing__(self, text: bytes) -> int:
        frame = frame_of(text)
        line, column = _bounded(frame.line_number + 1), _bounded(frame.column_number + 1)
        call = CallFrame(str(frame.function_name or ""), str(frame.url or ""), line, column)
        number = self[text] = self._frames.setdefault(call, len(self._frames))
        return number


class Nodes:
    def __init__(self) -> None:
        self.frames: dict[CallFrame, int] = {}
        self._frame_numbers = _FrameNumbers(self.frames)
        self._ids, self._frame, self._parent_ids = array("q"), array("q"), array("q")
        self._child_ids, self._child_counts = array("q"), array("q")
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

    def extend(self, nodes: Sequence[Node]) -> None:
        first, numbers = len(self), self._frame_numbers
        self._frame.fromlist([numbers[bytes(node.call_frame)] for node in nodes])
        self._ids.fromlist([node.id for node in nodes])
        self._parent_ids.fromlist([_NO_ID if node.parent is None else node.parent for node in nodes])
        children = [node.children or () for node in nodes]
        self._child_ids.fromlist([*chain.from_iterable(children)])
        self._child_counts.fromlist([*map(len, children)])
        self._line_ticks.fromlist(
            [
                number
                for row, node in enumerate(nodes, first)
                if node.position_ticks
                for entry in node.position_ticks
                for number in (row, entry.line, entry.ticks)
            ]
        )

    def rows_of(self, ids: np.ndarray) -> Longs:
        """-1 for an unknown id."""
        if ids.dtype.kind == "f":
            ids = np.where((np.abs(ids) <= LARGEST_ID) & (np.trunc(ids) == ids), ids, _NO_ID)
        return _last_of(np.array(self._ids), np.arange(len(self)), ids.astype(np.int64, copy=False))

    def are_named(self, name: str) -> Flags:
        """Which rows have this name and no script. With one more at the end, for the row -1."""
        is_named = np.array([call.name == name and not call.url for call in self.frames], np.bool_)
        return np.append(is_named[self.frame], False)

    def descent(self) -> Descent:
        count, ids, told = len(self), np.array(self._ids), np.array(self._parent_ids)
        children = np.append(self._child_ids, ids[told != _NO_ID])
        parents = np.append(ids.repeat(np.array(self._child_counts)), told[told != _NO_ID])
        above = _last_of(children, self.rows_of(parents), ids)
        rows, parent = np.empty(count, np.int64), np.empty(count, np.int32)
        depth = np.zeros(count + 1, np.int64)
        found = _breadth_first(*grouped((above + 1).astype(np.int32)), rows, parent, depth)
        return Descent(rows[:found], parent[:found], depth)


def _last_of(keys: Longs, values: Longs, wanted: Longs) -> Longs:
    """For each wanted key the value of its last row, or -1."""
    numbers = np.concatenate((keys, wanted))
    numbers -= numbers.min(initial=0)
    if numbers.max(initial=0) > _MOST_SLOTS_PER_ID * len(numbers):  # V8 leaves few ids unused
        numbers = np.unique(numbers, return_inverse=True)[1]
    last = np.full(numbers.max(initial=0) + 1, -1)
    np.maximum.at(last, numbers[: len(keys)], np.arange(len(keys)))
    found: Longs = np.append(values, -1)[last][numbers[len(keys) :]]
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
