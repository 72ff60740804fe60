"""The JSON results of the trace view's flame graph, function table and tooltips."""

import json
from collections.abc import Sequence

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.model.trace import Metric, Trace
from hotlens.query import calls
from hotlens.query.profile import Amount, Cost, Profile
from hotlens.query.views import View, Viewed, within
from hotlens.reports.compare import changes
from hotlens.reports.compare.comparison import Change, Comparison
from hotlens.reports.fields import cost_fields, function_name, totals
from hotlens.reports.flame.graph import Flame, starts
from hotlens.reports.results import Json
from hotlens.reports.samples import samples_report
from hotlens.wording import phrases
from hotlens.wording.text import printable
from hotlens.wording.units import format_share, value_of

MOST_FRAMES = 4000
MOST_ROWS = 500
_NAME_BYTES_IN_A_GRAPH = 300_000
_NAME_BYTES = 400
_NEIGHBOURS = 30
_TAGS = 8


def flame_graph(profile: Profile, viewed: Viewed, graph: Flame, matches: Flags | None) -> Json:
    """Columns: `frames.function` is a row of `functions`, and -1 for the first frame, which holds all."""
    metric, trace = profile.scope.metric, viewed.trace
    ids, rows = np.unique(graph.function[1:], return_inverse=True)
    room = min(_NAME_BYTES, _NAME_BYTES_IN_A_GRAPH // max(1, len(ids)))
    found = None
    if metric and matches is not None:
        amount = profile.node_self.take(
            within(profile.tree, np.append(matches, False)[profile.tree.function])
        )
        found = {
            "value": value_of(metric, amount.sum().weight),
            "label": _share(profile, metric, amount.sum()),
        }
    return {
        **totals(profile),
        "label": _share(profile, metric, graph.total.at(0)) if metric else phrases.NO_SAMPLES,
        "found": found,
        "frames": {
            "parent": graph.parent.tolist(),
            "depth": graph.depth.tolist(),
            "function": [-1, *rows.tolist()],
            "start": values(metric, starts(graph)),
            "total": values(metric, graph.total.weight),
            "self": values(metric, graph.own.weight),
            "samples": graph.total.samples.tolist(),
        },
        "functions": {
            "id": ids.tolist(),
            "name": [_clipped(trace.functions[each].short_name, room) for each in ids.tolist()],
            "module": [trace.functions[each].module for each in ids.tolist()],
            "own": viewed.own[ids].astype(int).tolist(),
            "matches": None if matches is None else matches[ids].astype(int).tolist(),
        },
    }


def change_columns(comparison: Comparison, found: Sequence[Change]) -> Json:
    """More columns of `frames`."""
    rows = [changes.change_fields(comparison, change) for change in found]
    return {
        "before": [row["before"] for row in rows],
        "change": [None if change.change is None else round(change.change, 4) for change in found],
        "significant": [int(change.significant) for change in found],
    }


def values(metric: Metric | None, weights: Longs) -> list[float]:
    return [value_of(metric, weight) if metric and weight else 0 for weight in weights.tolist()]


def function_table(profile: Profile, viewed: Viewed, functions: Sequence[int], count: int) -> Json:
    metric, whole = profile.scope.metric, profile.whole.weight

    def row(metric: Metric, function: int) -> Json:
        cost = profile.cost([function])
        return {
            **_names(viewed.trace, function),
            **cost_fields(metric, cost),
            "own": bool(viewed.own[function]),
            "selfLabel": phrases.weight_text(metric, cost.self.weight),
            "totalLabel": phrases.weight_text(metric, cost.total.weight),
            "selfShare": format_share(cost.self.weight, whole),
            "totalShare": format_share(cost.total.weight, whole),
        }

    rows = [row(metric, function) for function in functions if metric]
    return {**totals(profile), "count": count, "functions": rows}


def stack_context(profile: Profile, metric: Metric, functions: Sequence[int], frame: Cost | None) -> Json:
    trace, whole = profile.scope.trace, profile.cost(functions).total
    found = calls.neighbours(profile, functions)

    def rows(side: list[calls.Neighbour]) -> list[Json]:
        return [
            {
                **_names(trace, function),
                "value": value_of(metric, amount.weight),
                "share": amount.weight / whole.weight if whole.weight else None,
                "label": phrases.amount_label(metric, amount, whole),
            }
            for function, amount in side[:_NEIGHBOURS]
        ]

    parts = profile.breakdown.under(profile.nodes_of(functions), _TAGS) if profile.breakdown else None
    return {
        "breakdown": samples_report.breakdown(profile, parts, whole),
        "function": {
            **samples_report.function_row(profile, metric, functions),
            **_names(trace, functions[0]),
        },
        "frame": frame and {**cost_fields(metric, frame), "label": _frame_label(profile, metric, frame)},
        "recursive": found.is_recursive,
        "callers": rows(found.callers),
        "callerCount": len(found.callers),
        "callees": rows(found.callees),
        "calleeCount": len(found.callees),
    }


def context_wording(view: View, is_outside_focus: bool) -> Json:
    """Says what a stack context's figures are of. `view` is the one in which they were found."""
    remark = "Not under the focus. These figures are of the whole selection." if is_outside_focus else None
    if view.focus is not None:
        remark = "These figures are of what ran under the focus."
    return {"remark": remark, "noneLabel": "None was sampled." if view == View() else "None in this view."}


def _frame_label(profile: Profile, metric: Metric, cost: Cost) -> str:
    return f"{_share(profile, metric, cost.total)} · {phrases.weight_text(metric, cost.self.weight)} self"


def _share(profile: Profile, metric: Metric, amount: Amount) -> str:
    return phrases.amount_label(metric, amount, profile.whole)


def _names(trace: Trace, function: int) -> Json:
    names = function_name(trace, function)
    return {
        key: _clipped(text, _NAME_BYTES) if isinstance(text, str) else text for key, text in names.items()
    }


def _clipped(name: str, room: int) -> str:
    """Printable, and at most about `room` bytes of JSON, whatever its alphabet."""
    shown = printable(name[:room])
    is_whole = len(name) <= room
    while len(json.dumps(shown)) > room + 2:
        shown, is_whole = shown[: len(shown) * 3 // 4], False
    return shown if is_whole else f"{shown}…"
