"""Charges an event to the code that caused it, rather than to the code that logged it.

The stack of an allocation, a throw or a read always ends in the runtime or the kernel. Left so, those
would have all the self cost. Their frames are folded in the default view, and stay in raw stacks.
"""

from collections.abc import Callable

import numpy as np

from hotlens.binary.columns import Indexes
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.code import NO_MODULE, Function
from hotlens.model.stacks import Role, Stacks

_WINDOWS_MODULES = frozenset(
    {"ntoskrnl", "hal", "ntdll", "kernelbase", "kernel32", "advapi32", "wow64", "wow64cpu", "wow64win"}
)


def is_windows(module: str) -> bool:
    return module in _WINDOWS_MODULES or module.endswith(".sys")


def fold_logging_frames(
    builder: TraceBuilder, stack: Indexes, is_logging: Callable[[Function, str], bool]
) -> Indexes:
    """Returns each sample's stack. `is_logging` is given a function and its module's name in lower case."""
    modules = {NO_MODULE: ""} | {row: module.name.lower() for row, module in enumerate(builder.modules)}
    of_function = np.array([is_logging(each, modules[each.module]) for each in builder.functions], np.bool_)
    frames, parent, frame = builder.frames, builder.stacks.parent, builder.stacks.frame
    in_logging = np.append(of_function[frames.function], False)[frame]
    is_recorded = np.append(frames.role != Role.ADDED, False)[frame]

    leaves = np.flatnonzero(in_logging & (np.bincount(stack, minlength=len(parent)) > 0))
    callers = leaves
    while (inside := in_logging[callers]).any():
        callers = np.where(inside, parent[callers], callers)
    nodes = leaves[is_recorded[callers]]  # a stack of nothing but logging frames has no one else to charge
    if len(nodes) == 0:
        return stack
    copied = np.zeros(len(parent), np.bool_)
    while len(nodes := nodes[in_logging[nodes] & ~copied[nodes]]):
        copied[nodes] = True
        nodes = parent[nodes]

    originals, twin = np.unique(frame[copied], return_inverse=True)
    first_copy = builder.copy_frames(originals, Role.FOLDED)
    moved = np.where(copied, len(parent) - 1 + np.cumsum(copied), np.arange(len(parent))).astype(np.int32)
    builder.stacks = Stacks(
        np.append(parent, moved[parent[copied]]),
        np.append(frame, (first_copy + twin).astype(np.int32)),
    )
    return moved[stack]
