"""The JSON results about samples, which the command line, the API and the server all return.

Field names are public (docs/protocol.md). Only plain Python values go in: never numpy's.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hotlens.model.code import NO_MODULE
from hotlens.model.columns import Longs
from hotlens.model.notes import Note
from hotlens.model.trace import Metric, Trace
from hotlens.present import health, wording
from hotlens.present.sampling import is_inlined
from hotlens.present.units import format_share, metric_label, value_of
from hotlens.query import calls
from hotlens.query.breakdown import Parts
from hotlens.query.profile import Amount, Cost, Profile, Sort

Json = dict[str, Any]

_MOST_PROCESSES = 1000
_MOST_TAGS = 20
_MOST_TAGS_OF_STACK = 3


def activity_of_processes(trace: Trace) -> tuple[Longs, Longs]:
    """Each one's samples, and its GCs."""
    samples = np.zeros(len(trace.processes), np.int64)
    if not wording.lacks_cpu_samples(trace):
        first = trace.metrics[0]
        every_sample = next((metric for metric in trace.metrics if metric.id == first.part_of), first)
        process_of_thread = np.array([thread.process for thread in trace.threads], np.int64)
        np.add.at(
            samples, process_of_thread, every_sample.samples_by(every_sample.thread, len(trace.threads))
        )
    collected = (
        trace.gc.collections.process[trace.gc.collections.is_gc] if trace.gc else np.empty(0, np.int32)
    )
    return samples, np.bincount(collected, minlength=len(samples))


def info(trace: Trace, notes: Sequence[Note]) -> Json:
    samples, collections = activity_of_processes(trace)
    return {
        "format": trace.format,
        "durationMs": trace.duration_ns / 1e6 if trace.has_times or trace.duration_ns else None,
        "hasTimes": trace.has_times,
        "events": trace.events,
        "lostEvents": trace.lost_events,
        "processCount": len(trace.processes),
        "processes": [
            {
                "pid": trace.processes[row].pid,
                "name": trace.processes[row].name,
                "samples": int(samples[row]),
                "gcs": int(collections[row]) if trace.gc else None,
            }
            for row in np.lexsort((-collections, -samples))[:_MOST_PROCESSES].tolist()
        ],
        "metrics": [
            {
                "id": metric.id,
                "label": metric_label(metric.id),
                "unit": metric.unit,
                "estimated": metric.estimated,
                "samples": len(metric.weight) if metric.count is None else int(metric.count.sum()),
                "total": value_of(metric, int(metric.weight.sum())),
            }
            for metric in trace.metrics
        ],
        "health": health.verdict(trace, notes),
        "notes": [note_fields(note) for note in notes],
    }


def note_fields(note: Note) -> Json:
    return {name: getattr(note, name) for name in ("code", "severity", "message", "remedy", "count")}


def health_report(trace: Trace, notes: Sequence[Note]) -> Json:
    return {
        **health.verdict(trace, notes),
        "notes": [note_fields(note) for note in notes],
        "answers": health.answers(trace, notes),
    }


def totals(profile: Profile) -> Json:
    """The fields that open every result about samples."""
    metric = profile.scope.metric
    whole = wording.whole_label(profile)
    return {
        "metric": metric.id if metric else None,
        "unit": metric.unit if metric else None,
        "estimated": metric.estimated if metric else False,
        "samples": profile.whole.samples,
        "total": value_of(metric, profile.whole.weight) if metric else None,
        "summary": f"{whole[0].upper()}{whole[1:]}. {wording.load_label(profile) or ''}".strip(),
    }


def function_name(trace: Trace, function: int) -> Json:
    found = trace.functions[function]
    module = None if found.module == NO_MODULE else trace.modules[found.module].name
    return {"id": function, "name": found.name, "shortName": found.short_name, "module": module}


def cost_fields(metric: Metric, cost: Cost) -> Json:
    return {
        "self": value_of(metric, cost.self.weight),
        "total": value_of(metric, cost.total.weight),
        "selfSamples": cost.self.samples,
        "totalSamples": cost.total.samples,
    }


def function_row(profile: Profile, metric: Metric, functions: Sequence[int]) -> Json:
    """Several functions are one row where they turn out to share a declaration."""
    return {
        **function_name(profile.scope.trace, functions[0]),
        **cost_fields(metric, profile.cost(functions)),
        "inlined": is_inlined(profile.scope.trace, functions),
        "label": wording.cost_label(profile, metric, functions),
    }


def hot_functions(profile: Profile, functions: Sequence[int], sort: Sort) -> Json:
    metric, result = profile.scope.metric, totals(profile)
    rows = [function_row(profile, metric, [function]) for function in functions] if metric else []
    for row in rows:
        row["title"] = f"{format_share(row[sort], result['total'], result['estimated'])} · {row['shortName']}"
    parts = profile.breakdown.whole(_MOST_TAGS) if profile.breakdown else None
    return {**result, "functions": rows, "breakdown": breakdown(profile, parts, profile.whole)}


def breakdown(profile: Profile, parts: Parts | None, whole: Amount) -> Json | None:
    metric = profile.scope.metric
    if parts is None or metric is None or metric.tags is None:
        return None
    rows = [
        {
            "name": name,
            "value": value_of(metric, weight),
            "samples": samples,
            "label": wording.amount_label(metric, Amount(weight, samples), whole),
        }
        for name, weight, samples in parts.heaviest
    ]
    return {"title": metric.tags.title, "count": parts.in_all, "rows": rows}


def hot_stacks(profile: Profile, limit: int) -> Json:
    trace, metric = profile.scope.trace, profile.scope.metric
    stacks = [
        {
            "frames": [
                {"id": function, "name": trace.functions[function].name} for function in stack.functions
            ],
            "value": value_of(metric, stack.amount.weight),
            "samples": stack.amount.samples,
            "label": wording.amount_label(metric, stack.amount, profile.whole),
            "breakdown": breakdown(
                profile,
                profile.breakdown.at(stack.node, _MOST_TAGS_OF_STACK) if profile.breakdown else None,
                stack.amount,
            ),
        }
        for stack in calls.hot_stacks(profile, limit)
        if metric
    ]
    return {**totals(profile), "stacks": stacks}


def call_tree(profile: Profile, path: Sequence[int], depth: int | None, limit: int) -> Json:
    """Flat and depth-first, because real stacks nest deeper than JSON parsers allow."""
    metric = profile.scope.metric
    nodes = []
    pending = [(call, 0) for call in reversed(calls.call_tree(profile, path, depth, limit))]
    while metric and pending:
        call, level = pending.pop()
        name = function_name(profile.scope.trace, call.function)
        nodes.append(
            {**name, **cost_fields(metric, call.cost), "depth": level, "childCount": call.child_count}
        )
        pending += [(child, level + 1) for child in reversed(call.children)]
    return {**totals(profile), "nodes": nodes}


def neighbours(profile: Profile, metric: Metric, functions: Sequence[int], limit: int) -> Json:
    found = calls.neighbours(profile, functions)
    whole = profile.cost(functions).total
    parts = profile.breakdown.under(profile.nodes_of(functions), _MOST_TAGS) if profile.breakdown else None

    def rows(side: list[calls.Neighbour]) -> list[Json]:
        return [
            {
                **function_name(profile.scope.trace, function),
                "value": value_of(metric, amount.weight),
                "samples": amount.samples,
                "share": amount.weight / whole.weight if whole.weight else None,
                "label": wording.amount_label(metric, amount, whole),
            }
            for function, amount in side[:limit]
        ]

    return {
        **totals(profile),
        "function": function_row(profile, metric, functions),
        "breakdown": breakdown(profile, parts, whole),
        "recursive": found.is_recursive,
        "callers": rows(found.callers),
        "callees": rows(found.callees),
    }
