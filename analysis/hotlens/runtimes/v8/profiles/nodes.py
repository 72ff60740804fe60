"""The call tree of a CPU or heap profile, as columns. Its nodes may come in any order."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.errors import TraceError
from hotlens.runtimes.v8.functions import CallFrame, Functions

ROOT_NAME = "(root)"

_LARGEST = 2**31 - 1


class Descent(NamedTuple):
    """The nodes that hang from a root, parents first."""

    rows: Longs
    parent: Indexes  # a place in `rows`, or -1
    depth: Longs  # of every row, and 0 for the row -1


@dataclass
class Nodes:
    frames: dict[CallFrame, int] = field(default_factory=dict)
    id: list[int] = field(default_factory=list)
    frame: list[int] = field(default_factory=list)
    parent_of_id: dict[int, int] = field(default_factory=dict)
    line_ticks: list[int] = field(default_factory=list)  # the node's row, line and ticks, over and over

    def add(self, node: dict[str, Any]) -> int:
        """Takes the node's JSON, with ids for its children, and returns its own id."""
        row = len(self.id)
        node_id = int(node.get("id", -1 - row))
        # Before there were call frames, the node had their fields, and counted from 1.
        frame, first_line = (node["callFrame"], 0) if "callFrame" in node else (node, 1)
        line, column = (
            bounded(frame.get(key, -1) + 1 - first_line) for key in ("lineNumber", "columnNumber")
        )
        call = CallFrame(str(frame.get("functionName") or ""), str(frame.get("url") or ""), line, column)
        self.id.append(node_id)
        self.frame.append(self.frames.setdefault(call, len(self.frames)))
        for child in node.get("children") or ():
            self.parent_of_id[child] = node_id
        if node.get("parent") is not None:
            self.parent_of_id[node_id] = int(node["parent"])
        for entry in node.get("positionTicks") or ():
            self.line_ticks += row, bounded(entry["line"]), bounded(entry["ticks"])
        return node_id

    def rows_of(self, ids: np.ndarray) -> Longs:
        """-1 for an unknown id."""
        try:
            known = np.array([*self.id, np.nan], np.float64)
        except OverflowError:
            raise TraceError("its node ids are far beyond those of any real profile") from None
        order = np.argsort(known)
        rows = order[np.searchsorted(known[order], ids)]
        return np.where(known[rows] == ids, rows, -1)

    def are_named(self, name: str) -> Flags:
        """Which rows have this name and no script. With one more at the end, for the row -1."""
        is_named = np.array([call[:2] == (name, "") for call in self.frames], np.bool_)
        return np.append(is_named[self.frame], False)

    def descent(self) -> Descent:
        row_of_id = {node_id: row for row, node_id in enumerate(self.id)}
        children: dict[int, list[int]] = {}
        for row, node_id in enumerate(self.id):
            parent_id = self.parent_of_id.get(node_id)
            children.setdefault(-1 if parent_id is None else row_of_id.get(parent_id, -1), []).append(row)
        rows = children.pop(-1, [])
        parent, depth = [-1] * len(rows), [0] * (len(self.id) + 1)
        for place, row in enumerate(rows):  # which grows meanwhile
            for child in children.pop(row, ()):
                rows.append(child)
                parent.append(place)
                depth[child] = depth[row] + 1
        return Descent(np.array(rows, np.int64), np.array(parent, np.int32), np.array(depth))


def function_of(
    functions: Functions, call: CallFrame, text: bytes | None = None, source_map: bytes | None = None
) -> int:
    """The last two are its script's, if the recording has them."""
    if not call.url and not call.line and call.name:
        return functions.without_source(call.name)
    return functions.in_script(
        functions.module(call.url, text, source_map), call.name, call.line, call.column
    )


def bounded(number: float) -> int:
    return min(max(int(number), 0), _LARGEST)
