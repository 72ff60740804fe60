"""Finds where in a recorded stack the running task begins.

    Dispatch > Box.MoveNext > Read > RunContinuations > Box.MoveNext > RunInternal > Load > Parse
                                                        hands over     plumbing      the entry

Only the innermost handover counts: Read has finished, and merely runs its awaiter.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Bytes, Flags, Indexes
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.tasks.graph import FrameKinds
from hotlens.model.stacks import ROOT, Frames, Role, Stacks


class Shape(IntEnum):
    OUTSIDE = 0  # no task runs on this stack
    ENTERED = 1
    HANDING_OVER = 2  # it ends before the task's first frame
    ROOTLESS = 3  # its outer frames are lost
    PLACEHOLDER = 4  # stands for no stack at all


class Entries(NamedTuple):
    """For each stack."""

    shape: Bytes
    floor: Indexes  # the node before the entry, or ROOT
    body: Indexes  # the function of the entry if that is a resumed body, or else UNKNOWN


def find_entries(stacks: Stacks, frames: Frames, kinds: FrameKinds) -> Entries:
    count = len(stacks.parent)
    entries = Entries(np.zeros(count, np.uint8), np.zeros(count, np.int32), np.full(count, UNKNOWN, np.int32))
    columns = frames.function, frames.role, frames.address == 0
    _find(stacks.parent, stacks.frame, *columns, kinds, entries)
    return entries


@lean_kernel
def _find(
    parents: Indexes,
    frames: Indexes,
    function: Indexes,
    role: Bytes,
    has_no_address: Flags,
    kinds: FrameKinds,
    entries: Entries,
) -> None:
    for node in range(1, len(parents)):
        parent, frame = parents[node], frames[node]
        shape, floor, body = entries.shape[parent], entries.floor[parent], entries.body[parent]
        if kinds.hands_over[frame]:
            shape, floor, body = Shape.HANDING_OVER.value, ROOT, UNKNOWN
        elif parent == ROOT and role[frame] == Role.ADDED.value:
            shape = Shape.ROOTLESS.value
        elif parent == ROOT and has_no_address[frame]:
            shape = Shape.PLACEHOLDER.value
        elif shape == Shape.HANDING_OVER.value and not kinds.is_plumbing[frame]:
            shape, floor = Shape.ENTERED.value, parent
            body = function[frame] if role[frame] == Role.RESUMED_BODY.value else UNKNOWN
        entries.shape[node], entries.floor[node], entries.body[node] = shape, floor, body
