"""Time that goes to compiling and loading code before it can run."""

import re

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.model.code import NO_MODULE
from hotlens.query.views import within
from hotlens.reports.findings.blame import Samples
from hotlens.reports.findings.case import Case, Draft, during_on_threads, location_of
from hotlens.reports.findings.words import place_text, sentence, time_text
from hotlens.reports.startup.startup_report import startup_times
from hotlens.wording.phrases import lacks_cpu_samples

_MOST_OF_A_RUN, _LEAST_NS = 0.5, 200_000_000
_SLOW_NS = 2_000_000_000
_LOADER = re.compile(r"^(node:)?internal/modules/")


def startup(case: Case) -> list[Draft]:
    return [*_compiling(case), *_loading_modules(case)]


def in_startup(case: Case, samples: Samples) -> Flags:
    """The samples of .NET's JIT, and those in which Node loads a module."""
    is_inside = _in_loader(case, samples)
    if log := case.trace.startup:
        jit = log.compilations
        is_inside |= during_on_threads(samples, jit.thread.astype(np.int64), jit.start_ns, jit.end_ns)
    return is_inside


def _matters(case: Case, spent_ns: float) -> bool:
    return spent_ns >= _SLOW_NS or spent_ns >= max(_LEAST_NS, _MOST_OF_A_RUN * case.length_ns)


def _compiling(case: Case) -> list[Draft]:
    if case.trace.startup is None:
        return []
    times = startup_times(case.scope, case.sources, 1)
    spent_ns = 1e6 * ((times["jitMs"] or 0) + (times["loadMs"] or 0))
    if not _matters(case, spent_ns):
        return []
    mostly_loads = (times["loadMs"] or 0) > (times["jitMs"] or 0)
    return [
        Draft(
            "startup",
            f"Compiling and loading take {time_text(spent_ns)}",
            times["summary"],
            "Load fewer assemblies at the start, and look at how the slowest one is found."
            if mostly_loads
            else "Publish with PublishReadyToRun, or as Native AOT, so that less is compiled at run time.",
            spent_ns,
            case.selecting(),
            "flame",
            "startup",
        )
    ]


def _in_loader(case: Case, samples: Samples) -> Flags:
    """Below a `require` that the user's code called. The program's own start is below the loader too."""
    trace, tree = case.trace, case.trace.calls
    modules = [number for number, each in enumerate(trace.modules) if _LOADER.match(each.path)]
    if not modules:
        return np.zeros(len(samples.rows), np.bool_)
    is_loader = np.isin([*(each.module for each in trace.functions), NO_MODULE], modules)[tree.function]
    nodes, blamed = tree.node_of_stack[samples.metric.stack[samples.rows]], case.blame.functions_of(samples)
    is_inside = np.zeros(len(nodes), np.bool_)
    for function in np.unique(blamed[within(tree, is_loader)[nodes]]).tolist():
        if function in case.blame.own:
            is_called = is_loader & (tree.function[tree.parent] == function)
            is_inside |= (blamed == function) & within(tree, is_called)[nodes]
    return is_inside


def _loading_modules(case: Case) -> list[Draft]:
    whole = None if lacks_cpu_samples(case.trace) else case.samples("cpu")
    if whole is None or whole.metric.unit != "ms":
        return []
    loading = whole.where(_in_loader(case, whole))
    if not _matters(case, loading.weight):
        return []
    first = case.blame.by_line(loading, 0)[0]
    return [
        Draft(
            "startup",
            f"Loading modules takes {time_text(loading.weight)}",
            f"Loading modules took {time_text(loading.weight)} of CPU time in a span of "
            f"{time_text(case.length_ns)}. {sentence(place_text(case, first))} loads most: "
            f"{time_text(first.samples.weight)}.",
            "Load large modules where they are first needed, bundle the program, or set NODE_COMPILE_CACHE.",
            loading.weight,
            case.selecting(metric="cpu"),
            "flame",
            "callers",
            first.function,
            location_of(first),
            arguments=[str(first.function)],
        )
    ]
