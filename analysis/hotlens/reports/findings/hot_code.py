"""Functions that cause much of the CPU time, in a process that is busy enough for that to matter."""

import re

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.model.code import NO_MODULE, Function
from hotlens.model.trace import Sampler, Trace
from hotlens.query.filter import scope_of
from hotlens.query.profile import Profile
from hotlens.reports.findings.blame import Samples, Suspect
from hotlens.reports.findings.case import Case, Draft, during_on_threads, location_of
from hotlens.reports.findings.gc_time import in_pauses
from hotlens.reports.findings.routes import main_route
from hotlens.reports.findings.startup import in_startup
from hotlens.reports.findings.words import line_text, time_text
from hotlens.reports.frame_lines import FrameLine, line_in
from hotlens.reports.lines.line_costs import PlaceCosts
from hotlens.source.outline import CodePlace
from hotlens.wording.phrases import lacks_cpu_samples, weight_text
from hotlens.wording.units import format_share

_LEAST_SHARE = 0.15
_FEWEST_SAMPLES = 30
_LEAST_NS = 100_000_000
_LEAST_CORES, _BUSY_CORES = 0.05, 0.25
_BURST_NS = 1_000_000_000  # half a core for this long matters, however idle the rest is
_LONG_SETUP_NS, _MUCH_SETUP = 1_000_000_000, 0.25
_ENTRY = re.compile(r"\.(Main\(|\(top-level statements\))")
_MAIN_LINE = 0.3
_MENTIONED = 0.1
_RUNNING_METRICS = ("cpu", "time", "samples", "wall")

# A line that hands its request on, or answers it, does not cause what the server then does.
_NEXT_IN_PIPELINE = re.compile(r"Microsoft\.AspNetCore\.(Routing\.|.*Middleware)")
_NEXT_OF_SCRIPTS, _PIPELINES = (
    ("next", "dispatch"),
    ("express", "router", "connect", "koa-compose", "fastify"),
)


def is_of_running_code(trace: Trace) -> bool:
    """Whether its first metric is."""
    if lacks_cpu_samples(trace):
        return False
    first = trace.metrics[0]
    return first.id in _RUNNING_METRICS or (first.unit != "bytes" and trace.format == "perf")


def running_samples(case: Case) -> Samples | None:
    return case.samples(case.trace.metrics[0].id) if is_of_running_code(case.trace) else None


def hot_code(case: Case) -> list[Draft]:
    """Code outside the workspace has no line to go to, so all of it is one finding."""
    if (whole := running_samples(case)) is None:
        return []
    least, hot = _LEAST_SHARE * whole.weight, []
    for suspect in _with_callbacks(case, case.blame.by_function(whole, least / 3)):
        rest = suspect.samples.where(~_is_explained(case, suspect))
        if rest.weight >= least and _matters(case, rest) and not _is_plumbing(case, suspect, rest):
            hot.append(suspect)
    found = [_draft(case, whole, each, []) for each in hot if each.function in case.blame.own]
    others = [each for each in hot if each.function not in case.blame.own]
    return found + [_draft(case, whole, each, others[1:]) for each in others[:1]]


def spread_out(case: Case) -> str:
    """For a busy process without hot code, since that is a result too."""
    whole = running_samples(case)
    if (
        whole is None
        or whole.metric.id != "cpu"
        or whole.weight < max(_BURST_NS, _BUSY_CORES * case.length_ns)
    ):
        return ""
    suspects = case.blame.by_function(whole, whole.weight / 100)[:3]
    if not suspects or suspects[0].samples.weight >= _LEAST_SHARE * whole.weight:
        return ""
    return (
        f"The {weight_text(whole.metric, whole.weight)} of CPU time are spread out. These cause most: "
        f"{_listed(case, whole, suspects)}."
    )


def _listed(case: Case, whole: Samples, suspects: list[Suspect]) -> str:
    shares = (format_share(each.samples.weight, whole.weight, whole.metric.estimated) for each in suspects)
    return ", ".join(
        f"{case.name(each.function)} ({its})" for each, its in zip(suspects, shares, strict=True)
    )


def _with_callbacks(case: Case, suspects: list[Suspect]) -> list[Suspect]:
    """A callback that is written on its caller's hot line is one problem with that."""
    lines = {each.function: _main_line(case, each)[0].line for each in suspects}
    merged = {each.function: each for each in suspects}
    for each in suspects:
        is_shared = lines[each.function] and list(lines.values()).count(lines[each.function]) > 1
        caller = case.blame.caller(each) if is_shared else None
        if caller is not None and caller in merged and lines[caller] == lines[each.function]:
            rows = np.union1d(merged[caller].samples.rows, merged.pop(each.function).samples.rows)
            merged[caller] = Suspect(caller, Samples(each.samples.metric, rows))
    return sorted(merged.values(), key=lambda each: -each.samples.weight)


def _is_explained(case: Case, suspect: Suspect) -> Flags:
    """The samples that another kind of finding is about."""
    stretches = np.array(case.explained, np.int64).reshape(-1, 3).T
    samples = suspect.samples
    return in_pauses(case, samples) | in_startup(case, samples) | during_on_threads(samples, *stretches)


def _matters(case: Case, samples: Samples) -> bool:
    metric = samples.metric
    if metric.unit != "ms":
        return max(samples.number, samples.weight * (metric.unit == "samples")) >= _FEWEST_SAMPLES
    if samples.weight < _LEAST_NS or (case.trace.has_times and samples.number < _FEWEST_SAMPLES):
        return False
    if samples.weight >= _LEAST_CORES * case.length_ns:
        return True
    time_ns, running = metric.time_ns[samples.rows], np.append(0, np.cumsum(metric.weight[samples.rows]))
    within = running[np.searchsorted(time_ns, time_ns + _BURST_NS)] - running[:-1]
    has_burst = case.trace.has_times and within.max() >= _BURST_NS / 2
    return bool(has_burst) or main_route(case, samples) is not None


def _is_plumbing(case: Case, suspect: Suspect, rest: Samples) -> bool:
    """A middleware's call of the next, or the libraries that a program sets up once at its start."""
    function, callee = case.trace.functions[suspect.function], case.blame.callee(suspect)
    if callee and _is_the_server_s(case, case.trace.functions[callee.function]):
        return True
    is_entry = function.script.is_top_level if function.script else bool(_ENTRY.search(function.name))
    leaves = case.trace.calls.function[case.trace.calls.node_of_stack[rest.metric.stack[rest.rows]]]
    if (
        not is_entry
        or rest.metric.unit != "ms"
        or rest.where(leaves == suspect.function).weight > rest.weight / 2
    ):
        return False
    return rest.weight < min(_LONG_SETUP_NS, _MUCH_SETUP * case.length_ns)


def _is_the_server_s(case: Case, callee: Function) -> bool:
    if callee.script is None or callee.module == NO_MODULE:
        return _NEXT_IN_PIPELINE.match(callee.name) is not None
    module = case.trace.modules[callee.module]
    is_next = callee.script.name in _NEXT_OF_SCRIPTS and module.name in _PIPELINES
    return is_next or module.path.removeprefix("node:").startswith("_http_")


def _draft(case: Case, whole: Samples, suspect: Suspect, runners_up: list[Suspect]) -> Draft:
    metric, samples, name = whole.metric, suspect.samples, case.name(suspect.function)
    share = format_share(samples.weight, whole.weight, metric.estimated)
    what = {"cpu": "CPU time", "wall": "sampled time", "time": "sampled time"}.get(metric.id, metric.id)
    module = "" if suspect.function in case.blame.own else _module_text(case, suspect.function)
    sentences = [
        f"{name}{module} causes {share} of the {what}: "
        f"{weight_text(metric, samples.weight)} of {weight_text(metric, whole.weight)}."
    ]
    main, line_weight = _main_line(case, suspect)
    if line := line_text(main):
        sentences.append(f"Of that, {format_share(line_weight, samples.weight)} is on {line}.")
    if callee := case.blame.callee(main):
        part = format_share(callee.samples.weight, samples.weight)
        sentences.append(f"Its calls of {case.name(callee.function)} take {part}.")
    if route := main_route(case, samples):
        sentences.append(f"It takes {route.text}.")
    paused = samples.where(in_pauses(case, samples)).weight
    if metric.unit == "ms" and paused > _MENTIONED * samples.weight:
        sentences.append(f"The GC ran for {time_text(paused)} of its time.")
    if runners_up:
        sentences.append(f"Next: {_listed(case, whole, runners_up)}.")
    if metric.sampler == Sampler.RUNTIME:
        sentences.append("This is the runtime sampler's estimate, which can include short methods near it.")
    unexplained = samples.weight - paused * case.are_pauses_explained
    return Draft(
        "hot-code",
        f"{name} causes {share} of the {what}",
        " ".join(sentences),
        _advice(case, suspect, callee),
        samples.weight if metric.unit == "ms" else None,
        case.selecting(metric=metric.id),
        "flame",
        "callers",
        suspect.function,
        location_of(main),
        rank_ns=unexplained if metric.unit == "ms" else unexplained / whole.weight * max(case.length_ns, 1),
        arguments=[str(suspect.function)],
    )


def _main_line(case: Case, suspect: Suspect) -> tuple[Suspect, int]:
    """With its weight. It is the whole function where no line stands out."""
    main = case.blame.main_line(suspect)
    weight = main.samples.weight
    if main.line is None and (ticked := _ticked_line(case, suspect)):
        main, weight = main._replace(line=ticked[0]), ticked[1]
    return (
        (main, weight) if weight >= _MAIN_LINE * suspect.samples.weight else (suspect, suspect.samples.weight)
    )


def _ticked_line(case: Case, suspect: Suspect) -> tuple[FrameLine, int] | None:
    """The heaviest line and its weight, where the profile has only each function's sums by line."""
    declared = case.sources.index.locate(suspect.function) if case.trace.line_ticks else None
    if declared is None:
        return None
    profile = Profile(scope_of(case.trace, case.selecting(metric=suspect.samples.metric.id)))
    costs = PlaceCosts(profile, np.unique(case.blame.functions_of(suspect.samples)).tolist())
    places = [CodePlace(*place) for place in costs.places.tolist()]
    lines = case.sources.index.lines(declared.path, [place for place in places if place.position >= 0])
    found = costs.by_line([None if lines.get(place, -1) < 0 else lines[place] for place in places])
    if not len(found.line):
        return None
    best = int(found.self.weight.argmax())
    return line_in(case.sources, declared.path, int(found.line[best])), int(found.self.weight[best])


def _module_text(case: Case, function: int) -> str:
    module = case.trace.functions[function].module
    name = "" if module == NO_MODULE else case.trace.modules[module].name
    return f", in {name}," if name and name not in case.name(function) else ""


def _advice(case: Case, suspect: Suspect, callee: Suspect | None) -> str:
    if callee:
        advice = (
            "Make that call less often or with less data: move it out of loops, and keep its result where "
            "the input repeats."
        )
    else:
        caller = case.blame.caller(suspect)
        who = "" if caller is None else f"have {case.name(caller)} "
        advice = f"Look for a cheaper algorithm, keep results that repeat, or {who}call it less often."
    if suspect.function in case.blame.own:
        return advice
    return f"{advice} It is not in the workspace: if it is your code, open its folder to get the line."
