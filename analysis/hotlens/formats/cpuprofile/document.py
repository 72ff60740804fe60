"""The JSON of a cpuprofile, in either layout, as columns.

The long arrays of numbers never become Python objects, and nodes shrink as they are parsed.
"""

import json
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.errors import TraceError
from hotlens.runtimes.v8.functions import CallFrame

# Inside a string the quotes would be escaped, so this finds only keys.
_NUMBER_ARRAY = re.compile(rb'"(samples|timeDeltas|timestamps)"\s*:\s*\[([-+0-9.eE,\s]*+)(\]|\Z)')
_LARGEST = 2**31 - 1


@dataclass
class Document:
    frames: dict[CallFrame, int] = field(default_factory=dict)
    node_id: list[int] = field(default_factory=list)
    node_frame: list[int] = field(default_factory=list)
    node_hits: list[int] = field(default_factory=list)
    parent_of_id: dict[int, int] = field(default_factory=dict)
    line_ticks: list[int] = field(default_factory=list)  # the node's row, line and ticks, over and over
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    start_us: float | None = None
    end_us: float | None = None
    is_cut: bool = False

    def take(self, record: dict[str, Any]) -> Any:
        """Called for each JSON object, innermost first. A node is replaced by its id."""
        if "callFrame" in record:
            return self._add_node(record, record["callFrame"], first_line=0)
        if "functionName" in record and ("id" in record or "children" in record):
            return self._add_node(record, record, first_line=1)
        if "nodes" in record or "head" in record:
            unit = 1e6 if "head" in record else 1  # the old layout gives these two in seconds
            self.start_us, self.end_us = (
                None if record.get(key) is None else float(record[key]) * unit
                for key in ("startTime", "endTime")
            )
        return record

    def _add_node(self, node: dict[str, Any], frame: dict[str, Any], first_line: int) -> int:
        row = len(self.node_id)
        node_id = int(node.get("id", -1 - row))
        line, column = (
            _bounded(frame.get(key, -1) + 1 - first_line) for key in ("lineNumber", "columnNumber")
        )
        call = CallFrame(str(frame.get("functionName") or ""), str(frame.get("url") or ""), line, column)
        self.node_id.append(node_id)
        self.node_frame.append(self.frames.setdefault(call, len(self.frames)))
        self.node_hits.append(_bounded(node.get("hitCount") or 0))
        for child in node.get("children") or ():
            self.parent_of_id[child] = node_id
        if node.get("parent") is not None:
            self.parent_of_id[node_id] = int(node["parent"])
        for entry in node.get("positionTicks") or ():
            self.line_ticks += row, _bounded(entry["line"]), _bounded(entry["ticks"])
        return node_id


def parse_document(content: bytes) -> Document:
    document = Document()

    def take_numbers(found: re.Match[bytes]) -> bytes:
        document.is_cut = not found[3]
        text = found[2].rpartition(b",")[0] if document.is_cut else found[2].strip()
        document.numbers[found[1].decode()] = np.fromstring(text, sep=",") if text else np.empty(0)
        return b'"%s":0%s' % (found[1], b"}" if document.is_cut else b"")

    try:
        with warnings.catch_warnings(action="error", category=DeprecationWarning):  # older numpy only warns
            text = _NUMBER_ARRAY.sub(take_numbers, content).decode("utf-8", "replace")
        del content
        parsed = json.loads(text, object_hook=document.take, strict=False)
        if any(isinstance(parsed.get(key), list) for key in ("samples", "timeDeltas", "timestamps")):
            raise ValueError
    except json.JSONDecodeError as error:
        raise TraceError(
            f"its JSON is cut short or damaged (line {error.lineno}, column {error.colno}); "
            "copy or record it again"
        ) from None
    except RecursionError:
        raise TraceError("its JSON nests far deeper than that of any real profile") from None
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, DeprecationWarning):
        raise TraceError("it looks like a .cpuprofile, but has values of the wrong kind") from None
    if not document.node_id:
        raise TraceError("it looks like a .cpuprofile, but has no call tree")
    return document


def _bounded(number: float) -> int:
    return min(max(int(number), 0), _LARGEST)
