"""What a thread waits in, from the inner end of its stack.

One wait calls another, and the outermost says what the program asked for: `.Result` ends in Monitor.Wait, and
a lock may sleep while it spins.
"""

import re
from enum import IntEnum

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.ingest.builder import NO_STACK_RECORDED, TraceBuilder
from hotlens.model.code import NO_MODULE, Function
from hotlens.model.pool import Call
from hotlens.model.stacks import ROOT
from hotlens.runtimes.clr.frame_roles import qualified_name
from hotlens.runtimes.clr.waits import Doing, doing_in


class Elsewhere(IntEnum):
    """The places that are no Call, numbered on from those."""

    IDLE = len(Call)  # the pool has no work for it, or it runs no managed code
    RUNTIME = len(Call) + 1  # which holds it for a GC, or while another thread compiles
    PROGRAM = len(Call) + 2  # or a native call that is not known to wait
    NO_STACK = len(Call) + 3


_PASSED = -1  # a frame between the program and its wait

_RUNTIME_MODULE = re.compile(r"(lib)?(coreclr|clrjit|clrgc|clr|mscorwks)(\.so|\.dylib)?", re.IGNORECASE)
_IDLE = re.compile(r"System\.Threading\.(LowLevelLifoSemaphore::|PortableThreadPool\+WorkerThread::)")
_CALLS = {
    Call.TASK: re.compile(
        r"System\.Threading\.Tasks\.Task::(SpinThenBlockingWait|InternalWait|WaitA(ll|ny)(Core|Blocking))"
    ),
    Call.SLEEP: re.compile(r"System\.Threading\.Thread::<?Sleep"),
    Call.LOCK: re.compile(
        r"System\.Threading\.(Monitor|Lock|SpinLock|ReaderWriterLock\w*)::<?(Try|Reliable)?(Enter|Acquire)"
    ),
}
_ON_THE_WAY = re.compile(r"System\.Threading\.|System\.Diagnostics\.Tracing\.|Interop\+|\w+::IL_STUB_PInvoke")
_RUNS_WORK = re.compile(
    r"System\.Threading\.(ExecutionContext::|ThreadPoolWorkQueue::|Tasks\.Task::(Execute|Finish|RunCont))"
)
_DISPATCH = re.compile(
    r"System\.Threading\.(ThreadPoolWorkQueue::Dispatch|PortableThreadPool\+WorkerThread::Worker)"
)


def places_of(builder: TraceBuilder, stack: Indexes) -> Longs:
    """A Call or an Elsewhere for each stack."""
    parent, modules = builder.stacks.parent, builder.modules
    of_function = np.array(
        [
            _place(each, "" if each.module == NO_MODULE else modules[each.module].name)
            for each in builder.functions
        ]
    )
    of_frame = np.append(of_function[builder.frames.function], _PASSED).astype(np.int64)
    place = np.full(len(parent), Elsewhere.PROGRAM, np.int64)
    leaf = node = np.flatnonzero(np.bincount(stack, minlength=len(parent)))
    while len(node):
        own = of_frame[builder.stacks.frame[node]]
        own[(node == ROOT) & (place[leaf] >= len(Call))] = Elsewhere.IDLE
        counts = (own != _PASSED) & (own != Elsewhere.PROGRAM)
        counts &= (own != Elsewhere.RUNTIME) | (place[leaf] == Elsewhere.PROGRAM)
        place[leaf[counts]] = own[counts]
        goes_on = (node != ROOT) & ~np.isin(own, (Elsewhere.PROGRAM, Elsewhere.IDLE, Elsewhere.NO_STACK))
        leaf, node = leaf[goes_on], parent[node[goes_on]].astype(np.int64)
    return place[stack]


def is_in_pool(builder: TraceBuilder, stack: Indexes) -> Flags:
    """For each stack, whether it runs through the pool's dispatch loop."""
    of_function = np.array(
        [
            bool(each.clr_methods and _DISPATCH.match(qualified_name(each.clr_methods[0])))
            for each in builder.functions
        ],
        np.bool_,
    )
    found, rows, node = np.zeros(len(stack), np.bool_), np.arange(len(stack)), stack
    while len(rows := rows[node != ROOT]):
        node = node[node != ROOT]
        found[rows] |= of_function[builder.frames.function[builder.stacks.frame[node]]]
        node = builder.stacks.parent[node]
    return found


def _place(function: Function, module: str) -> int:
    if function.name == NO_STACK_RECORDED:
        return Elsewhere.NO_STACK
    if not function.clr_methods:
        return Elsewhere.RUNTIME if _RUNTIME_MODULE.fullmatch(module) else _PASSED
    name = qualified_name(function.clr_methods[0])
    if _IDLE.match(name):
        return Elsewhere.IDLE
    if (call := next((call for call, names in _CALLS.items() if names.match(name)), None)) is not None:
        return call
    if doing_in(function.clr_methods[0]) == Doing.WAITING:
        return Call.IO if name.startswith("Interop+") else Call.WAIT
    return _PASSED if _ON_THE_WAY.match(name) and not _RUNS_WORK.match(name) else Elsewhere.PROGRAM
