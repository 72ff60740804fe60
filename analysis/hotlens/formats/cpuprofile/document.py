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
from hotlens.runtimes.v8.profiles.documents import refusing_bad_json
from hotlens.runtimes.v8.profiles.nodes import Nodes, bounded

# Inside a string the quotes would be escaped, so this finds only keys.
_NUMBER_ARRAY = re.compile(rb'"(samples|timeDeltas|timestamps)"\s*:\s*\[([-+0-9.eE,\s]*+)(\]|\Z)')


@dataclass
class Document:
    nodes: Nodes = field(default_factory=Nodes)
    node_hits: list[int] = field(default_factory=list)
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    start_us: float | None = None
    end_us: float | None = None
    is_cut: bool = False

    def take(self, record: dict[str, Any]) -> Any:
        """Called for each JSON object, innermost first. A node is replaced by its id."""
        if "callFrame" in record or ("functionName" in record and ("id" in record or "children" in record)):
            self.node_hits.append(bounded(record.get("hitCount") or 0))
            return self.nodes.add(record)
        if "nodes" in record or "head" in record:
            unit = 1e6 if "head" in record else 1  # the old layout gives these two in seconds
            self.start_us, self.end_us = (
                None if record.get(key) is None else float(record[key]) * unit
                for key in ("startTime", "endTime")
            )
        return record


def parse_document(content: bytes) -> Document:
    document = Document()

    def take_numbers(found: re.Match[bytes]) -> bytes:
        document.is_cut = not found[3]
        text = found[2].rpartition(b",")[0] if document.is_cut else found[2].strip()
        document.numbers[found[1].decode()] = np.fromstring(text, sep=",") if text else np.empty(0)
        return b'"%s":0%s' % (found[1], b"}" if document.is_cut else b"")

    with refusing_bad_json(".cpuprofile"):
        with warnings.catch_warnings(action="error", category=DeprecationWarning):  # older numpy only warns
            text = _NUMBER_ARRAY.sub(take_numbers, content).decode("utf-8", "replace")
        del content
        parsed = json.loads(text, object_hook=document.take, strict=False)
        if any(isinstance(parsed.get(key), list) for key in ("samples", "timeDeltas", "timestamps")):
            raise ValueError
    if not document.nodes.id:
        raise TraceError("it looks like a .cpuprofile, but has no call tree")
    return document
