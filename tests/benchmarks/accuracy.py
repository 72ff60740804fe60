"""How well lenses agree with a stopwatch, and what recording costs, for each sampler. docs/performance.md has
the method. For Linux."""

import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from hotlens import open_trace
from hotlens.recipes.tools import Wish, event_pipe_providers
from tests.benchmarks.inputs import MissingSourceError
from tests.support.dotnet import build
from tests.support.paths import FIXTURES
from tests.support.privileges import WITHOUT_PRIVILEGES
from tests.support.stopwatch import misplaced_share, shares_of_steps, unsampled_kernel_share

PROGRAMS = ("steps", "small", "threads", "system")
NODE_PROGRAMS = ("steps", "small", "garbage")
HELD_OUT = "invoices"
SECONDS = 10
_TURN_SECONDS = 0.2
_LONGEST_RUN_SECONDS = 120


def _recorded(sampler, prefix=()):
    record = [*prefix, sys.executable, "-m", "hotlens", "record", "--sampler", sampler, "-o"]
    return lambda output: ([*record, str(output), "--"], output)


def _plain_event_pipe(output):
    """The providers of `hotlens recipe --tool dotnet-trace`, and none of what `record` adds."""
    providers = ",".join(map(str, event_pipe_providers(Wish())))
    settings = {"EnableEventPipe": 1, "EventPipeOutputStreaming": 1, "EventPipeConfig": providers}
    settings["EventPipeOutputPath"] = trace = output.with_suffix(".nettrace")
    return ["env", *(f"DOTNET_{name}={value}" for name, value in settings.items())], trace


def samplers():
    found = {"kernel, as root": _recorded("kernel")} if os.geteuid() == 0 else {}
    found["kernel, no privileges"] = _recorded("kernel", WITHOUT_PRIVILEGES)
    return found | {"runtime": _recorded("runtime"), "plain EventPipe": _plain_event_pipe}


def measure_accuracy(folder, runs, programs=(*PROGRAMS, HELD_OUT), chosen=None):
    if sys.platform != "linux" or not shutil.which("dotnet"):
        raise MissingSourceError("it needs Linux and the .NET 10 SDK")
    command = build("accuracy", folder / "accuracy")
    print(f"\nAccuracy: the median of {runs} runs of {SECONDS} s, in percent")
    headings = ("misplaced", "(worst)", "unsampled kernel", "total CPU", "under load", "throughput lost")
    print(f"{'':34}{'  '.join(headings)}  worst step")
    for program in programs:
        for name, start in samplers().items():
            if chosen is None or name in chosen:
                rows = [_measure([*command, program], start) for _ in range(runs)]
                misplaced, unsampled, total, loaded, lost, steps = zip(*rows, strict=True)
                median = statistics.median
                figures = (median(misplaced), max(misplaced), *map(median, (unsampled, total, loaded, lost)))
                cells = (f"{100 * figure:{len(h)}.1f}" for figure, h in zip(figures, headings, strict=True))
                label = f"{program}{'*' * (program == HELD_OUT)}"
                print(f"{label:11}{name:23}{'  '.join(cells)}  {max(steps)[1]}", flush=True)
    print("* Held out: hotlens is not tuned on it. Total CPU is the error against the kernel's count.")


def node_program(name):
    return [shutil.which("node"), str(FIXTURES / "accuracy/node/main.js"), name]


def measure_node_accuracy(runs):
    if sys.platform != "linux" or not shutil.which("node"):
        raise MissingSourceError("it needs Linux and Node")
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout.strip()
    print(f"\nAccuracy on Node {version}: the median of {runs} runs of {SECONDS} s, in percent")
    headings = ("misplaced", "(worst)", "total CPU", "throughput lost")
    print(f"{'':11}{'  '.join(headings)}  worst step")
    for program in (*NODE_PROGRAMS, HELD_OUT):
        misplaced, total, lost, steps = zip(*(_measure_node(program) for _ in range(runs)), strict=True)
        figures = (statistics.median(misplaced), max(misplaced), *map(statistics.median, (total, lost)))
        cells = (f"{100 * figure:{len(h)}.1f}" for figure, h in zip(figures, headings, strict=True))
        print(f"{program + '*' * (program == HELD_OUT):11}{'  '.join(cells)}  {max(steps)[1]}", flush=True)
    print("* Held out: hotlens is not tuned on it. Total CPU is the error against the thread's running time.")


def _measure_node(program):
    command, start = [*node_program(program), str(SECONDS)], _recorded("auto")
    with tempfile.TemporaryDirectory() as scratch:
        top, measured = run_recorded(command, start, Path(scratch, "alone"))
        lost = throughput_lost(command, start(Path(scratch, "raced"))[0])
    return (
        misplaced_share(top, measured),
        top["total"] / measured["cpuMs"] - 1,
        lost,
        _worst_step(top, measured),
    )


def _worst_step(top, measured):
    step, (stopwatch, lens) = max(
        shares_of_steps(top, measured).items(), key=lambda s: abs(s[1][0] - s[1][1])
    )
    return abs(stopwatch - lens), f"{step} {100 * stopwatch:.1f} reads {100 * lens:.1f}"


def _measure(command, start):
    with tempfile.TemporaryDirectory() as scratch:
        top, measured = run_recorded([*command, str(SECONDS)], start, Path(scratch, "alone"))
        with busy_processes(2 * os.cpu_count()):
            loaded_top, loaded = run_recorded([*command, str(SECONDS)], start, Path(scratch, "loaded"))
        lost = throughput_lost([*command, str(2 * SECONDS)], start(Path(scratch, "raced"))[0])
    return (
        misplaced_share(top, measured),
        unsampled_kernel_share(top),
        top["total"] / measured["cpuMs"] - 1,
        loaded_top["total"] / loaded["cpuMs"] - 1,
        lost,
        _worst_step(top, measured),
    )


def run_recorded(command, start, output):
    prefix, trace = start(output)
    done = subprocess.run([*prefix, *command], capture_output=True, check=True)
    return open_trace(trace, workspace=output.parent).top(sort="total", limit=10**6), json.loads(done.stdout)


@contextmanager
def busy_processes(count):
    spin = f"import time\nend = time.monotonic() + {_LONGEST_RUN_SECONDS}\nwhile time.monotonic() < end: pass"
    with ExitStack() as running:
        for _ in range(count):
            running.callback(running.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        yield


def throughput_lost(command, prefix):
    """A shared machine's speed drifts by more than a recorder costs. So a recorded and a plain run take short
    turns, each with the whole machine, and their rounds are compared for the time that each was given."""
    with ExitStack() as running:
        recorded, recorded_program = _started(running, [*prefix, *command], command)
        plain, plain_program = _started(running, command, command)
        teams = [{psutil.Process(recorded.pid), recorded_program}, {plain_program}]
        given, end = [0.0, 0.0], time.monotonic() + float(command[-1]) - 1
        while time.monotonic() < end:
            for side, team in enumerate(teams):
                began = time.monotonic()
                _signal(team, signal.SIGCONT)
                time.sleep(_TURN_SECONDS)
                _signal(team, signal.SIGSTOP)
                given[side] += time.monotonic() - began
        time.sleep(2)  # by now each program's time is up, and it does no more rounds
        _signal(set.union(*teams), signal.SIGCONT)
        rounds = [json.loads(process.communicate()[0])["rounds"] for process in (recorded, plain)]
    return 1 - rounds[0] / given[0] / (rounds[1] / given[1])


def _started(running, words, command):
    """Returns once the program's worker is at work, with it and its recorder stopped."""
    process = running.enter_context(
        subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    )
    root, deadline = psutil.Process(process.pid), time.monotonic() + _LONGEST_RUN_SECONDS
    while time.monotonic() < deadline:
        for each in (root, *root.children()):
            if _runs(each, command) and sum(each.cpu_times()[:2]) >= 0.15:
                _signal({root, each}, signal.SIGSTOP)
                running.callback(_signal, {root, each}, signal.SIGCONT)
                return process, each
        time.sleep(0.005)
    raise TimeoutError(words)


def _runs(process, command):
    """Node gets flags before its script."""
    words = process.cmdline()
    return words[:1] == command[:1] and words[1 - len(command) :] == command[1:]


def _signal(team, number):
    for process in team:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
