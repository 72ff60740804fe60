"""What a symbol file says of the places in one image that a trace has frames at."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs
from hotlens.model.code import NO_MODULE
from hotlens.model.stacks import ROOT, Role
from hotlens.model.trace import IDLE_PID, Trace


class NativeFunction(NamedTuple):
    name: str  # unique in its image
    file: str = ""  # as in Origin; empty where no one place in the source is known
    line: int = 0
    checksum: str = ""


class Level(NamedTuple):
    function: NativeFunction
    line: int = 0  # that was running in the function's file; 0 if unknown


Chain = tuple[Level, ...]
"""The function at a place, then each one that is inlined into the last."""


@dataclass(frozen=True)
class ImageNames:
    module: int  # row in Trace.modules
    chains: dict[int, Chain]  # by offset in the image; places without a name are absent


def image_of_frames(trace: Trace) -> Indexes:
    """For each frame that lacks a name but has a place in an image, the image's row. Else NO_MODULE."""
    is_unnamed = np.array([*(each.is_image for each in trace.modules), False])[trace.functions.module]
    names = (trace.functions.names[row] for row in np.flatnonzero(is_unnamed).tolist())
    is_unnamed[is_unnamed] = [name.endswith("!?") or "!+0x" in name for name in names]
    frames = trace.frames
    chosen = is_unnamed[frames.function] & (frames.offset != UNKNOWN)
    return np.where(chosen, frames.body, np.int32(NO_MODULE))


def samples_of_frames(trace: Trace) -> Longs:
    """How many samples of the first metric, Idle's apart, were recorded with each frame innermost."""
    samples = np.zeros(len(trace.frames.function) + 1, np.int64)
    if trace.metrics:
        metric, stacks = trace.metrics[0], trace.stacks
        is_shown = np.array(
            [trace.processes[each.process].pid != IDLE_PID for each in trace.threads], np.bool_
        )
        counts = np.bincount(metric.stack[is_shown[metric.thread]])
        stack = used = np.flatnonzero(counts)
        while (added := (stack != ROOT) & (trace.frames.role[stacks.frame[stack]] == Role.ADDED)).any():
            stack = np.where(added, stacks.parent[stack], stack)
        np.add.at(samples, stacks.frame[stack], counts[used])
    return samples[:-1]
