"""Time that goes to compiling and loading code before it can run."""

import re

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.query.views import within
from hotlens.reports.findings.blame import Samples
from hotlens.reports.findings.case import Case, Draft, during_on_threads, location_of
from hotlens.reports.findings.words import place_text, sentence, time_text
from hotlens.reports.startup.startup_report import startup_times
from hotlens.wording.phrases import lacks_cpu_samples
from hotlens.wording.units import format_ms

_MOST_OF_A_RUN, _LEAST_NS = 0.5, 200_000_000
_MUCH_OF_A_RUN, _SLOW_NS = 0.25, 2_000_000_000
_MUCH_LOADING_NS = 750_000_000  # of CPU time, however long the program then runs
_SLOW_LOAD_MS = 300  # of one assembly, which usually takes a few
_HOST = ("Microsoft.AspNetCore.Builder.", "Microsoft.Extensions.Hosting.")
_MOST_ASSEMBLIES = 10
_LOADER = re.compile(r"^(node:)?internal/modules/")


def startup(case: Case) -> list[Draft]:
    if (case.filter.route, case.filter.request, case.filter.thread) != (None, None, None):
        return []  # its figures are of a whole process
    return [*_compiling(case), *_loading_modules(case)]


def in_startup(case: Case, samples: Samples) -> Flags:
    """The samples of .NET's JIT, and those in which Node loads a module or a .NET host is set up."""
    is_of_host = [name.startswith(_HOST) for name in case.trace.functions.names]
    is_inside = _in_loader(case, samples) | _in_calls_of(case, samples, is_of_host)
    if log := case.trace.startup:
        jit = log.compilations
        is_inside |= during_on_threads(samples, jit.thread.astype(np.int64), jit.start_ns, jit.end_ns)
    return is_inside


def _matters(case: Case, spent_ns: float) -> bool:
    rules = (_LEAST_NS, _MOST_OF_A_RUN), (_SLOW_NS, _MUCH_OF_A_RUN)
    return any(spent_ns >= max(least_ns, share * case.length_ns) for least_ns, share in rules)


def _compiling(case: Case) -> list[Draft]:
    if case.trace.startup is None:
        return []
    times = startup_times(case.scope, case.sources, _MOST_ASSEMBLIES)
    spent_ns = 1e6 * ((times["jitMs"] or 0) + (times["loadMs"] or 0))
    slow = [each for each in times["assemblies"] if (each["loadMs"] or 0) >= _SLOW_LOAD_MS][:1]
    needed_ns = _on_an_idle_machine(case, spent_ns, 1e6 * (times["loadMs"] or 0))
    if not (slow or _matters(case, needed_ns)):
        return []
    loads = [f"Finding and loading {each['name']} took {format_ms(each['loadMs'])}." for each in slow]
    return [
        Draft(
            "startup",
            f"Compiling and loading take {time_text(spent_ns)}",
            " ".join([times["summary"], *loads]),
            "Look at how that assembly is found: a resolve handler, a network drive or a virus scanner may "
            "delay it."
            if slow
            else "Publish with PublishReadyToRun, or as Native AOT, so that less is compiled at run time.",
            spent_ns,
            case.selecting(),
            "flame",
            "startup",
            rank_ns=needed_ns,
        )
    ]


def _on_an_idle_machine(case: Case, spent_ns: float, loading_ns: float) -> float:
    """Compilations are timed by the clock, so they take longer while other work has the CPU."""
    cpu, log = case.samples("cpu"), case.trace.startup
    if cpu is None or cpu.metric.estimated or cpu.metric.unit != "ms" or log is None:
        return spent_ns
    jit, rows = log.compilations, ~log.compilations.is_background
    stretches = jit.thread[rows].astype(np.int64), jit.start_ns[rows], jit.end_ns[rows]
    return min(spent_ns, cpu.where(during_on_threads(cpu, *stretches)).weight + loading_ns)


def _in_loader(case: Case, samples: Samples) -> Flags:
    modules = {number for number, each in enumerate(case.trace.modules) if _LOADER.match(each.path)}
    is_required = _in_calls_of(
        case, samples, [each in modules for each in case.trace.functions.module.tolist()]
    )
    if not modules:
        return is_required
    # An `import` has no caller. Below the loader, what has no author's code on its stack is its own work.
    is_loader_s = case.blame.below(samples, lambda each: each.module in modules)
    return is_required | (is_loader_s & (case.blame.functions_of(samples) < 0))


def _in_calls_of(case: Case, samples: Samples, is_meant: list[bool]) -> Flags:
    """Where the user's function calls one of these. Further up the stack they only run the user's code."""
    tree, is_inside = case.trace.calls, np.zeros(len(samples.rows), np.bool_)
    if not any(is_meant):
        return is_inside
    is_callee = np.array([*is_meant, False])[tree.function]
    nodes, blamed = tree.node_of_stack[samples.metric.stack[samples.rows]], case.blame.functions_of(samples)
    callers = tree.function[tree.parent[is_callee]]
    for function in case.blame.own.intersection(np.intersect1d(callers, blamed).tolist()):
        is_called = is_callee & (tree.function[tree.parent] == function)
        is_inside |= (blamed == function) & within(tree, is_called)[nodes]
    return is_inside


def _loading_modules(case: Case) -> list[Draft]:
    whole = None if lacks_cpu_samples(case.trace) else case.samples("cpu")
    if whole is None or whole.metric.unit != "ms":
        return []
    loading = whole.where(_in_loader(case, whole))
    if not _matters(case, loading.weight) and loading.weight < _MUCH_LOADING_NS:
        return []
    draft = Draft(
        "startup",
        f"Loading modules takes {time_text(loading.weight)}",
        f"Loading modules took {time_text(loading.weight)} of the {time_text(whole.weight)} of CPU time.",
        "Load large modules where they are first needed, bundle the program, or set NODE_COMPILE_CACHE.",
        loading.weight,
        case.selecting(metric="cpu"),
        "flame",
        "tree",
    )
    for first in case.blame.by_line(loading, loading.weight / 4)[:1]:
        draft.function, draft.location = first.function, location_of(first)
        draft.summary += (
            f" {sentence(place_text(case, first))} loads most: {time_text(first.samples.weight)}."
        )
    return [draft]
