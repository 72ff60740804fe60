"""The trace view's flame graph, function table and tooltips."""

import json
from collections.abc import Sequence

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.model.code import Function
from hotlens.model.trace import Metric, Trace
from hotlens.query import calls
from hotlens.query.profile import Amount, Cost, Profile, sum_by
from hotlens.query.views import View, Viewed, within
from hotlens.reports.breakdowns import breakdown_of_functions
from hotlens.reports.compare.comparison import Change, Comparison
from hotlens.reports.compare.diff_report import change_fields
from hotlens.reports.fields import compact_values, cost_fields, function_name, metric_with_functions, totals
from hotlens.reports.flame import results
from hotlens.reports.flame.graph import Flame, left_out, starts
from hotlens.reports.flame.legend import legend
from hotlens.reports.results import FunctionName, Location
from hotlens.reports.samples.results import CallShare
from hotlens.reports.samples.samples_report import call_share, function_cost
from hotlens.wording import phrases
from hotlens.wording.text import printable
from hotlens.wording.units import format_share, value_of

MOST_FRAMES = 4000
_NAME_BYTES_IN_A_GRAPH = 300_000
_NAME_BYTES = 400
_NEIGHBOURS = 30
_TAGS = 8


def flame_graph(profile: Profile, viewed: Viewed, graph: Flame, matches: Flags | None) -> results.FlameGraph:
    metric, trace = profile.scope.metric, viewed.trace
    ids, rows = np.unique(graph.function[1:], return_inverse=True)
    room = min(_NAME_BYTES, _NAME_BYTES_IN_A_GRAPH // max(1, len(ids)))
    modules, legend_rows = legend(viewed, ids, sum_by(rows, graph.total.weight[1:], len(ids)))
    functions = [trace.functions[each] for each in ids.tolist()]
    found: results.SearchCost | None = None
    if metric and matches is not None:
        under_a_match = within(profile.tree, np.append(matches, False)[profile.tree.function])
        amount = profile.node_self.take(under_a_match).sum()
        found = {"value": value_of(metric, amount.weight), "label": _share(profile, metric, amount)}
    return {
        **totals(profile),
        "label": _share(profile, metric, graph.total.at(0)) if metric else phrases.NO_SAMPLES,
        "found": found,
        "frames": {
            "parent": graph.parent.tolist(),
            "depth": graph.depth.tolist(),
            "function": [-1, *rows.tolist()],
            "start": compact_values(metric, starts(graph)),
            "total": compact_values(metric, graph.total.weight),
            "self": compact_values(metric, graph.own.weight),
            "samples": graph.total.samples.tolist(),
            "share": [format_share(each, profile.whole.weight) for each in graph.total.weight.tolist()],
            "leftOut": compact_values(metric, left_out(graph)),
        },
        "functions": {
            "id": ids.tolist(),
            "name": [_clipped(each.short_name, room) for each in functions],
            "module": [each.module for each in functions],
            "legend": legend_rows,
            "own": viewed.own[ids].astype(int).tolist(),
            "matches": None if matches is None else matches[ids].astype(int).tolist(),
        },
        "legend": [_clipped(name) for name in modules],
    }


def add_changes(frames: results.FlameFrames, comparison: Comparison, changes: Sequence[Change]) -> None:
    frames["before"] = [change_fields(comparison, change)["before"] for change in changes]
    frames["change"] = [None if change.change is None else round(change.change, 4) for change in changes]
    frames["significant"] = [int(change.significant) for change in changes]


def function_table(
    profile: Profile, viewed: Viewed, functions: Sequence[int], count: int
) -> results.FunctionTable:
    metric, whole = profile.scope.metric, profile.whole.weight

    def row(metric: Metric, function: int) -> results.TableRow:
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


def stack_context(
    profile: Profile,
    view: View,
    functions: Sequence[int],
    frame: Cost | None,
    location: Location | None,
    is_outside_focus: bool,
    starts_threads: bool,
) -> results.StackContextResult:
    """`view` is the one that `profile` is of."""
    trace, metric = profile.scope.trace, metric_with_functions(profile)
    found, whole = calls.neighbours(profile, functions), profile.cost(functions).total

    def rows(side: list[calls.Neighbour]) -> list[CallShare]:
        return [{**call_share(profile, metric, each, whole), **_names(trace, each.function)} for each in side]

    remark = None
    if view.focus is not None:
        remark = "These figures are of what ran under the focus."
    elif is_outside_focus:
        remark = "Not under the focus. These figures are of the whole selection."
    elif starts_threads:
        remark = "Its total includes the threads that it starts. Raw stacks shows those frames."
    return {
        "function": {**function_cost(profile, metric, functions), **_names(trace, functions[0])},
        "frame": frame and _frame_cost(profile, metric, frame),
        "location": location,
        "noSource": None if location else _why_no_source(trace.functions[functions[0]], view),
        "breakdown": breakdown_of_functions(profile, functions, _TAGS),
        "recursive": found.is_recursive,
        "callers": rows(found.callers[:_NEIGHBOURS]),
        "callerCount": len(found.callers),
        "callees": rows(found.callees[:_NEIGHBOURS]),
        "calleeCount": len(found.callees),
        "remark": remark,
        "noneLabel": "None was sampled." if view == View() else "None in this view.",
    }


def _why_no_source(function: Function, view: View) -> str:
    if view.is_grouped:
        return f"No source: this is a {view.group}. Group by function to open one."
    if function.name.endswith("!?"):
        return "No source: this code has no name in the trace. The Notes tab tells what is missing."
    return "No source for it was found in the workspace."


def _frame_cost(profile: Profile, metric: Metric, cost: Cost) -> results.FrameCost:
    label = f"{_share(profile, metric, cost.total)} · {phrases.weight_text(metric, cost.self.weight)} self"
    return {**cost_fields(metric, cost), "label": label}


def _share(profile: Profile, metric: Metric, amount: Amount) -> str:
    return phrases.amount_label(metric, amount, profile.whole)


def _names(trace: Trace, function: int) -> FunctionName:
    names = function_name(trace, function)
    return {
        "id": function,
        "name": _clipped(names["name"]),
        "shortName": _clipped(names["shortName"]),
        "module": names["module"] and _clipped(names["module"]),
    }


def _clipped(name: str, room: int = _NAME_BYTES) -> str:
    """Printable, and at most about `room` bytes of JSON, whatever its alphabet."""
    if len(name) <= room // 2 and name.isascii() and name.isprintable():  # at worst, each is escaped
        return name
    shown = printable(name[:room])
    is_whole = len(name) <= room
    while len(json.dumps(shown)) > room + 2:
        shown, is_whole = shown[: len(shown) * 3 // 4], False
    return shown if is_whole else f"{shown}…"
