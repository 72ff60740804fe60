"""Times `hotlens top` with an empty cache beside `gzip -1` of the same file."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from gzip import GzipFile
from typing import NamedTuple

import psutil

HOTLENS = [sys.executable, "-m", "hotlens"]
_SAMPLING_SECONDS = 0.01


class Cost(NamedTuple):
    wall: float
    cpu: float  # of all its processes; Windows does not tell, and gives 0


def _private_bytes(process):
    """Mapped files are left out, except on macOS, which does not tell them apart."""
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            memory = each.memory_info()
            total += getattr(memory, "private", memory.rss - getattr(memory, "shared", 0))
    return total


def _cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def cost_of(command, environment=None):
    cpu, start = _cpu_seconds(), time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, env=environment, check=True)
    return Cost(time.perf_counter() - start, _cpu_seconds() - cpu)


def watched(command, environment):
    """Its cost, and the peak private memory of all its processes. Watching takes time from a core."""
    peak, cpu, start = 0, _cpu_seconds(), time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as child:
        process = psutil.Process(child.pid)
        while child.poll() is None:
            peak = max(peak, _private_bytes(process))
            time.sleep(_SAMPLING_SECONDS)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Cost(time.perf_counter() - start, _cpu_seconds() - cpu), peak


def _rates(trace, seconds):
    rate = f"{trace.stat().st_size / 1e6 / seconds:,.1f} MB/s"
    if trace.suffix != ".gz":
        return rate
    with GzipFile(trace) as file:
        return f"{rate} packed, {file.seek(0, os.SEEK_END) / 1e6 / seconds:,.1f} MB/s unpacked"


def measure_opening(trace, runs):
    rounds, top = [], [*HOTLENS, "top", trace, "--json"]
    with tempfile.TemporaryDirectory() as cache:
        _, peak = watched(top, {**os.environ, "HOTLENS_CACHE_DIR": cache})
    for _ in range(runs):
        gzip = cost_of(["gzip", "-1", "-c", "-f", trace])
        with tempfile.TemporaryDirectory() as cache:
            environment = {**os.environ, "HOTLENS_CACHE_DIR": cache}
            rounds.append((gzip, cost_of(top, environment), cost_of(top, environment)))
            info = json.loads(subprocess.check_output([*HOTLENS, "info", trace, "--json"], env=environment))
    gzip, cold, warm = (
        Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)
    )
    print(
        f"{trace.name}: {trace.stat().st_size / 1e6:,.0f} MB, {info['events']:,} events\n"
        f"  gzip -1      {gzip.wall:6.2f} s, CPU {gzip.cpu:6.2f} s\n"
        f"  hotlens top  {cold.wall:6.2f} s, CPU {cold.cpu:6.2f} s, ratio {cold.wall / gzip.wall:.2f}, "
        f"peak private memory {peak / 1e6:,.0f} MB\n"
        f"               {_rates(trace, cold.wall)}\n"
        f"  again        {warm.wall:6.2f} s, CPU {warm.cpu:6.2f} s",
        flush=True,
    )
