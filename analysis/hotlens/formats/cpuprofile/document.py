"""The JSON of a cpuprofile, in either layout, as columns.

The long arrays of numbers never become Python objects.
"""

import re
from dataclasses import dataclass

import msgspec
import numpy as np

from hotlens.binary.columns import Longs
from hotlens.errors import TraceError
from hotlens.runtimes.v8.profiles.documents import decoded, refusing_bad_json
from hotlens.runtimes.v8.profiles.nodes import Nodes, bounded_column
from hotlens.runtimes.v8.profiles.records import LARGEST_ID, NestedNode, Node

_OPEN_ARRAY = re.compile(rb'"(samples|timeDeltas|timestamps)"\s*:\s*\[[-+0-9.eE,\s]*+\Z')
_LONGEST_KEY = 100  # with the space around it
_OF_INTEGERS, _OF_FRACTIONS = b"-0123456789, \t\r\n", b"+.eE"


class _Profile(msgspec.Struct, gc=False, rename="camel"):
    nodes: list[Node] | None = None
    head: NestedNode | None = None
    start_time: float | None = None
    end_time: float | None = None
    samples: msgspec.Raw = msgspec.Raw()
    time_deltas: msgspec.Raw = msgspec.Raw()
    timestamps: msgspec.Raw = msgspec.Raw()
    # A saved reply to Profiler.stop has it inside these.
    result: "_Profile | None" = None
    profile: "_Profile | None" = None


_PROFILE = msgspec.json.Decoder(_Profile, strict=False)


@dataclass
class Document:
    nodes: Nodes
    node_hits: Longs
    numbers: dict[str, np.ndarray]
    start_us: float | None
    end_us: float | None
    is_cut: bool


def parse_document(content: bytearray) -> Document:
    closed = _closed(content)
    with refusing_bad_json(".cpuprofile"):
        profile = decoded(_PROFILE, closed or content)
        while not (profile.nodes or profile.head) and (inner := profile.result or profile.profile):
            profile = inner
        records = profile.head.listed() if profile.head else profile.nodes
        if not records:
            raise TraceError("it looks like a .cpuprofile, but has no call tree")
        nodes = Nodes()
        nodes.extend(records)
        numbers = _arrays_of(profile)
    hits = bounded_column([] if "samples" in numbers else [each.hit_count or 0 for each in records])
    unit = 1e6 if profile.head else 1  # the old layout gives these two in seconds
    start_us, end_us = (
        None if time is None else time * unit for time in (profile.start_time, profile.end_time)
    )
    return Document(nodes, hits, numbers, start_us, end_us, is_cut=closed is not None)


def _closed(content: bytearray) -> bytearray | None:
    """If it is cut short in an array of numbers, the document up to the last that is surely whole."""
    opening = content.rfind(b"[")
    if content.rfind(b"]") > opening or not _OPEN_ARRAY.search(content, max(opening - _LONGEST_KEY, 0)):
        return None
    return content[: max(content.rfind(b","), opening + 1)] + b"]}"


def _arrays_of(profile: _Profile) -> dict[str, np.ndarray]:
    arrays = {"samples": profile.samples, "timeDeltas": profile.time_deltas, "timestamps": profile.timestamps}
    return {key: _numbers(text) for key, raw in arrays.items() if (text := bytes(raw)).startswith(b"[")}


def _numbers(array: bytes) -> np.ndarray:
    """Takes valid JSON. Integers are read several times as fast as floats."""
    text = array[1:-1].strip()
    others = text.translate(None, _OF_INTEGERS)
    if others.translate(None, _OF_FRACTIONS):
        raise ValueError
    if not others:
        integers = np.fromstring(text, np.int64, sep=",")
        if integers.min(initial=0) > -LARGEST_ID and integers.max(initial=0) < LARGEST_ID:
            return integers
    return np.fromstring(text, sep=",")
