"""Times `hotlens top` with an empty cache beside `gzip -1` of the same file."""

import argparse
import json
import lzma
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.paths import ORDERS, SHARED

HOTLENS = [sys.executable, "-m", "hotlens"]


def timed(command, **options):
    start = time.perf_counter()
    done = subprocess.run(command, check=True, **options)
    return time.perf_counter() - start, done


def measure(trace, runs):
    gzip, cold, warm = [], [], []
    for _ in range(runs):
        gzip.append(timed(["gzip", "-1", "-c", trace], stdout=subprocess.DEVNULL)[0])
        with tempfile.TemporaryDirectory() as cache:
            options = {"env": {**os.environ, "HOTLENS_CACHE_DIR": cache}, "stdout": subprocess.PIPE}
            cold.append(timed([*HOTLENS, "top", trace, "--json"], **options)[0])
            warm.append(timed([*HOTLENS, "top", trace, "--json"], **options)[0])
            info = json.loads(timed([*HOTLENS, "info", trace, "--json"], **options)[1].stdout)
    gzip, cold, warm = map(statistics.median, (gzip, cold, warm))
    print(
        f"{trace.name}: {trace.stat().st_size / 1e6:,.0f} MB, {info['events']:,} events\n"
        f"  hotlens top {cold:.2f} s, gzip -1 {gzip:.2f} s, ratio {cold / gzip:.2f}; "
        f"from the cache {warm:.2f} s"
    )


def default_trace(folder):
    packed = SHARED / "bench/orders-big.nettrace.xz"
    if not packed.exists():
        return ORDERS / "cpu-gc.nettrace"
    with lzma.open(packed) as source, (folder / packed.stem).open("wb") as target:
        shutil.copyfileobj(source, target)
    return folder / packed.stem


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    subprocess.run([*HOTLENS, "prepare"], check=True, stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as folder:
        for trace in arguments.traces or [default_trace(Path(folder))]:
            measure(trace, arguments.runs)


main()
