"""The threads that had a part in a pause: culprits, single thefts of a CPU, and blocked GC threads."""

from collections.abc import Callable, Sequence

from hotlens.binary.columns import UNKNOWN
from hotlens.model.schedule import State
from hotlens.model.thread_labels import thread_label
from hotlens.model.trace import Trace
from hotlens.reports.explain.causes import Hindrance
from hotlens.reports.explain.explanation import Explanation
from hotlens.reports.explain.heap_times import lane_priority
from hotlens.reports.explain.phases import Activity
from hotlens.reports.explain.suspects import functions_of, hottest_stack
from hotlens.reports.fields import function_name
from hotlens.reports.results import Json
from hotlens.reports.threads.threads_report import thread_fields
from hotlens.wording.text import printable
from hotlens.wording.units import format_moment, format_ms, known, to_ms

Locate = Callable[[Sequence[int]], list[Json | None]]

_MOST_ROWS = 10


class PauseThreads:
    def __init__(self, trace: Trace, found: Explanation, locate: Locate) -> None:
        self._trace, self._found, self._locate = trace, found, locate

    def culprits(self) -> list[Json]:
        trace, found, rows = self._trace, self._found, []
        if (slow := found.straggler) and (pause := found.slow_suspension):
            delay_ms = (min(slow.until_ns, pause.stopped_ns) - pause.start_ns) / 1e6
            stack = hottest_stack(trace, slow.thread, [(pause.start_ns, slow.until_ns)])
            figures: Json = {"role": "slow-to-suspend", "stolenMs": 0.0 if trace.schedule else None}
            figures |= {"delayMs": delay_ms, "readyMs": to_ms(slow.ready_ns)}
            rows.append(
                self._culprit(slow.thread, slow.priority, stack, f"took {format_ms(delay_ms)} to stop")
                | figures
            )
        for thief in found.thieves[:_MOST_ROWS]:
            stack = hottest_stack(trace, thief.thread, [theft.piece[:2] for theft in thief.thefts])
            deed = f"held a GC thread's CPU for {format_ms(thief.stolen_ns / 1e6)}"
            if trace.schedule is None:
                deed = f"ran on a late GC thread's CPU for about {format_ms(thief.stolen_ns / 1e6)}"
            rows.append(
                self._culprit(thief.thread, thief.thefts[0].piece.holder_priority, stack, deed)
                | {
                    "role": "took-cpu",
                    "stolenMs": thief.stolen_ns / 1e6 if trace.schedule else None,
                    "delayMs": thief.delay_ns / 1e6,
                    "readyMs": None,
                }
            )
        return rows

    def thefts(self) -> list[Json]:
        rows = []
        for theft in self._worst(Activity.STOLEN):
            piece, row = theft.piece, self._instance(theft)
            by = {**thread_fields(self._trace, piece.holder), "priority": known(piece.holder_priority)}
            stack = hottest_stack(self._trace, piece.holder, [piece[:2]])
            holder = "an unknown thread" if piece.holder == UNKNOWN else self._label(piece.holder)
            row["label"] += f" · CPU {piece.cpu} held by {holder}{priority_text(by['priority'])}"
            rows.append({**row, "cpu": piece.cpu, "by": by, **self._place(stack)})
        return rows

    def blocks(self) -> list[Json]:
        rows, schedule = [], self._trace.schedule
        for block in self._worst(Activity.BLOCKED):
            assert schedule
            span, row, readied_by = block.piece.span, self._instance(block), None
            reason = int(schedule.reason[span])
            row["reason"] = schedule.wait_reasons[reason] if reason < len(schedule.wait_reasons) else None
            row["label"] += f" · {row['reason']}" if row["reason"] else ""
            readier = int(schedule.readier[span + 1])
            if schedule.state[span + 1] == State.READIED and readier != UNKNOWN:
                stack = functions_of(self._trace, int(schedule.stack[span + 1]))
                readied_by = {
                    **thread_fields(self._trace, readier),
                    **self._place(stack),
                    "label": self._label(readier),
                }
                row["label"] += f" · readied by {readied_by['label']}"
            stack = functions_of(self._trace, int(schedule.stack[span]))
            rows.append({**row, "readiedBy": readied_by, **self._place(stack)})
        return rows

    def _worst(self, activity: Activity) -> list[Hindrance]:
        alike = [each for each in self._found.account.hindrances if each.piece.activity == activity]
        return sorted(alike, key=lambda each: (-each.delay_ns, -each.piece.length_ns))[:_MOST_ROWS]

    def _instance(self, hindrance: Hindrance) -> Json:
        lane, piece, delay_ns = hindrance
        start_ms, length_ms = piece.start_ns / 1e6, piece.length_ns / 1e6
        tid, priority = self._trace.threads[lane.thread].tid, lane_priority(self._trace, [piece])
        facts = [
            f"{'' if self._trace.schedule else 'about '}{format_ms(length_ms)} at {format_moment(start_ms)}",
            f"heap {lane.heap}, thread {tid}{priority_text(priority)}",
            piece.stage,
            None if delay_ns else "did not lengthen the pause",
        ]
        return {
            "startMs": start_ms,
            "lengthMs": length_ms,
            "delayMs": delay_ns / 1e6,
            "stage": piece.stage,
            "heap": lane.heap,
            "tid": tid,
            "priority": priority,
            "label": " · ".join(filter(None, facts)),
        }

    def _culprit(self, thread: int, priority: int, stack: list[int] | None, deed: str) -> Json:
        place = self._place(stack)
        label = f"{self._label(thread)}{priority_text(known(priority))} {deed}{where_text(place)}"
        return {**thread_fields(self._trace, thread), "priority": known(priority), **place, "label": label}

    def _place(self, stack: list[int] | None) -> Json:
        """The function is the innermost in the workspace, or else the innermost managed one."""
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

    def _label(self, thread: int) -> str:
        return printable(thread_label(self._trace.threads, self._trace.processes, thread))


def priority_text(priority: int | None) -> str:
    return "" if priority is None else f" (priority {priority})"


def where_text(place: Json) -> str:
    return f", in {printable(place['function']['shortName'])}" if place["function"] else ""
