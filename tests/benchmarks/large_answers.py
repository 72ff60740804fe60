"""Times cached answers: long tables beside `--json`, and `top` over a million functions."""

import os
import statistics
import tempfile

from tests.benchmarks.inputs import input_path
from tests.benchmarks.opening import HOTLENS, cost_of

_CASES = (
    ("deep-stacks", "stacks"),
    ("deep-stacks", "tree", "--limit=5000"),
    ("perf", "stacks", "--limit=2000"),
    ("perf", "top", "--limit=5000"),
)


def measure_printing(inputs, runs):
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as workspace:
        environment = {**os.environ, "HOTLENS_CACHE_DIR": cache}
        for name, *words in _CASES:
            command = [*HOTLENS, *words, input_path(name, inputs), "--workspace", workspace]
            cost_of([*command, "--json"], environment)
            text, json = _text_and_json(command, environment, runs)
            print(f"{' '.join(words)} of {name}: {text:.2f} s, --json {json:.2f} s, ratio {text / json:.2f}")


def measure_many_functions(inputs, runs):
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as workspace:
        environment = {**os.environ, "HOTLENS_CACHE_DIR": cache}
        for name in ("functions", "perf"):
            top = [*HOTLENS, "top", input_path(name, inputs), "--workspace", workspace]
            first = cost_of([*top, "--json"], environment).wall
            text, json = _text_and_json(top, environment, runs)
            print(f"top of {name}: first {first:.2f} s, again {text:.2f} s, with --json {json:.2f} s")


def _text_and_json(command, environment, runs):
    return (
        statistics.median(cost_of([*command, *flags], environment).wall for _ in range(runs))
        for flags in ([], ["--json"])
    )
