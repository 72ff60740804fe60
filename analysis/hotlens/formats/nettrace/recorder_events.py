"""The events that `hotlens record` adds to a runtime's nettrace. Users keep these files, so a layout may only
grow at its end. docs/recording.md lists them.

Samples, mappings and symbols are those of the Universal providers (UniversalProviders.md in
microsoft/perfview). All that those have no event for is in a provider of our own.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

import construct as c
import numpy as np

from hotlens.formats.nettrace.headers import TEXT
from hotlens.model.code import ClrMethod


class EventName(NamedTuple):
    provider: str
    id: int
    name: str


CPU_SAMPLE = EventName("Universal.Events", 1, "cpu")
MAPPING = EventName("Universal.System", 3, "ProcessMapping")
SYMBOL = EventName("Universal.System", 4, "ProcessSymbol")

FIRST_STACK_ID = 2**30
"""Of the stacks that we add, beyond any of the runtime's."""

PROVIDER = "Hotlens-Recorder"
SETUP = EventName(PROVIDER, 1, "Setup")
THREAD = EventName(PROVIDER, 2, "Thread")
SWITCHES = EventName(PROVIDER, 3, "Switches")
TURNS = EventName(PROVIDER, 4, "Turns")
WAIT = EventName(PROVIDER, 5, "Wait")
"""A waiting thread's stack. It has no payload."""
LOST = EventName(PROVIDER, 6, "Lost")
CLOCKS = EventName(PROVIDER, 7, "Clocks")
METHOD = EventName(PROVIDER, 8, "Method")

SETUP_FIELDS = c.Struct(
    "by_kernel" / c.Flag,  # the samples are the kernel's
    "samples_kernel" / c.Flag,  # also those that fall in system calls
    "is_attached" / c.Flag,
    "reads_code" / c.Flag,  # compiled methods could be unwound by their own data
    "looks_at_waits" / c.Flag,
    "cpu_before_ns" / c.VarInt,  # what a process that was started for the recording used before it began
    "command" / TEXT,
    "follows_tasks" / c.Optional(c.Flag),  # task events were on, even if there were none
)
THREAD_FIELDS = c.Struct("pid" / c.VarInt, "tid" / c.VarInt, "process" / TEXT, "name" / TEXT)
LOST_FIELDS = c.Struct("samples" / c.VarInt, "switches" / c.VarInt)
_METHOD_HEAD = struct.Struct("<qqI")


def method_payload(method_id: int, module_id: int, method: ClrMethod, calls: str) -> bytes:
    """The ids and the token, then four texts that each end with a zero. `calls` has a line for each call in
    the method's IL: its offset, a space and the callee's name."""
    texts = f"{method.type_name}\0{method.name}\0{method.signature}\0{calls}\0"
    return _METHOD_HEAD.pack(method_id, module_id, method.token) + texts.encode("utf-8", "replace")


def read_method(payload: bytes) -> tuple[int, int, ClrMethod, str]:
    """Raises struct.error or ValueError if it is cut short."""
    method_id, module_id, token = _METHOD_HEAD.unpack_from(payload)
    type_name, name, signature, calls, *_ = (
        payload[_METHOD_HEAD.size :].decode("utf-8", "replace").split("\0")
    )
    return method_id, module_id, ClrMethod(type_name, name, signature, token), calls


class Change(IntEnum):
    RUNS = 0
    PREEMPTED = 1
    BLOCKS = 2
    ENDS = 3
    # What a thread was doing when the recording began:
    WAS_RUNNABLE = 4
    WAS_BLOCKED = 5


# These events hold as many rows as fit.
SWITCH_ROW = np.dtype([("ticks", "<i8"), ("tid", "<u4"), ("cpu", "<i2"), ("change", "<u2")])
TURN_ROW = np.dtype([("ticks", "<i8"), ("tid", "<i4"), ("cpu", "<i2")])
IDLE_TID, UNKNOWN_TID = 0, -1
CLOCK_ROW = np.dtype([("ticks", "<i8"), ("tid", "<i8"), ("cpu_ns", "<i8")])
WHOLE_PROCESS = 0  # in place of a clock's tid

KERNEL_ADDRESS, KERNEL_NAME = 0xFFFF_8000_0000_0000, "[kernel]"
"""Stands for all of the kernel, whose real addresses are a secret."""
CUT_ADDRESS, CUT_NAME = 0x10, "[truncated]"
"""Stands outermost in a stack that could not be followed to its thread's start."""
