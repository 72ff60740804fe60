"""One sampled process: turns the kernel's records of it into events of its trace."""

import os
import random
import time
from array import array
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.formats.nettrace import recorder_events as events
from hotlens.formats.nettrace.recorder_events import Change
from hotlens.formats.nettrace.writer import NettraceWriter, varint
from hotlens.record.cpu_clocks import read_small
from hotlens.record.kernel.address_space import AddressSpace
from hotlens.record.kernel.perf_events import IN_KERNEL, REGISTER_COUNT, in_dwarf_order
from hotlens.record.kernel.thread_names import NamedThread, ThreadNames, name_of
from hotlens.record.kernel.turns import NEVER, PauseTurns
from hotlens.symbols.unwinding.rules import FP, IP, SP
from hotlens.symbols.unwinding.walk import UNKNOWN_FP, Unwinder

_WAITS_PER_LOOK = 8
_WAIT_STACK_BYTES = 64 * 1024
_RULES_LAST_SECONDS = 60
_PAUSES_ARE_KNOWN_NS = 2 * 10**9
_CHAIN_HEAD = 2  # a marker, and the running address


class SampledProcess:
    def __init__(self, pid: int, writer: NettraceWriter, thread_names: ThreadNames) -> None:
        self.pid, self.writer, self._thread_names = pid, writer, thread_names
        self.turns = PauseTurns()
        self.events: list[int] = []
        """The kernel's, which are open for its threads."""
        self._name = name_of(pid, pid)
        self.space = AddressSpace(pid, writer)
        self._unwinder = Unwinder(self.space.rule_at, self.space.is_code)
        self._rules_since = time.monotonic()
        self._changes: list[tuple[int, int, int, int]] = []
        self._unseen: set[int] = set()  # threads that may be in a wait that we have not looked at

    def threads(self) -> set[int]:
        return {int(task.name) for task in Path(f"/proc/{self.pid}/task").iterdir()}

    def note_state(self, tid: int, ticks: int) -> None:
        """A thread that never leaves its state has no switch to tell of it."""
        head, _, tail = Path(f"/proc/{self.pid}/task/{tid}/stat").read_bytes().rpartition(b") ")
        facts = tail.split()
        change = Change.WAS_RUNNABLE if facts[0] == b"R" else Change.WAS_BLOCKED
        self.add_change(ticks, tid, int(facts[36]), change)
        self._unseen.add(tid)
        self.name_thread(tid, os.fsdecode(head.partition(b"(")[2]))

    def name_thread(self, tid: int, name: str) -> None:
        self._tell_of(NamedThread(self.pid, tid, self._name, name))

    def add_change(self, ticks: int, tid: int, cpu: int, change: Change) -> None:
        self._changes.append((ticks, tid, cpu, change))

    def add_sample(self, record: memoryview, cpu: int, count: int) -> None:
        """Its words: header, pid and tid, time, id, the chain, the registers, the stack."""
        at = 5 + record[4]
        stack, is_whole = list[int](), True
        if record[at]:  # a thread that is ending has no registers
            start = at + 2 + REGISTER_COUNT
            registers = in_dwarf_order(record[at + 1 : start - 1])
            words = record[start : start + (record[-1] >> 3 if record[start - 1] else 0)]
            stack, is_whole = self._unwinder.walk(registers, words, record[5 + _CHAIN_HEAD : at])
        if record[0] >> 32 & 7 == IN_KERNEL:
            stack.insert(0, events.KERNEL_ADDRESS)
        self.writer.add(
            events.CPU_SAMPLE, record[2], varint(count), record[1] >> 32, cpu, _packed(stack, is_whole)
        )

    def add_switches(self, rows: NDArray[Any], now: int) -> None:
        if self._changes:
            rows, self._changes = np.append(np.array(self._changes, events.SWITCH_ROW), rows), []
        if len(rows):
            rows = rows[np.argsort(rows["ticks"], kind="stable")]
            self.writer.add_rows(events.SWITCHES, now, rows)

    def add_turns(self, rows: NDArray[Any], now: int) -> None:
        self._write_turns(self.turns.take(rows, now - _PAUSES_ARE_KNOWN_NS), now)

    def finish_turns(self) -> None:
        """Once the runtime has told of all its pauses."""
        self._write_turns(self.turns.take(np.empty(0, events.TURN_ROW), NEVER), 0)

    def _write_turns(self, rows: NDArray[Any], now: int) -> None:
        self.writer.add_rows(events.TURNS, now, rows)
        for tid in set(rows["tid"].tolist()):
            if (thread := self._thread_names.named(tid)) and thread.pid != self.pid:
                self._tell_of(thread)

    def look_at_waits(self, switched: Iterable[int]) -> None:
        """The kernel gives the stack of a switch only to root, and copying one at every switch would slow a
        busy service. A waiting thread's stack stands still, so we read it in place, once in each wait."""
        self._unseen.update(switched)
        if len(self._unseen) > 8 * _WAITS_PER_LOOK:  # many may have ended
            with suppress(OSError):
                self._unseen &= self.threads()
        for tid in random.sample(sorted(self._unseen), min(len(self._unseen), _WAITS_PER_LOOK)):
            self._unseen.remove(tid)
            with suppress(OSError, ValueError):  # it has ended, or runs
                call, ticks = f"/proc/{self.pid}/task/{tid}/syscall", time.monotonic_ns()
                before = read_small(call)
                sp, ip = (int(word, 16) for word in before.split()[-2:])
                copy = self.space.read(sp, _WAIT_STACK_BYTES)
                if copy and read_small(call) == before:
                    words = memoryview(copy)[: len(copy) & ~7].cast("Q")
                    stack = _packed(*self._unwinder.walk({IP: ip, SP: sp, FP: UNKNOWN_FP}, words))
                    self.writer.add(events.WAIT, ticks, tid=tid, stack=stack)

    def forget_old_code(self) -> None:
        if time.monotonic() > self._rules_since + _RULES_LAST_SECONDS:
            self._rules_since = time.monotonic()
            self._unwinder.forget()
            self.space.forget_jitted_code()

    def close(self) -> None:
        for event in self.events:
            os.close(event)
        self.space.close()
        self._unwinder.forget()

    def _tell_of(self, thread: NamedThread) -> None:
        self.writer.add(events.THREAD, 0, events.THREAD_FIELDS.build(thread._asdict()))


def _packed(stack: list[int], is_whole: bool) -> bytes:
    return array("Q", stack if is_whole else [*stack, events.CUT_ADDRESS]).tobytes()
