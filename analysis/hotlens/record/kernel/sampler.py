"""Opens the kernel's events for each process, and hands their records on as they come."""

import os
import random
import resource
import select
import threading
import time
from contextlib import suppress

from hotlens.formats.nettrace import recorder_events as events
from hotlens.formats.nettrace.recorder_events import Change
from hotlens.formats.nettrace.writer import NettraceWriter
from hotlens.record.kernel import perf_events
from hotlens.record.kernel.perf_events import INTERVAL_NS, Record
from hotlens.record.kernel.process import SampledProcess
from hotlens.record.kernel.rings import Rings
from hotlens.record.kernel.thread_names import ThreadNames
from hotlens.record.kernel.turns import NEVER

_PAUSE_MS = 30, 70
"""Uneven, so that the looks at waiting threads do not fall in step with the program."""
_SWITCH_BATCH_NS = 500_000_000
_MOST_SAMPLES_A_SECOND = 8000
"""What one Python thread unwinds with ease. Beyond it, a sample stands for those that are skipped."""
_LISTINGS = 3
_LOST, _SAMPLE = Record.LOST.value, Record.SAMPLE.value


class KernelSampler:
    def __init__(self, with_waits: bool) -> None:
        """Raises OSError where the kernel does not allow it."""
        self._rings, self.with_waits = Rings(with_turns=with_waits), with_waits
        try:
            self.samples_kernel = self._may_sample_kernel()
            # The first such event makes the kernel change its scheduler's code, which takes milliseconds.
            self._standby = perf_events.open_samples(0, self._rings.samples[0].cpu, 8, in_kernel=False)
        except OSError:
            self._rings.close()
            raise
        self._processes: dict[int, SampledProcess] = {}
        self._thread_names, self.sees_turns = ThreadNames(), bool(self._rings.turns)
        self.failure: Exception | None = None
        self._event_of: dict[tuple[int, int], int] = {}
        self._lock, self._closing = threading.Condition(), threading.Event()
        self._drained_ticks = self._batched_ticks = time.monotonic_ns()
        self._seen = self.lost_records = 0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def follow(self, pid: int, writer: NettraceWriter) -> SampledProcess:
        # There are two events for each thread on each CPU. The recorded command has its own limit already.
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        process, opened = SampledProcess(pid, writer, self._thread_names), set[int]()
        with self._lock:
            self._processes[pid] = process
        try:
            for _ in range(_LISTINGS):
                for tid in sorted(process.threads() - opened):
                    opened.add(tid)
                    with self._lock, suppress(ProcessLookupError, FileNotFoundError):
                        self._open_thread(process, tid)
        except OSError:
            with self._lock:
                self._processes.pop(pid).close()
            raise
        return process

    def unfollow(self, process: SampledProcess) -> None:
        with self._lock:
            if self._processes.get(process.pid) is process:
                if not self.failure:
                    self._drain()
                    self._write_switches()
                    process.writer.add(events.SWITCHES, self._drained_ticks)  # until when there were no more
                self._processes.pop(process.pid).close()
                self._event_of.clear()

    def wait_for(self, ticks: int) -> None:
        """Returns once all samples up to that time are with their writers."""
        if ticks > self._drained_ticks:
            with self._lock:
                self._lock.wait_for(lambda: ticks <= self._drained_ticks, timeout=1)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        with self._lock:
            for process in [*self._processes.values()]:
                self.unfollow(process)
            self._rings.close()
            os.close(self._standby)

    def _may_sample_kernel(self) -> bool:
        try:
            os.close(perf_events.open_samples(0, self._rings.samples[0].cpu, 8, in_kernel=True))
        except PermissionError:
            return False
        return True

    def _open_thread(self, process: SampledProcess, tid: int) -> None:
        ticks, stack_bytes = time.monotonic_ns(), self._rings.sizes.stack
        for samples, switches in zip(self._rings.samples, self._rings.switches, strict=True):
            process.events.append(perf_events.open_switches(tid, switches.cpu))
            switches.receive_from(process.events[-1])
            process.events.append(
                perf_events.open_samples(tid, samples.cpu, stack_bytes, self.samples_kernel)
            )
            samples.receive_from(process.events[-1])
        process.note_state(tid, ticks)

    def _run(self) -> None:
        try:
            self._keep_draining()
        except Exception as error:
            # The runtime's stream must not wait for us any more, or the program would stall at its end.
            self.failure, self._drained_ticks = error, NEVER

    def _keep_draining(self) -> None:
        half_full = select.poll()
        for ring in (*self._rings.samples, *self._rings.switches, *self._rings.turns):
            half_full.register(ring, select.POLLIN)
        while not self._closing.is_set():
            half_full.poll(random.uniform(*_PAUSE_MS))
            with self._lock:
                switched = self._drain()
                if self._drained_ticks > self._batched_ticks + _SWITCH_BATCH_NS:
                    self._write_switches()
                for pid, process in self._processes.items():
                    process.forget_old_code()
                    if self.with_waits:
                        process.look_at_waits(each >> 32 for each in switched if each & 0xFFFFFFFF == pid)
                self._lock.notify_all()

    def _drain(self) -> set[int]:
        now = time.monotonic_ns()
        self._note_loss(self._take_samples(max(now - self._drained_ticks, INTERVAL_NS)), 0)
        self._drained_ticks = now
        switched, holders = self._rings.collect()
        self._thread_names.see(holders if self._processes else ())
        return switched

    def _write_switches(self) -> None:
        self._batched_ticks = now = self._drained_ticks
        switches, pids, lost = self._rings.take_switches()
        turns, lost_turns = self._rings.take_turns()
        for process in self._processes.values():
            process.add_switches(switches[pids == process.pid], now)
            if self.sees_turns:
                process.add_turns(turns, now)
        self._note_loss(0, lost + lost_turns)

    def _note_loss(self, samples: int, switches: int) -> None:
        if (samples or switches) and self._processes:
            self.lost_records += samples + switches
            lost = events.LOST_FIELDS.build({"samples": samples, "switches": switches})
            for process in self._processes.values():  # a ring does not say whose they were
                process.writer.add(events.LOST, self._drained_ticks, lost)

    def _take_samples(self, elapsed_ns: int) -> int:
        """Returns how many were lost."""
        rings, processes, lost = self._rings, self._processes, 0
        waiting = sum(ring.unread_bytes() for ring in rings.samples) // rings.sizes.stack
        stride = 1 + waiting * 10**9 // elapsed_ns // _MOST_SAMPLES_A_SECOND
        for ring in rings.samples:
            for record in ring.records():
                kind, process = record[0] & 0xFFFFFFFF, processes.get(record[1] & 0xFFFFFFFF)
                if kind == _LOST:
                    lost += record[2]
                elif process and kind == _SAMPLE:
                    # A thread that started while we were opening events may have its own and its parent's.
                    if self._event_of.setdefault((record[1] >> 32, ring.cpu), record[3]) == record[3]:
                        self._seen += 1
                        if self._seen % stride == 0:
                            process.add_sample(record, ring.cpu, stride)
                elif process:
                    self._take_thread_change(process, kind, record, ring.cpu)
        return lost

    def _take_thread_change(self, process: SampledProcess, kind: int, record: memoryview, cpu: int) -> None:
        if kind == Record.NAME:
            process.name_thread(record[1] >> 32, os.fsdecode(record[2:].tobytes().partition(b"\0")[0]))
        elif kind == Record.EXIT:
            tid = record[2] & 0xFFFFFFFF
            process.add_change(record[3], tid, cpu, Change.ENDS)
            for ring in self._rings.samples:
                self._event_of.pop((tid, ring.cpu), None)
