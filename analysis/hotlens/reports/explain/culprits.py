"""The threads that had a part in a pause: culprits, single thefts of a CPU, and blocked GC threads."""

from collections.abc import Callable, Sequence

from hotlens.binary.columns import UNKNOWN
from hotlens.model.schedule import Schedule, State
from hotlens.model.thread_labels import thread_label
from hotlens.model.trace import Trace
from hotlens.reports.explain.causes import Stall
from hotlens.reports.explain.cpu_samples import functions_of, hottest_stack
from hotlens.reports.explain.explanation import Explanation, Thief
from hotlens.reports.explain.heap_times import lane_priority
from hotlens.reports.explain.phases import Activity, Pause
from hotlens.reports.explain.results import (
    BlockWaker,
    CodePlace,
    CpuTheft,
    Culprit,
    HeapBlock,
    HeapStall,
    PrioritizedThread,
)
from hotlens.reports.explain.stage_words import stage_label
from hotlens.reports.explain.straggler import Straggler
from hotlens.reports.fields import function_name
from hotlens.reports.results import Location
from hotlens.reports.threads.threads_report import thread_fields
from hotlens.wording.text import printable
from hotlens.wording.units import format_moment, format_ms, known, to_ms

Locate = Callable[[Sequence[int]], list[Location | None]]

_MOST_ROWS = 10


class PauseThreads:
    def __init__(self, trace: Trace, found: Explanation, locate: Locate) -> None:
        self._trace, self._found, self._locate = trace, found, locate

    def culprits(self) -> list[Culprit]:
        slow, pause = self._found.straggler, self._found.slow_suspension
        stragglers = [self._straggler(slow, pause)] if slow and pause else []
        return [*stragglers, *map(self._thief, self._found.thieves[:_MOST_ROWS])]

    def thefts(self) -> list[CpuTheft]:
        return [self._theft(each) for each in self._worst(Activity.STOLEN)]

    def blocks(self) -> list[HeapBlock]:
        schedule = self._trace.schedule
        return [self._block(schedule, each) for each in self._worst(Activity.BLOCKED)] if schedule else []

    def _straggler(self, slow: Straggler, pause: Pause) -> Culprit:
        delay_ms = (min(slow.until_ns, pause.stopped_ns) - pause.start_ns) / 1e6
        thread = self._thread(slow.thread, slow.priority)
        place = self._place(hottest_stack(self._trace, slow.thread, [(pause.start_ns, slow.until_ns)]))
        who = self._label(slow.thread, thread["priority"])
        return {
            **thread,
            **place,
            "label": f"{who} took {format_ms(delay_ms)} to stop{where_text(place)}",
            "role": "slow-to-suspend",
            "stolenMs": 0.0 if self._trace.schedule else None,
            "delayMs": delay_ms,
            "readyMs": to_ms(slow.ready_ns),
        }

    def _thief(self, thief: Thief) -> Culprit:
        trace, stolen_ms = self._trace, thief.stolen_ns / 1e6
        thread = self._thread(thief.thread, thief.thefts[0].segment.holder_priority)
        place = self._place(
            hottest_stack(trace, thief.thread, [theft.segment.interval for theft in thief.thefts])
        )
        who = self._label(thief.thread, thread["priority"])
        deed = "held a GC thread's CPU for" if trace.schedule else "ran on a late GC thread's CPU for about"
        return {
            **thread,
            **place,
            "label": f"{who} {deed} {format_ms(stolen_ms)}{where_text(place)}",
            "role": "took-cpu",
            "stolenMs": stolen_ms if trace.schedule else None,
            "delayMs": thief.delay_ns / 1e6,
            "readyMs": None,
        }

    def _theft(self, theft: Stall) -> CpuTheft:
        segment, row = theft.segment, self._stall(theft)
        by = self._thread(segment.holder, segment.holder_priority)
        holder = "an unknown thread" if segment.holder == UNKNOWN else self._label(segment.holder)
        row["label"] += f" · CPU {segment.cpu} held by {holder}{priority_text(by['priority'])}"
        place = self._place(hottest_stack(self._trace, segment.holder, [segment.interval]))
        return {**row, "cpu": segment.cpu, "by": by, **place}

    def _block(self, schedule: Schedule, block: Stall) -> HeapBlock:
        trace, span, row = self._trace, block.segment.span, self._stall(block)
        code, waker = int(schedule.reason[span]), int(schedule.waker[span + 1])
        reason = schedule.wait_reasons[code] if code < len(schedule.wait_reasons) else None
        row["label"] += f" · {reason}" if reason else ""
        readied_by: BlockWaker | None = None
        if schedule.state[span + 1] == State.READIED and waker != UNKNOWN:
            place = self._place(functions_of(trace, int(schedule.stack[span + 1])))
            readied_by = {**thread_fields(trace, waker), **place, "label": self._label(waker)}
            row["label"] += f" · readied by {self._label(waker)}"
        place = self._place(functions_of(trace, int(schedule.stack[span])))
        return {**row, "reason": reason, "readiedBy": readied_by, **place}

    def _worst(self, activity: Activity) -> list[Stall]:
        alike = [each for each in self._found.account.stalls if each.segment.activity == activity]
        return sorted(alike, key=lambda each: (-each.delay_ns, -each.segment.length_ns))[:_MOST_ROWS]

    def _stall(self, stall: Stall) -> HeapStall:
        lane, segment, delay_ns = stall
        start_ms, length_ms = segment.start_ns / 1e6, segment.length_ns / 1e6
        tid, priority = self._trace.threads[lane.thread].tid, lane_priority(self._trace, [segment])
        facts = [
            f"{'' if self._trace.schedule else 'about '}{format_ms(length_ms)} at {format_moment(start_ms)}",
            f"heap {lane.heap}, thread {tid}{priority_text(priority)}",
            stage_label(segment.stage),
            None if delay_ns else "did not lengthen the pause",
        ]
        return {
            "startMs": start_ms,
            "lengthMs": length_ms,
            "delayMs": delay_ns / 1e6,
            "stage": segment.stage,
            "heap": lane.heap,
            "tid": tid,
            "priority": priority,
            "label": " · ".join(filter(None, facts)),
        }

    def _thread(self, thread: int, priority: int) -> PrioritizedThread:
        return {**thread_fields(self._trace, thread), "priority": known(priority)}

    def _place(self, stack: list[int] | None) -> CodePlace:
        if not stack:
            return {"stack": None, "function": None, "location": None}
        functions = self._trace.functions
        located = dict(zip(stack, self._locate(stack), strict=True))
        chosen = max(
            reversed(stack), key=lambda each: (bool(located[each]), bool(functions[each].clr_methods))
        )
        return {
            "stack": [{"id": each, "name": functions[each].name} for each in stack],
            "function": function_name(self._trace, chosen),
            "location": located[chosen],
        }

    def _label(self, thread: int, priority: int | None = None) -> str:
        name = thread_label(self._trace.threads, self._trace.processes, thread)
        return printable(name) + priority_text(priority)


def priority_text(priority: int | None) -> str:
    return "" if priority is None else f" (priority {priority})"


def where_text(place: CodePlace) -> str:
    return f", in {printable(place['function']['shortName'])}" if place["function"] else ""
