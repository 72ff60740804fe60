"""The system's own count of the CPU time of a process and of each of its threads."""

import ctypes
import os
import struct
import sys
import time
from contextlib import suppress

import psutil

from hotlens.formats.nettrace.recorder_events import WHOLE_PROCESS


def read_clocks(pid: int) -> dict[int, int]:
    """Nanoseconds by thread id. Empty once the process has ended."""
    with suppress(psutil.Error, OSError):
        threads = _thread_clocks(pid)
        return {**threads, WHOLE_PROCESS: process_clock(pid)}
    return {}


def read_small(path: str) -> bytes:
    """A file of /proc. Through pathlib it takes three times as long, which the recorded program feels."""
    file = os.open(path, os.O_RDONLY)
    try:
        return os.read(file, 1024)
    finally:
        os.close(file)


if sys.platform == "linux":

    def process_clock(pid: int) -> int:
        return time.clock_gettime_ns(~pid << 3 | 2)  # the id that clock_getcpuclockid gives

    def _thread_clocks(pid: int) -> dict[int, int]:
        """psutil counts in steps of 10 ms here."""
        clocks = {}
        for tid in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
            with suppress(OSError):
                clocks[int(tid)] = int(read_small(f"/proc/{pid}/task/{tid}/schedstat").split()[0])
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
