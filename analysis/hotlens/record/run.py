"""One recording, of a command or of a running process. Each gives the content of its recording.json."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hotlens.errors import HotlensError, UsageError
from hotlens.recipes.tools import TOOLS, Wish
from hotlens.record import running
from hotlens.record.child import Child, caught_interrupts, program_named
from hotlens.record.dotnet import DotnetRecorder
from hotlens.record.dotnet_process import Plan, ProcessRecording
from hotlens.record.folder import Folder, recording_into
from hotlens.record.node.attaching import inspector_of
from hotlens.record.node.processes import is_node_process
from hotlens.record.node.recorder import NodeRecorder
from hotlens.record.node.running_process import ProcessProfile
from hotlens.record.programs import LONGEST_COMMAND, command_line
from hotlens.record.results import RecordedTrace, Recording
from hotlens.record.samplers import SamplerChoice

GOALS = tuple(dict.fromkeys((*TOOLS["dotnet-trace"].goals, *TOOLS["node"].goals)))
_POLL_SECONDS = 0.05
_ATTACHED = "Recording process {pid}. Press Ctrl+C to finish; the process keeps running."
_FINISHING = "Finishing the recording. Press Ctrl+C again to stop waiting."


@dataclass(frozen=True)
class Options:
    wish: Wish
    sampler: str
    output: Path | None
    seconds: float | None
    tell: Callable[[str], None]
    """Says each message once, however often it is given."""


class _Run:
    def __init__(self, options: Options, plan: Plan, folder: Folder, interrupts: list[int]) -> None:
        self.plan, self.folder, self.interrupts, self._options = plan, folder, interrupts, options
        self._deadline: float | None = None

    def say(self, message: str) -> None:
        with suppress(OSError):  # the terminal may be gone
            self._options.tell(message)

    def start_clock(self) -> None:
        if self._options.seconds is not None and self._deadline is None:
            self._deadline = time.monotonic() + self._options.seconds

    def on_start(self) -> None:
        """Of each .NET process."""
        self.start_clock()
        if self.plan.samplers.refusal:
            self.say(self.plan.samplers.refusal)

    def is_over(self) -> bool:
        return bool(self.interrupts) or (self._deadline is not None and time.monotonic() > self._deadline)

    def wait_while(self, busy: Callable[[], bool]) -> None:
        """Each further Ctrl+C gives up one wait."""
        seen = len(self.interrupts)
        while busy() and len(self.interrupts) == seen:
            time.sleep(_POLL_SECONDS)

    def finish(
        self, traces: list[RecordedTrace], problems: list[str], status: int | None, skipped: int
    ) -> Recording:
        samplers, warnings = self.plan.samplers, [*problems]
        if samplers.refusal and any(trace["runtime"] == "dotnet" for trace in traces):
            warnings.insert(0, samplers.refusal)
        if samplers.kernel and (lost := samplers.kernel.lost_records):
            warnings.append(f"The kernel dropped {lost:,} of its records, because the recorder fell behind.")
        if samplers.kernel and samplers.kernel.failure:
            warnings.append(f"Sampling ended early, by a fault in hotlens: {samplers.kernel.failure!r}.")
        return self.folder.finish(traces, warnings, status, bool(self.interrupts), skipped)


@contextmanager
def _running(options: Options, command: str, is_attached: bool) -> Iterator[_Run]:
    wish = options.wish
    if wish.goal not in GOALS:
        raise UsageError(f"Only the system can record the goal {wish.goal}. Run: hotlens recipe {wish.goal}")
    with (
        recording_into(options.output, command) as folder,
        caught_interrupts() as interrupts,
        closing(SamplerChoice(wish, options.sampler)) as samplers,
    ):
        yield _Run(options, Plan(wish, samplers, is_attached), folder, interrupts)


def record_command(
    command: Sequence[str], options: Options, *, build_tools: bool, output_to_stderr: bool
) -> Recording:
    program = program_named(command[0])
    with _running(options, _as_typed(command), is_attached=False) as run:
        dotnet = DotnetRecorder(run.plan, run.folder.path, build_tools, run.on_start)
        node = NodeRecorder(options.wish, run.folder.path, build_tools)
        try:
            environment, words = dict(os.environ), [program, *command[1:]]
            dotnet.prepare(environment)
            if options.wish.goal in TOOLS["node"].goals:
                node.prepare(environment)
                words = node.with_flags(words)
            status = _see_through(run, Child(words, environment, output_to_stderr), dotnet, node)
        finally:
            traces = [*dotnet.close(), *node.close()]
        skipped, problems = dotnet.skipped + node.skipped, [*dotnet.problems, *node.problems]
        if not traces:
            raise HotlensError(_why_nothing(options.wish, status, skipped, problems))
        return run.finish(traces, problems, status, skipped)


def record_process(pid: int, options: Options) -> Recording:
    return (_record_node if is_node_process(pid) else _record_dotnet)(pid, options)


def _record_node(pid: int, options: Options) -> Recording:
    if options.wish.goal not in TOOLS["node"].goals:
        raise UsageError(f"Process {pid} is Node, which cannot record the goal {options.wish.goal}")
    command, problems = command_line(pid), list[str]()
    with _running(options, command, is_attached=True) as run:
        with inspector_of(pid, run.is_over, problems.append) as inspector:
            profile = ProcessProfile(inspector, pid)
            profile.start(run.is_over)
            run.start_clock()
            run.say(_ATTACHED.format(pid=pid))
            while not run.is_over() and profile.goes_on():
                pass
            if seen := len(run.interrupts):
                run.say(_FINISHING)
            profile.stop(gives_up=lambda: len(run.interrupts) > seen)
        if missed := ", ".join(profile.missed_threads):
            problems.append(
                f"These threads were killed or did not answer, and so were not recorded: {missed}."
            )
        if not profile.write(path := run.folder.path / f"node-{pid}.trace.json"):
            raise HotlensError(" ".join(["Nothing was recorded.", *problems]))
        if options.wish.goal == "latency":
            problems.append(
                "A running Node process gives only CPU time. For requests, start it under record."
            )
        trace: RecordedTrace = {
            "path": str(path),
            "runtime": "node",
            "pid": pid,
            "command": command[:LONGEST_COMMAND],
            "bytes": path.stat().st_size,
            "sampler": "runtime",
            "exitStatus": None,
            "startedMs": None,
        }
        return run.finish([trace], problems, status=None, skipped=0)


def _record_dotnet(pid: int, options: Options) -> Recording:
    """The process is never signalled or stopped. If we are killed, the runtime ends our sessions itself."""
    port, command = running.find_port(pid), command_line(pid)
    with _running(options, command, is_attached=True) as run:
        path = run.folder.path / f"dotnet-{pid}.nettrace"
        recording = ProcessRecording(run.plan, pid, command, path, partial(running.connect, port))

        def on_start() -> None:
            run.on_start()
            run.say(_ATTACHED.format(pid=pid))

        worker = threading.Thread(target=recording.run, args=(on_start,), daemon=True)
        worker.start()
        run.wait_while(lambda: worker.is_alive() and not run.is_over())
        if worker.is_alive():
            if run.interrupts:
                run.say(_FINISHING)
            threading.Thread(target=recording.stop, daemon=True).start()
            run.wait_while(worker.is_alive)
        problems = [recording.problem] if recording.problem else []
        if not (trace := recording.result()):
            raise HotlensError(" ".join(["Nothing was recorded.", *problems]))
        return run.finish([trace], problems, status=None, skipped=0)


def _see_through(run: _Run, child: Child, dotnet: DotnetRecorder, node: NodeRecorder) -> int:
    def is_running() -> bool:
        node.watch(child.pid)
        return child.status is None

    run.wait_while(lambda: is_running() and not run.interrupts)
    dotnet.stop()
    node.stop()
    if run.interrupts:
        run.say(_FINISHING)
    run.wait_while(lambda: dotnet.is_writing() or node.is_writing())
    if run.interrupts:
        child.interrupt(run.interrupts[0])
        run.wait_while(is_running)
    if is_running():
        child.kill()
    return child.status or 0


def _as_typed(command: Sequence[str]) -> str:
    """Without the shell through which an editor runs it."""
    is_shell = Path(command[0]).stem.lower() in ("sh", "bash", "cmd") and len(command) > 2
    return command[-1].strip() if is_shell and command[-2] in ("-c", "/c") else " ".join(command)


def _why_nothing(wish: Wish, status: int, build_tools: int, problems: list[str]) -> str:
    ended = f"Nothing was recorded{f', and the command ended with status {status}' if status else ''}."
    if problems:
        return f"{ended} {problems[0]}"
    if build_tools:
        return f"{ended} Only build tools ran; --build-tools records those."
    if wish.goal not in TOOLS["node"].goals:
        return f"{ended} No program of .NET 5 or later ran, and Node cannot record the goal {wish.goal}."
    return f"{ended} No program of Node, or of .NET 5 or later with diagnostics enabled, ran."
