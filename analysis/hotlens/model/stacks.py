"""Stacks as recorded, and the call trees that queries run on.

Both are prefix trees whose node 0 is an empty root and whose parents precede their children.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs

ROOT = 0


class Role(IntEnum):
    """How a frame takes part in the default view. With raw stacks only ADDED matters."""

    PLAIN = 0
    FOLDED = 1  # an artefact of the runtime or the sampler, charged to its caller
    ADDED = 2  # not in the recording, so raw stacks leave it out
    RESUMED_BODY = 3  # a state machine: one frame with the stub that has just started it
    HANDOVER = 4  # runs someone else's continuation, which starts a stack of its own
    PLUMBING = 5  # may stand between a handover and the continuation


@dataclass(frozen=True)
class Frames:
    """One row for each distinct place in the code."""

    function: Indexes
    body: Indexes  # which of the function's compiled bodies
    address: Longs  # the bits of an unsigned address; 0 where the format has none
    offset: Longs  # from the start of the body, image or script text that holds it; UNKNOWN outside any
    role: Bytes
    line: Indexes  # that was running in the function's file, from 1; UNKNOWN unless the recording tells


@dataclass(frozen=True)
class LineTicks:
    """How the samples of a stack divide among its innermost function's lines, where only sums are known."""

    stack: Indexes
    line: Indexes  # from 1
    ticks: Longs


@dataclass(frozen=True)
class Stacks:
    parent: Indexes  # -1 for the root
    frame: Indexes  # -1 for the root


@dataclass(frozen=True)
class CallTree:
    """Stacks merged by function, in depth-first order: a subtree is one run of rows."""

    parent: Indexes  # -1 for the root
    function: Indexes  # -1 for the root
    end: Indexes  # one past the node's last descendant
    outermost: Flags  # no ancestor has the same function, so recursion counts once
    node_of_stack: Indexes  # for each row of Stacks

    @cached_property
    def children(self) -> tuple[Longs, Indexes]:
        """For each node where its children begin among the others, and the nodes sorted by parent."""
        first = np.cumsum(np.bincount(self.parent[1:] + 1, minlength=len(self.parent) + 1))
        by_parent = np.sort(self.parent[1:].astype(np.int64) << 32 | np.arange(1, len(self.parent)))
        return first, by_parent.astype(np.int32)

    def functions_to(self, node: int) -> list[int]:
        """The node's stack, outermost first."""
        functions = []
        while node != ROOT:
            functions.append(int(self.function[node]))
            node = int(self.parent[node])
        return functions[::-1]
