"""Records one .NET process into one file: its own EventPipe, and what we measure from outside."""

import io
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hotlens.errors import HotlensError
from hotlens.formats.nettrace import recorder_events as events
from hotlens.formats.nettrace.blocks import Block, BlockStream
from hotlens.formats.nettrace.writer import NettraceWriter, last_ticks
from hotlens.recipes.providers import RUNTIME_PROVIDER, Provider, merged
from hotlens.recipes.tools import (
    INLINE_TREES,
    SAMPLED_GOALS,
    Wish,
    event_pipe_providers,
)
from hotlens.record import diagnostic_port, inlinees
from hotlens.record.cpu_clocks import process_clock, read_clocks
from hotlens.record.diagnostic_port import Connection
from hotlens.record.event_stream import EventStream
from hotlens.record.exits import ExitWatch
from hotlens.record.programs import LONGEST_COMMAND
from hotlens.record.results import RecordedTrace
from hotlens.record.samplers import SamplerChoice
from hotlens.store.file_errors import why_unwritable

if TYPE_CHECKING:
    from hotlens.record.kernel.process import SampledProcess

_CLOCK_SECONDS, _CLOCK_SECONDS_WITH_SWITCHES = 0.05, 0.25
_CLOCK_SHARE = 0.005  # of our time, which reading the clocks of many threads may take
_LONGEST_CLOCK_SECONDS = 0.5  # on Windows every reading is slow, as it lists the threads of all processes
_SILENCE_SECONDS = 1
_SIDE_BUFFER_MB = 256
_SIDE_END_SECONDS = 5
_GC_KEYWORD, _INFORMATIONAL = 0x1, 4
_PAUSE_EDGES = {(RUNTIME_PROVIDER.lower(), 9): True, (RUNTIME_PROVIDER.lower(), 3): False}
"""Whether it begins: the runtime suspends its threads, and has restarted them."""


@dataclass(frozen=True)
class Plan:
    wish: Wish
    samplers: SamplerChoice
    is_attached: bool
    shares_ids: bool = True
    """A process in a pid namespace of its own knows its threads by other ids than we do."""


class _Socket(io.BufferedReader):
    def read(self, size: int | None = -1, /) -> bytes:
        """The stream of a process that died ends like any other."""
        with suppress(ConnectionResetError, BrokenPipeError):
            return super().read(size)
        return b""


class ProcessRecording:
    def __init__(
        self, plan: Plan, pid: int, command: str, path: Path, connect: Callable[[], Connection]
    ) -> None:
        self._plan, self._pid, self._path, self._connect = plan, pid, path, connect
        self._command = command[:LONGEST_COMMAND]
        self._writer, self._inlinees = NettraceWriter(), inlinees.Inlinees()
        self._exit = ExitWatch(pid)
        self._sampled: SampledProcess | None = None
        self._sessions: list[bytes] = []
        self._starting, self._is_stopping = threading.Lock(), False
        self._ended = threading.Event()
        self._heard_at = time.monotonic()
        self._clocks: dict[int, int] = {}
        self.problem: str | None = None

    def run(self, on_start: Callable[[], None]) -> None:
        """Returns when the process has ended or has been asked to stop, and its file is finished."""
        try:
            with ExitStack() as cleanup:
                cleanup.callback(self._unfollow)
                self._record(cleanup, on_start)
        except (OSError, HotlensError) as error:
            cause = getattr(error, "strerror", None) or error
            if isinstance(error, OSError) and error is self._writer.failure:
                cause = why_unwritable(error)
            self.problem = self.problem or f"Process {self._pid} was not recorded in full: {cause}."

    def stop(self) -> None:
        """The runtime then writes the names of its methods. That work is not the program's, so sampling
        ends."""
        with self._starting:
            self._is_stopping = True
        self._unfollow()
        for session in reversed(self._sessions):
            with suppress(OSError), self._connect() as connection:  # it may just have ended
                diagnostic_port.stop_session(connection, session)

    def result(self) -> RecordedTrace | None:
        exit_status = self._exit.finish(is_ending=not self._is_stopping)
        if not self._path.exists() or not (size := self._path.stat().st_size):
            return None
        is_sampled = self._plan.wish.goal in SAMPLED_GOALS
        return {
            "path": str(self._path),
            "runtime": "dotnet",
            "pid": self._pid,
            "command": self._command,
            "bytes": size,
            "sampler": "kernel" if self._sampled else "runtime" if is_sampled else None,
            "exitStatus": exit_status,
            "startedMs": None,
        }

    def _record(self, cleanup: ExitStack, on_start: Callable[[], None]) -> None:
        wish = self._plan.wish
        with self._starting:
            if self._is_stopping:
                return
            self._follow()
            providers = event_pipe_providers(wish, sampler=self._sampled is None)
            providers = merged(providers + [INLINE_TREES] * (wish.goal != "gc"))
            source = cleanup.enter_context(self._start_session(providers, wish.megabytes, with_rundown=True))
            helper = threading.Thread(target=self._listen, args=(self._side_session(),), daemon=True)
            helper.start()
        stream = BlockStream(source)
        file = self._path.open("xb")
        cleanup.callback(_close_quietly, file)
        self._writer.begin(file, stream)
        on_start()
        ticks_per_ns = stream.header.ticks_per_second / 1e9
        threading.Thread(target=self._keep_time, args=(ticks_per_ns,), daemon=True).start()
        try:
            cut_block = self._copy(stream)
        finally:
            self._ended.set()
        self._unfollow()
        if stream.reached_end:
            helper.join(_SIDE_END_SECONDS)
        if self._sampled:
            self._sampled.finish_turns()
        for payload in self._inlinees.payloads(self._locate):
            self._writer.add(events.METHOD, 0, payload)
        self._inlinees = inlinees.Inlinees()  # a command may start many processes
        self._writer.finish(cut_block, stream.reached_end)
        if self._writer.failure:
            raise self._writer.failure
        if not stream.reached_end:
            self.problem = f"Process {self._pid} died before it had listed its methods, so some have no name."

    def _follow(self) -> None:
        plan, kernel, cpu_before_ns = self._plan, self._plan.samplers.kernel, 0
        if kernel and not plan.shares_ids:
            plan.samplers.refuse("the process is in a container. Run hotlens inside that container")
        elif kernel:
            try:
                cpu_before_ns = 0 if plan.is_attached else process_clock(self._pid)
                self._sampled = kernel.follow(self._pid, self._writer)
            except OSError as error:
                if not read_clocks(self._pid):
                    raise ConnectionError("the process ended") from None
                self._writer = NettraceWriter()  # without the samples that came meanwhile
                plan.samplers.refused_by(error)
        setup = {
            "by_kernel": self._sampled is not None,
            "samples_kernel": bool(kernel and kernel.samples_kernel),
            "is_attached": plan.is_attached,
            "reads_code": bool(self._sampled and self._sampled.space.reads_code),
            "looks_at_waits": bool(kernel and kernel.with_waits),
            "cpu_before_ns": cpu_before_ns,
            "command": self._command,
            "follows_tasks": plan.wish.goal == "latency",
        }
        self._writer.add(events.SETUP, 0, events.SETUP_FIELDS.build(setup))

    def _unfollow(self) -> None:
        if self._sampled and self._plan.samplers.kernel:
            self._plan.samplers.kernel.unfollow(self._sampled)

    def _start_session(self, providers: Sequence[Provider], megabytes: int, with_rundown: bool) -> _Socket:
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(self._connect())
            self._sessions.append(
                diagnostic_port.start_session(connection, providers, megabytes, with_rundown)
            )
            on_failure.pop_all()
        return _Socket(connection, 2**16)

    def _side_session(self) -> _Socket | None:
        """For events that we act on and do not keep."""
        kernel = self._plan.samplers.kernel
        pauses = _GC_KEYWORD if self._sampled and kernel and kernel.sees_turns else 0
        providers = Provider(RUNTIME_PROVIDER, inlinees.KEYWORDS | pauses, _INFORMATIONAL), INLINE_TREES
        with suppress(OSError):  # the first session may still have all of a short run
            if self._plan.wish.goal != "gc":
                return self._start_session(providers, _SIDE_BUFFER_MB, with_rundown=False)
        return None

    def _listen(self, source: _Socket | None) -> None:
        if source:
            with source, suppress(OSError, HotlensError):
                stream = EventStream()
                for block in BlockStream(source):
                    stream.take_metadata(block)
                    for key, ticks, payload in stream.events(block):
                        if key in _PAUSE_EDGES and self._sampled:
                            self._sampled.turns.note_pause(ticks, _PAUSE_EDGES[key])
                        else:
                            self._inlinees.take(key, payload)

    def _copy(self, blocks: BlockStream) -> Block | None:
        """Returns the last block, if it is cut short."""
        stream, kernel = EventStream(), self._plan.samplers.kernel
        for block in blocks:
            if block.is_cut or self._writer.failure:
                return block
            self._heard_at = time.monotonic()
            if kernel and self._sampled:
                kernel.wait_for(last_ticks(block))
            self._writer.copy(block)
            stream.take_metadata(block)
            # Only the rundown lists the modules that were loaded before we came.
            if inlinees.MODULE_AT_END in stream.keys.values():
                for key, _, payload in stream.events(block):
                    self._inlinees.take(key, payload)
        return None

    def _keep_time(self, ticks_per_ns: float) -> None:
        """Reads the CPU clocks, and writes out our events while the runtime has none."""
        pause = _CLOCK_SECONDS_WITH_SWITCHES if self._sampled else _CLOCK_SECONDS
        while True:
            # This is the runtime's clock on Linux, macOS and Windows.
            began_ns, spent = time.perf_counter_ns(), time.thread_time()
            if self._plan.wish.goal != "gc" and self._plan.shares_ids and not self._is_stopping:
                self._add_clocks(round(began_ns * ticks_per_ns))
            if time.monotonic() > self._heard_at + _SILENCE_SECONDS:
                self._writer.release(round((began_ns - _SILENCE_SECONDS * 1e9) * ticks_per_ns))
            affordable = min((time.thread_time() - spent) / _CLOCK_SHARE, _LONGEST_CLOCK_SECONDS)
            if self._ended.wait(max(pause, affordable)):
                return

    def _add_clocks(self, ticks: int) -> None:
        before, self._clocks = self._clocks, read_clocks(self._pid)
        # The process's is always written, and so tells when the others stood still.
        before.pop(events.WHOLE_PROCESS, None)
        rows = [(ticks, tid, cpu_ns) for tid, cpu_ns in self._clocks.items() if before.get(tid) != cpu_ns]
        self._writer.add_rows(events.CLOCKS, ticks, np.array(rows, events.CLOCK_ROW))

    def _locate(self, path: str) -> Path:
        return self._sampled.space.path_of(path) if self._sampled else Path(path)


def _close_quietly(file: io.BufferedWriter) -> None:
    with suppress(OSError):  # the writer has noted that the disk is full
        file.close()
