"""The lines on which a pool's workers stood."""

import functools
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.code import NO_MODULE, Function
from hotlens.model.intervals import most_at_once
from hotlens.model.notes import counted
from hotlens.model.pool import Call
from hotlens.model.requests import NO_REQUEST, Phase
from hotlens.model.stacks import ROOT, Role
from hotlens.model.trace import Trace
from hotlens.query.pool import Pool
from hotlens.reports.fields import function_name
from hotlens.reports.frame_lines import FrameLine, line_of_frame
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.pool.results import BlockingCall, BlockingLine
from hotlens.runtimes.clr.frame_roles import is_framework
from hotlens.wording.text import printable
from hotlens.wording.units import format_ms

_MOST_STACKS = 2000
_MOST_LINES = 10
_LEAST_SHARE = 0.02
_LONGEST_QUOTE = 80

CALL_WORDS: dict[Call, tuple[BlockingCall, str]] = {
    Call.TASK: ("task", "waited for a task"),
    Call.SLEEP: ("sleep", "slept"),
    Call.LOCK: ("lock", "waited for a lock"),
    Call.WAIT: ("wait", "waited"),
    Call.IO: ("io", "waited for I/O or a native call"),
}


class _Place(NamedTuple):
    function: int | None
    line: FrameLine | None = None


def blocking_lines(pool: Pool, sources: Sources, stretches: tuple[Longs, Longs]) -> list[BlockingLine]:
    """Only the time within the stretches counts."""
    table = pool.log.waits
    inside_ns = _time_within(stretches, table.end_ns[pool.waits]) - _time_within(
        stretches, table.start_ns[pool.waits]
    )
    rows, inside_ns = pool.waits[inside_ns > 0], inside_ns[inside_ns > 0]
    kinds, kind = np.unique(
        table.stack[rows].astype(np.int64) * len(Call) + table.call[rows], return_inverse=True
    )
    of_kind = np.bincount(kind, inside_ns)
    groups: dict[Hashable, tuple[_Place, Call, list[int]]] = {}
    places = _Places(pool.scope.trace, sources)
    for each in np.argsort(-of_kind, kind="stable")[:_MOST_STACKS].tolist():
        stack, call = divmod(int(kinds[each]), len(Call))
        place = places.of(stack)
        key = place.function, place.line and place.line.line, call
        groups.setdefault(key, (place, Call(call), []))[2].append(each)
    lines: list[BlockingLine] = []
    for place, call, members in sorted(groups.values(), key=lambda group: -of_kind[group[2]].sum())[
        :_MOST_LINES
    ]:
        if of_kind[members].sum() >= _LEAST_SHARE * of_kind.sum() or not lines:
            is_member = np.isin(kind, members)
            lines.append(_line(pool, place, call, rows[is_member], inside_ns[is_member]))
    return lines


def is_generated(function: Function) -> bool:
    """ASP.NET Core calls an action from such a method, into which the JIT inlines it."""
    return any(
        method.name.startswith("lambda_method") and not method.token for method in function.clr_methods
    )


class _Places:
    def __init__(self, trace: Trace, sources: Sources) -> None:
        self._trace = trace
        self._line_of = functools.cache(functools.partial(line_of_frame, trace, sources))

    def of(self, stack: int) -> _Place:
        """The innermost frame in the workspace. What lies beyond generated code or a continuation's start,
        such as a middleware, only happens to be on the stack."""
        trace, passed = self._trace, list[tuple[bool, int, int]]()
        while stack != ROOT and trace.frames.role[frame := int(trace.stacks.frame[stack])] != Role.HANDOVER:
            number, stack = int(trace.frames.function[frame]), trace.stacks.parent[stack]
            function = trace.functions[number]
            if not function.clr_methods or function.clr_methods[0].name.startswith("IL_STUB"):
                continue
            if found := self._line_of(frame):
                return _Place(number, found)
            is_dotnets = function.module != NO_MODULE and is_framework(trace.modules[function.module].name)
            if not function.name.startswith(("System.Threading.", "System.Runtime.", "Interop")):
                passed.append((is_dotnets and not is_generated(function), len(passed), number))
            if is_generated(function):
                break
        return _Place(min(passed)[-1] if passed else None)


def _time_within(stretches: tuple[Longs, Longs], moment_ns: Longs) -> Longs:
    """How much of the stretches has passed at each moment."""
    start_ns, end_ns = stretches
    last = np.maximum(np.searchsorted(start_ns, moment_ns, "right") - 1, 0)
    passed: Longs = np.cumsum(end_ns - start_ns)[last] - (
        end_ns[last] - np.clip(moment_ns, start_ns[last], end_ns[last])
    )
    return passed


def _route(trace: Trace, thread: int, moment_ns: int) -> str | None:
    segments, requests = trace.segments, trace.requests
    if segments is None or requests is None:
        return None
    begun = slice(int(np.searchsorted(segments.start_ns, moment_ns, "right")))
    holds_thread = (segments.thread[begun] == thread) & np.isin(
        segments.phase[begun], (Phase.RUNS, Phase.BLOCKS)
    )
    found = segments.request[begun][holds_thread & (segments.end_ns[begun] > moment_ns)]
    return requests.routes[requests.route[found[-1]]] if len(found) and found[-1] != NO_REQUEST else None


def _line(pool: Pool, place: _Place, call: Call, rows: Longs, inside_ns: Longs) -> BlockingLine:
    trace, table, (function, found) = pool.scope.trace, pool.log.waits, place
    start_ns, end_ns, thread, longest = (
        table.start_ns[rows],
        table.end_ns[rows],
        table.thread[rows],
        inside_ns.argmax(),
    )
    threads = min(most_at_once(start_ns, end_ns), len(np.unique(thread)))
    route = _route(trace, thread[longest], (start_ns[longest] + end_ns[longest]) // 2)
    blocked_ms, longest_ms = int(inside_ns.sum()) / 1e6, int(inside_ns[longest]) / 1e6
    name, did = CALL_WORDS[call]
    where = (
        "at a place that was not recorded"
        if function is None
        else f"in {trace.functions[function].short_name}"
    )
    line = None if found is None or found.line is None else found.line + 1
    if found and line:
        quote = found.text[:_LONGEST_QUOTE] + "…" * (len(found.text) > _LONGEST_QUOTE)
        where += f", at {found.path.name}:{line} ({quote})"
    elif route:
        where += f", serving {route}"
    label = (
        f"{'Up to ' * (threads > 1)}{counted(threads, 'thread')} {did} {where}: {format_ms(blocked_ms)} in "
        f"all, and one for {format_ms(longest_ms)} on end"
    )
    return {
        "function": None if function is None else function_name(trace, function),
        "location": found.location if found else None,
        "line": line,
        "call": name,
        "route": route,
        "threads": threads,
        "blockedMs": blocked_ms,
        "longestMs": longest_ms,
        "label": printable(label),
    }
