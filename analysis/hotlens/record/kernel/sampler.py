"""Opens the kernel's events for each process, and hands their records on as they come."""

import os
import random
import resource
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

_LONGEST_PAUSE_SECONDS = 0.02
_MOST_SAMPLES_A_SECOND = 8000
"""What one Python thread unwinds with ease. Beyond it, a sample stands for those that are skipped."""
_LISTINGS = 3


class KernelSampler:
    def __init__(self, with_waits: bool) -> None:
        """Raises OSError where the kernel does not allow it."""
        self._rings, self.with_waits = Rings(with_turns=with_waits), with_waits
        try:
            self.samples_kernel = self._may_sample(in_kernel=True)
            # The first such event makes the kernel change its scheduler's code, which takes milliseconds.
            self._standby = perf_events.open_samples(0, self._rings.samples[0].cpu, 8, False)
        except OSError:
            self._rings.close()
            raise
        self._processes: dict[int, SampledProcess] = {}
        self._event_of: dict[tuple[int, int], int] = {}
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._drained_ticks = time.monotonic_ns()
        self._seen = self.lost_records = 0
        self._thread = threading.Thread(target=self._keep_draining, daemon=True)
        self._thread.start()

    def follow(self, pid: int, writer: NettraceWriter) -> SampledProcess:
        # There are two events for each thread on each CPU. The recorded command has its own limit already.
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        process, opened = SampledProcess(pid, writer), set[int]()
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
                self._drain()
                process.writer.add(events.SWITCHES, self._drained_ticks)  # says until when there were no more
                self._processes.pop(process.pid).close()
                self._event_of.clear()

    def catch_up(self, ticks: int) -> None:
        """Returns once all records up to that time are with their writers."""
        if ticks > self._drained_ticks:
            with self._lock:
                self._drain()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        with self._lock:
            for process in [*self._processes.values()]:
                self.unfollow(process)
            self._rings.close()
            os.close(self._standby)

    def _may_sample(self, in_kernel: bool) -> bool:
        try:
            os.close(perf_events.open_samples(0, self._rings.samples[0].cpu, 8, in_kernel))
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

    def _keep_draining(self) -> None:
        sizes = self._rings.sizes
        pause = min(sizes.samples / sizes.stack * INTERVAL_NS / 1e9 / 4, _LONGEST_PAUSE_SECONDS)
        # At uneven times, so that the looks at waiting threads do not fall in step with the program.
        while not self._closing.wait(random.uniform(pause / 2, pause * 3 / 2)):
            with self._lock:
                self._drain()
                for process in self._processes.values():
                    process.forget_old_code()
                    if self.with_waits:
                        process.look_at_waits()

    def _drain(self) -> None:
        if self._closing.is_set() and not self._processes:
            return
        now = time.monotonic_ns()
        lost_samples = self._take_samples(max(now - self._drained_ticks, INTERVAL_NS))
        switches, pids, lost_switches = self._rings.take_switches()
        for process in self._processes.values():
            process.add_switches(switches[pids == process.pid], now)
        if self._rings.turns:
            turns, pids, lost_turns = self._rings.take_turns()
            lost_switches += lost_turns
            for process in self._processes.values():
                process.add_turns(turns, pids.tolist(), now)
        if lost_samples or lost_switches:
            self.lost_records += lost_samples + lost_switches
            lost = events.LOST_FIELDS.build({"samples": lost_samples, "switches": lost_switches})
            for process in self._processes.values():  # a ring does not say whose they were
                process.writer.add(events.LOST, now, lost)
        self._drained_ticks = now

    def _take_samples(self, elapsed_ns: int) -> int:
        """Returns how many were lost."""
        rings, processes, lost = self._rings, self._processes, 0
        waiting = sum(ring.unread_bytes() for ring in rings.samples) // rings.sizes.stack
        stride = 1 + waiting * 10**9 // elapsed_ns // _MOST_SAMPLES_A_SECOND
        for ring in rings.samples:
            for record in ring.records():
                kind, process = record[0] & 0xFFFFFFFF, processes.get(record[1] & 0xFFFFFFFF)
                if kind == Record.LOST:
                    lost += record[2]
                elif process and kind == Record.SAMPLE:
                    # A thread that started while we were opening events may have its own and its parent's.
                    if self._event_of.setdefault((record[1] >> 32, ring.cpu), record[3]) == record[3]:
                        self._seen += 1
                        if self._seen % stride == 0:
                            process.add_sample(record, ring.cpu, stride)
                elif process:
                    self._take_news(process, kind, record, ring.cpu)
        return lost

    def _take_news(self, process: SampledProcess, kind: int, record: memoryview, cpu: int) -> None:
        if kind == Record.NAME:
            process.name_thread(record[1] >> 32, os.fsdecode(record[2:].tobytes().partition(b"\0")[0]))
        elif kind == Record.EXIT:
            tid = record[2] & 0xFFFFFFFF
            process.add_change(record[3], tid, cpu, Change.ENDS)
            for ring in self._rings.samples:
                self._event_of.pop((tid, ring.cpu), None)
