"""The longest event-loop blocks, each with the stack that took most of it."""

import re
from dataclasses import replace

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.checkpoints import with_checkpoints
from hotlens.model.code import NO_MODULE
from hotlens.model.event_loop import Bounds, LoopStretches
from hotlens.model.notes import counted
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Trace
from hotlens.query.filter import Scope, find_metric
from hotlens.query.profile import sum_by
from hotlens.reports.blocks.results import BlockFrame, LoopBlock, LoopBlocks
from hotlens.reports.fields import function_name
from hotlens.reports.lenses.sources import Sources
from hotlens.runtimes.v8.names import BUILT_IN
from hotlens.wording.text import printable
from hotlens.wording.units import format_moment, format_ms

_MOST_BLOCKS = 200
_MOST_FRAMES = 60
_LEAST_SHARE = 0.25  # of a block: with less, a callee is not what blocked
_LOADER = re.compile(r"internal/(main|bootstrap|modules)/")
_TIME_THEM = "For a Node program, `hotlens record --goal latency` times each callback."


def loop_blocks(scope: Scope, sources: Sources, min_ms: float, limit: int) -> LoopBlocks:
    table = scope.trace.loop_stretches
    if table is None:
        summary = "Event-loop blocks are unknown: the trace is no V8 profile with times."
        return {"count": None, "totalMs": None, "blocks": [], "summary": summary, "remedy": _TIME_THEM}
    finder, length_ns = _Blocks(scope, table, sources), table.end_ns - table.start_ns
    is_chosen = scope.threads[table.thread] & (table.start_ns < scope.to_ns) & (table.end_ns > scope.from_ns)
    chosen = np.flatnonzero(is_chosen & (length_ns >= min_ms * 1e6))
    chosen = chosen[np.argsort(-length_ns[chosen], kind="stable")]
    if scope.requests is not None:
        chosen = chosen[np.array([finder.is_of_requests(row) for row in chosen.tolist()], np.bool_)]
    is_repeated = table.bounds[chosen] == Bounds.REPEATED
    rows, repeated = chosen[~is_repeated], chosen[is_repeated]
    found = (finder.block(row) for row in rows[: 2 * min(limit, _MOST_BLOCKS) + 10].tolist())
    blocks = sorted(found, key=lambda block: block["startup"])
    total_ms = int(length_ns[rows].sum()) / 1e6
    summary = f"No callback was seen to keep the event loop for {format_ms(min_ms)}."
    if blocks:
        summary = (
            f"{counted(len(rows), 'block')} of {format_ms(min_ms)} or more, {format_ms(total_ms)} in all. "
            f"The longest{' after start-up' * any(b['startup'] != blocks[0]['startup'] for b in blocks)}: "
            f"{blocks[0]['label']}."
        )
    if len(repeated):
        summary += (
            f" For another {format_ms(int(length_ns[repeated].sum()) / 1e6)} the loop ran the same callback "
            f"again and again, as in {_name(finder.block(int(repeated[0])))}, and samples cannot tell how "
            "long one call took."
        )
    is_judged = len(repeated) or any(block["estimated"] and not block["startup"] for block in blocks)
    return {
        "count": len(rows),
        "totalMs": total_ms,
        "blocks": blocks[: min(limit, _MOST_BLOCKS)],
        "summary": summary,
        "remedy": _TIME_THEM if is_judged else None,
    }


class _Blocks:
    def __init__(self, scope: Scope, table: LoopStretches, sources: Sources) -> None:
        self._scope, self._table, self._sources = scope, table, sources
        self._own = sources.index.own_functions()
        wall = find_metric(scope.trace, "wall")
        assert wall
        # What blocks is the code that runs, and not those that await it.
        self._samples = wall if wall.recorded_stack is None else replace(wall, stack=wall.recorded_stack)

    def is_of_requests(self, row: int) -> bool:
        request, chosen = self._samples.request, self._scope.requests
        return request is not None and chosen is not None and bool(chosen[request[self._rows(row)]].any())

    def block(self, row: int) -> LoopBlock:
        trace, table, rows = self._scope.trace, self._table, self._rows(row)
        start_ms, end_ms = int(table.start_ns[row]) / 1e6, int(table.end_ns[row]) / 1e6
        length_ms = int(table.end_ns[row] - table.start_ns[row]) / 1e6
        node, weight = self._scope.tree.node_of_stack[self._samples.stack[rows]], self._samples.weight[rows]
        # A thread that waits for a core is not sampled, and blocks its loop all the same.
        ms_per_weight = length_ms / max(int(weight.sum()), 1)
        path = self._costliest_path(node.astype(np.int64), weight)
        functions = [function for function, _ in path]
        locations = self._sources.locations(functions[-_MOST_FRAMES:])
        stack: list[BlockFrame] = [
            {**function_name(trace, function), "ms": total * ms_per_weight, "location": location}
            for (function, total), location in zip(path[-_MOST_FRAMES:], locations, strict=True)
        ]
        named = next((each for each in stack[::-1] if each["id"] in self._own), stack[-1] if stack else None)
        thread = trace.threads[table.thread[row]]
        block: LoopBlock = {
            "startMs": start_ms,
            "durationMs": length_ms,
            "gcMs": self._gc_ns(row) / 1e6,
            "estimated": bool(table.bounds[row] != Bounds.TIMED),
            "startup": _loads_program(trace, functions),
            "function": function_name(trace, named["id"]) if named else None,
            "location": named["location"] if named else None,
            "stack": stack,
            "filter": {
                "process": trace.processes[thread.process].pid,
                "thread": thread.tid,
                "fromMs": start_ms,
                "toMs": end_ms,
            },
            "label": "",
        }
        when = "during start-up" if block["startup"] else f"at {format_moment(start_ms)}"
        block["label"] = f"{'~' * block['estimated']}{format_ms(length_ms)} in {_name(block)} {when}"
        return block

    def _rows(self, row: int) -> Longs:
        table, samples = self._table, self._samples
        first, end = np.searchsorted(samples.time_ns, (table.start_ns[row], table.end_ns[row])).tolist()
        rows: Longs = first + np.flatnonzero(samples.thread[first:end] == table.thread[row])
        return rows

    def _gc_ns(self, row: int) -> int:
        table, log = self._table, self._scope.trace.gc
        if log is None or log.suspensions is None:
            return 0
        inside_ns = np.minimum(log.pauses.end_ns, table.end_ns[row]) - np.maximum(
            log.pauses.start_ns, table.start_ns[row]
        )
        return int(inside_ns[(inside_ns > 0) & (log.suspensions.thread == table.thread[row])].sum())

    def _costliest_path(self, node: Longs, weight: Longs) -> list[tuple[int, int]]:
        """Functions with their total weights."""
        tree, totals, path = self._scope.tree, dict[int, int](), list[tuple[int, int]]()
        nodes, group = np.unique(node, return_inverse=True)
        for each, own in with_checkpoints(
            zip(nodes.tolist(), sum_by(group, weight, len(nodes)).tolist(), strict=True)
        ):
            while each != ROOT:
                totals[each], each = totals.get(each, 0) + own, int(tree.parent[each])
        caller, whole = ROOT, int(weight.sum())
        for each in sorted(totals, key=lambda each: (-totals[each], each)):  # a caller comes first
            if tree.parent[each] == caller and totals[each] >= _LEAST_SHARE * whole:
                path.append((int(tree.function[each]), totals[each]))
                caller = each
        return path


def _loads_program(trace: Trace, functions: list[int]) -> bool:
    for function in (trace.functions[each] for each in functions):
        url = "" if function.module == NO_MODULE else trace.modules[function.module].path
        if function.script and not url.startswith(BUILT_IN):
            return function.script.is_top_level
        if _LOADER.search(url):
            return True
    return False


def _name(block: LoopBlock) -> str:
    return printable(block["function"]["shortName"]) if block["function"] else "code without samples"
