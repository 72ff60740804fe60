"""Shows where the frames without a name are, in place of one `module!?` for each module."""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.binary.pairs import Pairs
from hotlens.ingest.builder import ASYNC_CONTINUATION, UNKNOWN_CODE
from hotlens.ingest.call_trees import build_call_tree
from hotlens.model.trace import Trace

UNNAMED_SUFFIX = "!?"


def with_addresses(trace: Trace) -> Trace:
    """Such a frame becomes `module!+0x1a2b`, its offset in the module, or outside any `?!0x7ffe1a2b`."""
    names, frames = trace.functions.names, trace.frames
    is_unnamed = np.array([name.endswith(UNNAMED_SUFFIX) or name == UNKNOWN_CODE for name in names], np.bool_)
    rows = np.flatnonzero(is_unnamed[frames.function] & (frames.address != 0))
    place = np.where(frames.offset == UNKNOWN, frames.address, frames.offset)[rows]
    places = Pairs()
    function = frames.function.copy()
    function[rows] = len(names) + places.intern(frames.function[rows], place)
    added = []
    for old, number in zip(*(column.tolist() for column in places.columns()), strict=True):
        module = "?" if names[old] == UNKNOWN_CODE else names[old].removesuffix(UNNAMED_SUFFIX)
        name = f"{module}!{'' if module == '?' else '+'}{number % 2**64:#x}"
        added.append(replace(trace.functions[old], name=name, short_name=name))
    frames = replace(frames, function=function)
    continuation_root = names.index(ASYNC_CONTINUATION) if ASYNC_CONTINUATION in names else -1
    return replace(
        trace,
        functions=trace.functions.followed_by(added),
        frames=frames,
        calls=build_call_tree(trace.stacks, frames, continuation_root, raw=False),
        raw_calls=build_call_tree(trace.stacks, frames, continuation_root, raw=True),
    )
