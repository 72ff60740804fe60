"""Times opening real recordings with many awaits, beside one with as many events of an EventSource."""

import json
import os
import statistics
import subprocess
import tempfile

from tests.benchmarks.opening import HOTLENS, cost_of, watched
from tests.support.dotnet import build

_MILLION = 1_000_000


def measure_awaits(folder, runs):
    folder = folder / "awaits"
    few, many = (_recorded(folder, "awaits", count) for count in (_MILLION // 10, _MILLION))
    events = _info(many)["events"]
    traces = {
        "100,000 awaits": few,
        "1,000,000 awaits": many,
        "other events": _recorded(folder, "events", events),
    }
    seconds = {name: [] for name in traces}
    for _ in range(runs):
        for name, trace in traces.items():
            seconds[name].append(_with_empty_cache(cost_of, trace).wall)
    medians = [statistics.median(each) for each in seconds.values()]
    for (name, trace), median in zip(traces.items(), medians, strict=True):
        info, (_, peak) = _info(trace), _with_empty_cache(watched, trace)
        print(
            f"{name:18}{info['events']:11,} events, {info['lostEvents']} lost: {median:5.2f} s, "
            f"{peak / 1e6:,.0f} MB"
        )
    print(
        f"Awaits over other events: {medians[1] / medians[2]:.2f}. Ten times the awaits: "
        f"{medians[1] / medians[0]:.1f}"
    )


def _recorded(folder, mode, count):
    """Once."""
    output = folder / f"{mode}-{count}"
    if not (output / "recording.json").exists():
        command = build("awaits", folder)
        goal = ["--goal", "latency"] if mode == "awaits" else ["--provider", "Sample-Jobs"]
        options = [*goal, "--buffer-mb", "4096", "-o", output]
        subprocess.run([*HOTLENS, "record", *options, "--", *command, mode, str(count)], check=True)
    return output


def _info(trace):
    return json.loads(subprocess.check_output([*HOTLENS, "info", trace, "--json"]))


def _with_empty_cache(measure, trace):
    with tempfile.TemporaryDirectory() as cache:
        return measure([*HOTLENS, "top", trace, "--json"], {**os.environ, "HOTLENS_CACHE_DIR": cache})
