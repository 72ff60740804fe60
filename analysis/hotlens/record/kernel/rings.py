"""The rings of every CPU, as large as this user may lock in memory, and the switch records in them."""

import errno
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Longs
from hotlens.formats.nettrace import recorder_events as events
from hotlens.formats.nettrace.recorder_events import Change
from hotlens.record.kernel import perf_events
from hotlens.record.kernel.perf_events import SWITCHED_OUT, WAS_PREEMPTED, Record, Ring

_KB = 1024
_SWITCH_WORDS = 3  # header, pid and tid, time. A CPU's record has the other thread before those two.
_FIRST_PID_NAMESPACE = 0xEFFFFFFC


class Sizes(NamedTuple):
    samples: int
    switches: int
    stack: int  # every sample takes this much of its ring, however short its stack


_SIZES = [
    Sizes(*(kilobytes * _KB for kilobytes in each))
    for each in (
        (4096, 2048, 32),
        (4096, 256, 32),
        (2048, 256, 32),
        (1024, 256, 16),
        (512, 128, 16),
        (256, 64, 8),
    )
]
_MOST_LOCKED_BYTES = 128 * _KB * _KB


class Rings:
    def __init__(self, with_turns: bool) -> None:
        cpus = _online_cpus()
        fitting = [each for each in _SIZES if each.samples * len(cpus) <= _MOST_LOCKED_BYTES]
        for self.sizes in fitting or _SIZES[-1:]:
            try:
                self.samples = _rings(cpus, perf_events.open_silent, self.sizes.samples)
                with ExitStack() as undo:
                    undo.callback(_close, self.samples)
                    self.switches = _rings(cpus, perf_events.open_silent, self.sizes.switches)
                    undo.pop_all()
                break
            except OSError as error:
                if self.sizes == _SIZES[-1] or error.errno not in (errno.EPERM, errno.ENOMEM):
                    raise
        self.turns: list[Ring] = []
        self._held: dict[Ring, bytearray] = defaultdict(bytearray)
        with suppress(OSError):  # it takes root or CAP_PERFMON
            if with_turns:
                self.turns = _rings(cpus, lambda cpu: perf_events.open_switches(-1, cpu), self.sizes.switches)
        # In a container, every process outside it has the pid 0, as an idle CPU has.
        self._zero_is_idle = Path("/proc/self/ns/pid").stat().st_ino == _FIRST_PID_NAMESPACE

    def collect(self) -> tuple[set[int], set[int]]:
        """Empties the rings of switches, whose records are cheaper to convert in large batches. Returns the
        recorded threads that switched and any that held a CPU, each as its tid above its pid."""
        switched, holders = set[int](), set[int]()
        for ring in self.switches:
            self._held[ring] += (taken := ring.take_all())
            switched.update(memoryview(taken).cast("Q")[1::_SWITCH_WORDS])
        for ring in self.turns:
            self._held[ring] += (taken := ring.take_all())
            holders.update(memoryview(taken).cast("Q")[2 :: _SWITCH_WORDS + 1])
        return switched, holders - {0}

    def take_switches(self) -> tuple[NDArray[Any], Longs, int]:
        """The rows, the pid of each, and how many were lost."""
        words, cpu, lost = self._take(self.switches, Record.SWITCH, _SWITCH_WORDS)
        # A thread that started while we were opening events may have its own and its parent's.
        is_new = np.ones(len(cpu), np.bool_)
        is_new[1:] = (words[1:, :2] != words[:-1, :2]).any(axis=1) | (cpu[1:] != cpu[:-1])
        words, misc = words[is_new], words[is_new, 0] >> 32
        rows = np.empty(len(words), events.SWITCH_ROW)
        rows["ticks"], rows["tid"], rows["cpu"] = words[:, 2], words[:, 1] >> 32, cpu[is_new]
        leaves = np.where(misc & WAS_PREEMPTED, Change.PREEMPTED.value, Change.BLOCKS.value)
        rows["change"] = np.where(misc & SWITCHED_OUT, leaves, Change.RUNS.value)
        return rows, words[:, 1] & 0xFFFFFFFF, lost

    def take_turns(self) -> tuple[NDArray[Any], int]:
        """Who took over each CPU, and when."""
        words, cpu, lost = self._take(self.turns, Record.CPU_SWITCH, _SWITCH_WORDS + 1)
        # Each switch has two records, but that of an idle CPU may be missing. Either names who comes next.
        comer = np.where(words[:, 0] >> 32 & SWITCHED_OUT, words[:, 1], words[:, 2])
        is_new = np.ones(len(cpu), np.bool_)
        is_new[1:] = (comer[1:] != comer[:-1]) | (cpu[1:] != cpu[:-1])
        rows = np.empty(int(is_new.sum()), events.TURN_ROW)
        rows["ticks"], rows["tid"], rows["cpu"] = words[is_new, 3], comer[is_new] >> 32, cpu[is_new]
        if not self._zero_is_idle:
            rows["tid"][rows["tid"] == events.IDLE_TID] = events.UNKNOWN_TID
        return rows, lost

    def close(self) -> None:
        _close([*self.samples, *self.switches, *self.turns])

    def _take(self, rings: list[Ring], kind: Record, width: int) -> tuple[Longs, Longs, int]:
        """Records of one size are read as a table, which only the notice of a loss interrupts."""
        tables, cpus, lost = [np.empty((0, width), np.int64)], [0], 0
        for ring in rings:
            words = np.frombuffer(self._held.pop(ring, b""), "<i8")
            while len(words):
                others = np.flatnonzero(words[::width] & 0xFFFFFFFF != kind.value)
                end = others[0] * width if len(others) else len(words)
                tables.append(words[:end].reshape(-1, width))
                cpus.append(ring.cpu)
                if len(others):
                    lost += int(words[end + 2]) if words[end] & 0xFFFFFFFF == Record.LOST else 0
                    end += (words[end] >> 48 & 0xFFFF) // 8
                words = words[end:]
        return np.concatenate(tables), np.repeat(cpus, [len(table) for table in tables]), lost


def _rings(cpus: list[int], open_event: Callable[[int], int], size: int) -> list[Ring]:
    rings: list[Ring] = []
    try:
        rings.extend(Ring(open_event(cpu), cpu, size) for cpu in cpus)
    except OSError:
        _close(rings)
        raise
    return rings


def _close(rings: list[Ring]) -> None:
    for ring in rings:
        ring.close()


def _online_cpus() -> list[int]:
    spans = [span.split("-") for span in Path("/sys/devices/system/cpu/online").read_text().split(",")]
    return [cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)]
