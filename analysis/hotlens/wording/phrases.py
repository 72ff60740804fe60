"""The phrases for costs that lenses, hovers, lists and tables share."""

import re
from collections.abc import Sequence

import numpy as np

from hotlens.model.notes import counted
from hotlens.model.trace import Metric, Trace
from hotlens.query import gc
from hotlens.query.filter import Scope
from hotlens.query.profile import Amount, Profile
from hotlens.wording.inlining import inlined_mark
from hotlens.wording.text import printable
from hotlens.wording.units import format_moment, format_ms, format_share, format_value, value_of

NO_SAMPLES = "no CPU samples"

_IDLE_CORES = 0.05
_MOSTLY = 0.6
_LONGEST_TAG = 40


def lacks_cpu_samples(trace: Trace) -> bool:
    """It may still have other metrics."""
    return not trace.metrics or trace.has_note("no-samples")


def samples_text(metric: Metric, samples: int) -> str:
    return counted(samples, metric.kind.sample_noun)


def weight_text(metric: Metric, weight: int) -> str:
    return format_value(value_of(metric, weight), metric.unit)


def cost_label(profile: Profile, metric: Metric, functions: Sequence[int]) -> str:
    cost = profile.cost(functions)
    share = f"{metric.kind.label} {format_share(cost.total.weight, profile.whole.weight, metric.estimated)}"
    if cost.total.samples == 0:
        seen = max(int(profile.times_seen[function]) for function in functions)
        if not seen:
            return f"{share} · no samples in this selection"
        return f"{share} · only seen waiting ({counted(seen, 'sample')})"
    total, own = weight_text(metric, cost.total.weight), weight_text(metric, cost.self.weight)
    if metric.unit == "exceptions":
        figures = f"{cost.total.weight:,} thrown · {cost.self.weight:,} by itself"
    elif metric.unit == "samples":
        figures = f"{total} total · {cost.self.weight:,} self"
    else:
        about = "~" if metric.estimated and metric.unit == "bytes" else ""
        figures = f"{about}{total} total · {about if cost.self.weight else ''}{own} self"
        figures += f" · {samples_text(metric, cost.total.samples)}" * metric.kind.tells_count
    mark = inlined_mark(profile.scope.trace, functions)
    return f"{share} · {figures}{_main_tag(profile, metric, functions, cost.total.weight)}{mark}"


def _main_tag(profile: Profile, metric: Metric, functions: Sequence[int], weight: int) -> str:
    """The type or file that has most of the cost, without namespaces and folders."""
    if not metric.kind.tag_on_lens or profile.breakdown is None:
        return ""
    (first,), count = profile.breakdown.under(profile.nodes_of(functions), 1)
    if first.weight < _MOSTLY * weight or first.name.startswith("["):
        return ""
    name = first.name.rpartition("\\")[2] if "\\" in first.name else re.sub(r"\w+\.|`\d+", "", first.name)
    name = name if len(name) <= _LONGEST_TAG else f"{name[: _LONGEST_TAG - 1]}…"
    return f" · {'mostly ' * (count > 1 or metric.estimated)}{printable(name)}"


def amount_label(metric: Metric, amount: Amount, whole: Amount) -> str:
    share = format_share(amount.weight, whole.weight)
    label = f"{share} · {weight_text(metric, amount.weight)}"
    counts_samples = metric.unit in ("exceptions", "samples") or not metric.kind.tells_count
    return label if counts_samples else f"{label} · {samples_text(metric, amount.samples)}"


def whole_label(profile: Profile) -> str:
    """What percentages are of."""
    scope, metric = profile.scope, profile.scope.metric
    if metric is None:
        return NO_SAMPLES
    amount, where = weight_text(metric, profile.whole.weight), scope_label(scope)
    if metric.unit == "exceptions":
        return f"{amount} thrown in {where}"
    if metric.unit == metric.id == "samples":
        return f"{amount} in {where}"
    if metric.id != metric.unit:  # "9 cycles" needs no "of cycles"
        amount += f" of {'estimated ' if metric.estimated else ''}{metric.kind.subject}"
    count = f" ({samples_text(metric, profile.whole.samples)})" * metric.kind.tells_count
    return f"{amount}{count} in {where}"


def load_label(profile: Profile) -> str | None:
    """Without this, the hottest method of an idle service would look like a problem."""
    metric = profile.scope.metric
    if metric is not None and lacks_cpu_samples(profile.scope.trace):
        return f"It has {NO_SAMPLES}."
    start, end = profile.scope.span_ns
    if metric is None or metric.id != "cpu" or metric.unit != "ms" or end == start:
        return None
    if profile.scope.requests is not None:  # their share of the cores says nothing of the load
        return None
    cores = profile.whole.weight / (end - start)
    about = "about " if metric.estimated else ""
    paused = _paused_share(profile.scope) if metric.estimated else 0
    if paused > max(cores, _IDLE_CORES):
        return f"GC pauses take {format_share(paused, 1)} of this time, and the GC's work is not sampled."
    if cores < _IDLE_CORES:
        return f"Mostly idle: {about}{format_share(cores, 1)} of one core was busy."
    return f"On average {about}{cores:.2f} cores were busy."


def _paused_share(scope: Scope) -> float:
    """Of the pauses that a runtime reported. Those found from samples are already part of the cost."""
    log, (start, end) = scope.trace.gc, scope.span_ns
    if log is None or log.estimated:
        return 0
    (paused,) = gc.paused_between(log, gc.overlapping_pauses(scope, log), np.array([start, end]))
    return min(1, int(paused) / (end - start))


def requests_label(scope: Scope) -> str | None:
    requests, chosen = scope.trace.requests, scope.filter
    if requests and chosen.request is not None:
        return f"request {chosen.request} of {printable(requests.routes[requests.route[chosen.request - 1]])}"
    return None if chosen.route is None else f"route {printable(chosen.route)}"


def scope_label(scope: Scope) -> str:
    chosen = scope.filter
    start, end = (ns / 1e6 for ns in scope.span_ns)
    parts = [f"the whole trace of {format_ms(end)}" if end or scope.trace.has_times else "the whole profile"]
    if chosen.from_ms is not None or chosen.to_ms is not None:
        parts = [f"{format_moment(start)} to {format_moment(end)}"]
    if chosen.process is not None:
        parts.append(f"process {printable(str(chosen.process))}")
    if chosen.thread is not None:
        parts.append(f"thread {chosen.thread}")
    if requests := requests_label(scope):
        parts.append(requests)
    if chosen.raw_stacks:
        parts.append("raw stacks")
    return ", ".join(parts)
