"""What each thread was doing and who held each CPU, from context switches."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Bytes, Indexes, Longs

NOBODY = -2
"""In place of a thread: the CPU was idle, or a timer or device woke the thread."""

UNKNOWN_BYTE = 255


class State(IntEnum):
    RUNNING = 0
    PREEMPTED = 1  # lost its CPU, and could go on
    READIED = 2  # was woken, and waits for a CPU
    BLOCKED = 3
    UNKNOWN = 4  # a switch is missing
    GONE = 5  # ended, or no longer observed


@dataclass(frozen=True)
class Schedule:
    """Spans are sorted by thread and time. Each lasts until the next, and a thread's last is GONE.
    Turns are sorted by CPU and time."""

    first_span: Longs  # for each thread that was known when it was made, and one more
    start_ns: Longs
    state: Bytes
    cpu: NDArray[np.int16]  # that it runs on or has left; UNKNOWN when READIED
    priority: Bytes  # UNKNOWN_BYTE when READIED
    reason: Bytes  # when BLOCKED: into wait_reasons, or beyond them
    waker: Indexes  # when READIED: a thread, NOBODY or UNKNOWN
    stack: Indexes  # where it stands, or UNKNOWN; when READIED, where its waker stood

    first_turn: Longs  # for each CPU, and one more
    turn_ns: Longs
    turn_thread: Indexes  # or NOBODY or UNKNOWN
    turn_priority: Bytes

    wait_reasons: tuple[str, ...]
    has_readies: bool  # without them, the time from a wake-up to running is part of BLOCKED
    sees_all_processes: bool = True  # if not, the holder of a CPU is known only among the recorded threads
