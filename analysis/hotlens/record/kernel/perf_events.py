"""The system call perf_event_open and its ring buffers, on x86-64. Source: perf_event_open(2)."""

import ctypes
import errno
import mmap
import os
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum, IntFlag

_SYSTEM_CALL = 298
_CLOSE_ON_EXEC = 8
_SET_OUTPUT = 0x2405
_SOFTWARE, _CPU_CLOCK, _DUMMY = 1, 0, 9
# type, size, config, period, sample_type, flags, sample_regs_user, sample_stack_user, clockid
_ATTRIBUTES = struct.Struct("<IIQQQ8xQ32xQIi16x")
_HEAD, _TAIL = 128, 129  # words of a ring's first page

INTERVAL_NS = 1_000_000
REGISTER_COUNT = 17
_REGISTER_MASK = 0xFF01FF

IN_KERNEL = 1
SWITCHED_OUT, WAS_PREEMPTED = 1 << 13, 1 << 14
"""In a record's `misc`."""


class Record(IntEnum):
    LOST = 2
    NAME = 3
    EXIT = 4
    SAMPLE = 9
    SWITCH = 14
    CPU_SWITCH = 15


class _Flag(IntFlag):
    INHERIT = 1 << 1
    EXCLUDE_KERNEL = 1 << 5
    EXCLUDE_HYPERVISOR = 1 << 6
    NAMES = 1 << 9
    TASKS = 1 << 13
    STAMP_ALL = 1 << 18
    NO_KERNEL_CHAIN = 1 << 21
    USE_CLOCK = 1 << 25
    SWITCHES = 1 << 26


class _Field(IntFlag):
    THREAD = 1 << 1
    TIME = 1 << 2
    CHAIN = 1 << 5
    ID = 1 << 6
    USER_REGISTERS = 1 << 12
    USER_STACK = 1 << 13


_SAMPLE_FIELDS = (
    _Field.THREAD | _Field.TIME | _Field.ID | _Field.CHAIN | _Field.USER_REGISTERS | _Field.USER_STACK
)


def in_dwarf_order(registers: memoryview) -> list[int]:
    ax, bx, cx, dx, si, di, bp, sp, ip, *numbered = registers.tolist()
    return [ax, dx, cx, bx, si, di, bp, sp, *numbered, ip]


def open_samples(tid: int, cpu: int, stack_bytes: int, in_kernel: bool) -> int:
    """Also of the threads that it goes on to start."""
    flags = _Flag.INHERIT | _Flag.NAMES | _Flag.TASKS | _Flag.NO_KERNEL_CHAIN
    flags |= 0 if in_kernel else _Flag.EXCLUDE_KERNEL
    return _open(tid, cpu, _CPU_CLOCK, INTERVAL_NS, _SAMPLE_FIELDS, flags, _REGISTER_MASK, stack_bytes)


def open_switches(tid: int, cpu: int) -> int:
    """With the tid -1, those of every thread on the CPU."""
    flags = _Flag.SWITCHES | _Flag.EXCLUDE_KERNEL | (_Flag.INHERIT if tid >= 0 else 0)
    return _open(tid, cpu, _DUMMY, 0, _Field.THREAD | _Field.TIME, flags)


def open_silent(cpu: int) -> int:
    """An event that only owns a ring, which then outlives the threads that write into it."""
    return _open(0, cpu, _DUMMY, 0, _Field.THREAD | _Field.TIME, _Flag.EXCLUDE_KERNEL)


def _open(
    tid: int, cpu: int, config: int, period: int, fields: int, flags: int, registers: int = 0, stack: int = 0
) -> int:
    # EventPipe stamps its events with the same clock.
    flags |= _Flag.EXCLUDE_HYPERVISOR | _Flag.STAMP_ALL | _Flag.USE_CLOCK
    attributes = _ATTRIBUTES.pack(
        _SOFTWARE, _ATTRIBUTES.size, config, period, fields, flags, registers, stack, time.CLOCK_MONOTONIC
    )
    numbers = map(ctypes.c_long, (tid, cpu, -1, _CLOSE_ON_EXEC))
    return _checked(
        _libc.syscall(ctypes.c_long(_SYSTEM_CALL), ctypes.create_string_buffer(attributes), *numbers)
    )


_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> int:
    if result < 0:
        number = ctypes.get_errno() or errno.EINVAL
        raise OSError(number, os.strerror(number))
    return result


class Ring:
    """The records of one CPU, as 64-bit words. It takes over the event that it is given."""

    def __init__(self, event: int, cpu: int, size: int) -> None:
        self.cpu, self._event = cpu, event
        try:
            self._map = mmap.mmap(event, mmap.PAGESIZE + size)
        except OSError:
            os.close(event)
            raise
        self._control = memoryview(self._map)[: mmap.PAGESIZE].cast("Q")
        self._words = memoryview(self._map)[mmap.PAGESIZE :].cast("Q")

    def fileno(self) -> int:
        """It becomes readable whenever half of the ring has filled."""
        return self._event

    def receive_from(self, event: int) -> None:
        _checked(_libc.ioctl(event, ctypes.c_ulong(_SET_OUTPUT), ctypes.c_long(self._event)))

    def unread_bytes(self) -> int:
        return self._control[_HEAD] - self._control[_TAIL]

    def records(self) -> Iterator[memoryview]:
        """Each is valid until the next is asked for."""
        head, tail, size = self._control[_HEAD], self._control[_TAIL], len(self._words)
        while tail < head:
            length = self._words[tail // 8 % size] >> 48
            yield self._between(tail, length)
            self._control[_TAIL] = tail = tail + length

    def take_all(self) -> bytes:
        head, tail = self._control[_HEAD], self._control[_TAIL]
        taken = self._between(tail, head - tail).tobytes()
        self._control[_TAIL] = head
        return taken

    def _between(self, position: int, length: int) -> memoryview:
        start, size = position // 8 % len(self._words), len(self._words)
        end = start + length // 8
        if end <= size:
            return self._words[start:end]
        return memoryview(self._words[start:].tobytes() + self._words[: end - size].tobytes()).cast("Q")

    def close(self) -> None:
        self._control.release()
        self._words.release()
        with suppress(BufferError):  # a traceback may still hold a record
            self._map.close()
        os.close(self._event)
