"""Names a thread, or whatever stands in its place, within a sentence."""

from collections.abc import Sequence

from hotlens.binary.columns import UNKNOWN
from hotlens.model.schedule import NOBODY
from hotlens.model.trace import Process, Thread


def process_label(process: Process) -> str:
    if process.pid is None:
        return process.name or "an unknown process"
    return f"{process.name} ({process.pid})" if process.name else f"process {process.pid}"


def thread_label(threads: Sequence[Thread], processes: Sequence[Process], row: int) -> str:
    if row in (NOBODY, UNKNOWN):
        return "a timer or device" if row == NOBODY else "unknown"
    thread = threads[row]
    name = f' "{thread.name}"' if thread.name else ""
    return f"thread {thread.tid}{name} of {process_label(processes[thread.process])}"
