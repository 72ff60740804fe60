"""The system's own count of the CPU time of a process and of each of its threads."""

import ctypes
import struct
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from hotlens.formats.nettrace.recorder_events import WHOLE_PROCESS


def read_clocks(pid: int) -> dict[int, int]:
    """Nanoseconds by thread id. Empty once the process has ended."""
    with suppress(psutil.Error, OSError):
        threads = _thread_clocks(pid)
        return {**threads, WHOLE_PROCESS: process_clock(pid)}
    return {}


if sys.platform == "linux":
    import time

    def process_clock(pid: int) -> int:
        return time.clock_gettime_ns(~pid << 3 | 2)  # the id that clock_getcpuclockid gives

    def _thread_clocks(pid: int) -> dict[int, int]:
        """psutil counts in steps of 10 ms here."""
        clocks = {}
        for task in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                clocks[int(task.name)] = int((task / "schedstat").read_bytes().split()[0])
        return clocks

else:

    def process_clock(pid: int) -> int:
        times = psutil.Process(pid).cpu_times()
        return round((times.user + times.system) * 1e9)

    if sys.platform == "darwin":
        _LIST_THREAD_IDS, _THREAD_INFO, _THREAD_INFO_BYTES, _MOST_THREADS = 28, 15, 112, 8192

        def _thread_clocks(pid: int) -> dict[int, int]:
            """By libproc's proc_pidinfo. psutil needs root here, and numbers the threads from 1."""

            def ask(question: int, about: int, size: int) -> bytes:
                answer = ctypes.create_string_buffer(size)
                length = ctypes.CDLL(None).proc_pidinfo(pid, question, ctypes.c_uint64(about), answer, size)
                return answer.raw[: max(length, 0)]

            tids = memoryview(ask(_LIST_THREAD_IDS, 0, 8 * _MOST_THREADS)).cast("Q")
            infos = {tid: ask(_THREAD_INFO, tid, _THREAD_INFO_BYTES) for tid in tids}
            return {tid: sum(struct.unpack_from("<QQ", info)) for tid, info in infos.items() if info}

    else:

        def _thread_clocks(pid: int) -> dict[int, int]:
            threads = psutil.Process(pid).threads()
            return {each.id: round((each.user_time + each.system_time) * 1e9) for each in threads}
