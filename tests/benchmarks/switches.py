"""Writes an ETL of nothing but switches: python -m tests.benchmarks.switches OUT.etl MILLIONS"""

import struct
import sys
from pathlib import Path

import numpy as np

from tests.support.etl_writer import Etl

CPUS, THREADS_ON_A_CPU, TURNS_IN_A_BUFFER = 16, 32, 600
_HEAD = [("head", "<u8"), ("ticks", "<i8")]
_READY = np.dtype([*_HEAD, ("tid", "<u4"), ("flags", "<u4")])
_SWITCH = np.dtype([*_HEAD, ("new", "<u4"), ("old", "<u4"), ("rest", "u1", 16)])
_TURN = np.dtype([("ready", _READY), ("enter", _SWITCH), ("leave", _SWITCH)])


def write(path, switches):
    etl = Etl(buffer_size=65536).boot()
    etl.program(0, 100, "App", *range(4, 4 + CPUS * THREADS_ON_A_CPU))
    generator = np.random.default_rng(1)
    turns = np.zeros(TURNS_IN_A_BUFFER, _TURN)
    for name, hook in (("ready", 0x0532), ("enter", 0x0524), ("leave", 0x0524)):
        turns[name]["head"] = int.from_bytes(
            struct.pack("<4H", 2, 0xC011, _TURN[name].itemsize, hook), "little"
        )
    turns["leave"]["rest"][:, 6] = 5  # waiting
    with path.open("wb") as file:
        file.write(etl.bytes())
        for number in range(switches // (2 * TURNS_IN_A_BUFFER)):
            cpu, first = number % CPUS, number // CPUS * TURNS_IN_A_BUFFER
            ticks = etl.ticks(1000 + 100 * np.arange(first, first + TURNS_IN_A_BUFFER)) + cpu
            tid = 4 + cpu * THREADS_ON_A_CPU + generator.integers(THREADS_ON_A_CPU, size=TURNS_IN_A_BUFFER)
            turns["ready"]["tid"] = turns["enter"]["new"] = turns["leave"]["old"] = tid
            for name, delay in (("ready", 0), ("enter", 10), ("leave", 150)):
                turns[name]["ticks"] = ticks + delay
            file.write(etl._buffer(cpu, turns.tobytes(), False))


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(float(sys.argv[2]) * 1e6))
