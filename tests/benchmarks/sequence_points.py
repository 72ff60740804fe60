"""Times a nettrace's sequence points, by opening the same samples with many of them and with none."""

import os
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.opening import HOTLENS, cost_of
from tests.support.nettrace_writer import NettraceWriter

_POINTS, _THREADS = 20_000, 8


def _trace(has_points):
    writer = NettraceWriter()
    methods = [writer.method(f"Step{number}") for number in range(_THREADS)]
    for ms in range(_POINTS):
        for thread in range(_THREADS):
            writer.sample(ms, methods[: thread + 1], thread + 1)
        writer.sequence_point() if has_points else writer.flush()
    return writer.finish()


def measure_sequence_points(runs):
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for has_points in (True, False):
            (trace := Path(folder, f"{has_points}.nettrace")).write_bytes(_trace(has_points))
            caches = [{**os.environ, "HOTLENS_CACHE_DIR": str(Path(folder, str(run)))} for run in range(runs)]
            costs = [cost_of([*HOTLENS, "top", trace, "--json"], cache) for cache in caches]
            seconds.append(statistics.median(cost.wall for cost in costs))
    print(
        f"{_POINTS:,} sequence points: {seconds[0]:.2f} s, and {seconds[1]:.2f} s without them; "
        f"{(seconds[0] - seconds[1]) / _POINTS * 1000:.2f} ms each, with its stacks"
    )
