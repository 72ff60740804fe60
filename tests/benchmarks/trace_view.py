"""Times each request of the trace view over stdio, beside `hotFunctions` of a new range, with its size.

python -m tests.benchmarks.trace_view TRACE...
"""

import argparse
import json
import statistics
import time
from pathlib import Path

from tests.support.lsp_client import LspClient

RUNS = 5
MOST_BYTES = 1_000_000
GROUPED = {"view": {"group": "module"}}

# Each request is for a range that is new to the server, as during a drag.
REQUESTS = [
    ("hotFunctions", {}),
    ("flameGraph", {}),
    ("flameGraph", {"inverted": True}),
    ("flameGraph", {"width": 20_000, "search": "e"}),
    ("flameGraph", GROUPED),
    ("flameGraph", {"differential": True}),
    ("functionTable", {}),
    ("stackContext", {"function": 1}),
    ("tracks", {"buckets": 1000}),
    ("heapSizes", {"buckets": 1000}),
    ("threadStates", {"buckets": 1000}),
    ("ioTimeline", {"buckets": 1000}),
    ("events", {"buckets": 1000, "limit": 200}),
    ("gcPauses", {"limit": 300}),
    ("fileIo", {"limit": 300}),
]


def measure(client, trace):
    duration_ms = client.request("hotlens/open", {"path": str(trace.absolute())})["durationMs"]
    client.request("hotlens/select", {"baselineFilter": {}})
    print(trace.name)
    unit = None
    for number, (method, params) in enumerate(REQUESTS):
        times, size = [], 0
        for run in range(RUNS):
            chosen = {"fromMs": duration_ms * (number * RUNS + run) / 10_000}
            start = time.perf_counter()
            reply = client.request(f"hotlens/{method}", {**params, "filter": chosen})
            times.append(time.perf_counter() - start)
            size = max(size, len(json.dumps(reply)))
        typical = statistics.median(times)
        unit = unit or typical
        print(
            f"  {typical * 1000:6.0f} ms {typical / unit:5.1f}x  first {times[0] * 1000:6.0f} ms "
            f"{size / 1000:6.0f} kB  {method} {json.dumps(params)}",
            flush=True,
        )
        assert size < MOST_BYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", type=Path)
    traces = parser.parse_args().traces
    with LspClient() as client:
        client.initialize()
        for trace in traces:
            measure(client, trace)


main()
