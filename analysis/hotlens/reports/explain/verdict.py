"""Puts the explanation of a pause into words: what happened, what to try, and what cannot be known."""

from hotlens.model.gc import HEAP_COUNT_CHANGE, NO_COLLECTION
from hotlens.model.notes import counted
from hotlens.model.thread_labels import process_label
from hotlens.model.trace import Process, Trace
from hotlens.recipes.remedies import AS_ROOT, MEASURE_V8_GCS, record_joins, record_pauses, record_switches
from hotlens.recipes.tools import see_recipe
from hotlens.reports.explain.causes import Cause, Charge
from hotlens.reports.explain.culprits import priority_text, where_text
from hotlens.reports.explain.explanation import Explanation
from hotlens.reports.explain.heap_times import lane_priority
from hotlens.reports.explain.phases import Activity, MissingJoins
from hotlens.reports.explain.results import Culprit, MissingEvidence, PauseFigures
from hotlens.reports.explain.stage_words import stage_label, stage_moment
from hotlens.runtimes.v8.gc_types import V8_GC_TYPES
from hotlens.wording.text import printable
from hotlens.wording.units import format_bytes, format_ms, format_value

_MENTIONED_SHARE = 0.1
_NOTES_ON_PAUSES = ("costly-events", "lost-events")
_SECOND_CAUSES = {
    Cause.STOLEN: "lost to other threads",
    Cause.BLOCKED: "spent blocked",
    Cause.SUSPENSION: "spent stopping the program's threads",
}
_PROFILE_IT = "Profile that process, as with `perf record -g -p PID`."
_FIND_ALLOCATIONS = (
    "A GC's work grows with what survives it. To see which functions allocate that, open a .heapprofile: "
    "Allocation sampling in the Memory panel of DevTools records one, and so does node --heap-prof."
)
_FREE_THE_HEAPS = (
    "Each server-GC thread is tied to one CPU. Let them move (GCNoAffinitize), or keep them off the busy "
    "CPUs (GCHeapCount with GCHeapAffinitizeMask)."
)


class Verdict:
    def __init__(self, trace: Trace, found: Explanation, result: PauseFigures) -> None:
        self._trace, self._found, self._result = trace, found, result
        self._missing_joins = {phases.missing_joins for phases in found.pauses}
        self._sees_one_program = trace.schedule is not None and not trace.schedule.sees_all_processes
        self._is_parallel = len(result["heaps"]) > 1

    def summary(self) -> str:
        result, found = self._result, self._found
        name = "The GC" if result["number"] is None else f"GC {result['number']}"
        if result["type"] == NO_COLLECTION:
            name = "The GC's preparation"
            if result["reason"] == HEAP_COUNT_CHANGE and result["heapCount"] is not None:
                name = f"A change to {counted(result['heapCount'], 'heap')}"
        if result["pauseMs"] is None:
            return f"How long {name} paused the program is unknown: some of its events are missing."
        process = _process_of(result)
        if result["pid"] is None and result["process"] is None:
            process = "the program"
        sentences = [
            f"{name} paused {process} for {'about ' * result['estimated']}{format_ms(result['pauseMs'])}."
        ]
        if worst := found.account.worst(found.cause):
            tell = {
                Cause.STOLEN: self._stolen,
                Cause.BLOCKED: self._blocked,
                Cause.SUSPENSION: self._suspension,
                Cause.IMBALANCE: self._imbalance,
                Cause.WORK: self._work,
                Cause.UNKNOWN: self._unknown,
            }
            sentences.append(tell[found.cause](worst))
        elif result["type"] in V8_GC_TYPES:
            sentences.append(_kind_and_sizes(result))
        else:
            sentences.append("The trace does not show why.")
        for cause, words in _SECOND_CAUSES.items():
            if cause != found.cause and self._matters(spent_ns := found.account.total(cause)):
                sentences.append(f"Of the pause, {format_ms(spent_ns / 1e6)} was {words}.")
        if self._trace.has_note("costly-events"):
            sentences.append("The recording itself made this trace's pauses longer.")
        return " ".join(sentences)

    def advice(self) -> list[str]:
        result, cause = self._result, self._found.cause
        if cause == Cause.STOLEN:
            return self._advice_on_theft()
        if cause == Cause.BLOCKED:
            return [
                "Look at the stack of the wait and at the thread that ended it. If it is a lock, such as the "
                "native heap's, shorten what that thread does while holding it.",
                "If it waits for memory (WrPageIn, WrFreePage), the machine is short of it.",
            ]
        if cause == Cause.SUSPENSION:
            return [
                "A thread stops only at a safe point. Split up long loops without calls and large copies or "
                "clears of arrays, and do not use SuppressGCTransition on slow native calls.",
                "A thread must also be running to get there: check that it is not starved of CPU or paging.",
            ]
        if cause == Cause.IMBALANCE:
            return [
                "One heap had work that the others could not share. Look for a long linked list or one huge "
                "array of references, a thread with a very deep stack, or many handles, and break it up."
            ]
        advice = [unknown["remedy"] for unknown in self.unknowns()[:1] if cause == Cause.UNKNOWN]
        if (result["reason"] or "").startswith("induced"):
            advice.append("The program asked for this GC. Remove the call of GC.Collect, or make it rarer.")
        if result["reason"] == "alloc-large":
            advice.append(
                "An object of 85,000 bytes or more set it off. Reuse large buffers, as with ArrayPool."
            )
        if result["reason"] == HEAP_COUNT_CHANGE:
            advice.append(
                "DATAS fits the number of heaps to the load. DOTNET_GCDynamicAdaptationMode=0 keeps it fixed."
            )
        if result["type"] == NO_COLLECTION:
            return advice
        if cause == Cause.WORK or (result["promotedBytes"] and not self._is_parallel):
            advice.append(
                "A GC's work grows with what survives it, not with the garbage. Keep fewer objects alive, or "
                "for less long, and store fewer references to new objects in old ones."
            )
        return advice

    def unknowns(self) -> list[MissingEvidence]:
        trace, result, found = self._trace, self._result, []
        if result["estimated"] and result["type"] not in V8_GC_TYPES:
            message = "This pause is estimated from samples, which do not show what the GC did in it."
            return [{"message": message, "remedy": MEASURE_V8_GCS}]
        if result["type"] in V8_GC_TYPES:
            message = "V8 tells how long a GC stopped its thread, but not what the time went to."
            return [{"message": message, "remedy": _FIND_ALLOCATIONS}]
        if not self._found.pauses or MissingJoins.LOST in self._missing_joins:
            message = "Some events of this GC are missing, so its threads cannot be followed."
            found.append((message, f"Record with larger buffers. {see_recipe('gc-joins', 2048)}"))
        if MissingJoins.NOT_RECORDED in self._missing_joins:
            message = (
                "The trace has no join events for this GC, so it cannot tell what each heap did or lost."
            )
            found.append((message, record_joins(trace)))
        found += self._unseen_scheduling()
        culprits = [row for row in result["culprits"][:1] if row["stack"] is None]
        if trace.format == "etl" and (culprits or any(row["stack"] is None for row in result["blocks"][:1])):
            found.append(("No stack of the thread was recorded in that time.", record_switches(trace)))
        elif culprits and culprits[0]["pid"] != result["pid"]:
            found.append(
                ("The other process was not sampled, so what it was running is unknown.", _PROFILE_IT)
            )
        found += [(note.message, note.remedy) for note in trace.notes if note.code in _NOTES_ON_PAUSES]
        return [{"message": message, "remedy": remedy} for message, remedy in found]

    def _unseen_scheduling(self) -> list[tuple[str, str]]:
        schedule, trace_format = self._trace.schedule, self._trace.format
        if schedule is None:
            message = "The trace has no context switches, so stolen and blocked time are unknown"
            if self._found.thieves:
                message += (
                    ". Samples show who ran on the GC thread's CPU, but cannot rule out that the GC thread "
                    "was blocked then, as on a lock or a page fault, or was waiting for another CPU."
                )
            else:
                message += ", and whatever there was counts as working or waiting."
            return [(message, record_pauses(self._trace))]
        if not schedule.sees_all_processes:
            message = (
                "The recording saw only this program's threads. It cannot name another process that held a "
                "CPU, or tell whether a woken thread was kept waiting, so stolen time is a lower bound."
            )
            return [(message, f"Record {AS_ROOT}.")]
        if any(heap["unknownMs"] for heap in self._result["heaps"]):
            if trace_format != "etl":
                message = (
                    "For a part of the pause it is unknown who held a CPU, so stolen time is a lower bound."
                )
                return [(message, "In a container, only the processes inside it can be seen.")]
            message = "Some context switches are missing, so stolen and blocked time are lower bounds."
            return [(message, f"Use the whole trace, not a trimmed copy. {record_pauses(self._trace)}")]
        if schedule.has_readies:
            return []
        if trace_format != "etl":
            message = "Wake-ups were not recorded, so blocked time outside joins includes the wait for a CPU."
            return [(message, "Compare with a recording on an idle machine.")]
        message = "Without ReadyThread events, blocked time outside joins includes the wait for a CPU."
        return [(message, record_switches(self._trace))]

    def _stolen(self, worst: Charge) -> str:
        lost = f"{self._subject(worst)} lost {_length(worst)}{self._when(worst)}"
        if self._found.rests_on_samples:
            lost = f"{self._subject(worst)} probably lost about {_length(worst)}{self._when(worst)}"
        thefts = [
            (theft.delay_ns, thief.thread)
            for thief in self._found.thieves
            for theft in thief.thefts
            if theft.lane is worst.lane and theft.segment.stage == worst.stage
        ]
        shares = {thread: sum(ns for ns, by in thefts if by == thread) for thread in {by for _, by in thefts}}
        main = self._trace.threads[max(shares, key=shares.__getitem__)].tid if shares else None
        culprit = next((row for row in self._result["culprits"] if row["tid"] == main), None)
        is_mostly_unnamed = self._sees_one_program and 2 * sum(shares.values()) < worst.length_ns
        if culprit is None or is_mostly_unnamed:
            if self._sees_one_program:
                remedy = f"To have a process named, record {AS_ROOT}."
                return f"{lost} to another process, or to a CPU limit. {remedy}{self._others_waited()}"
            return f"{lost} to other threads, which the trace does not name."
        chiefly = f"{len(shares)} threads, most of all " if len(shares) > 1 else ""
        sentence = f"{lost} to {chiefly}{self._other(culprit)}{where_text(culprit)}.{self._others_waited()}"
        total_ns = self._found.account.total(Cause.STOLEN)
        if total_ns > (1 + _MENTIONED_SHARE) * worst.length_ns:
            sentence += f" In all, lost CPU time added {format_ms(total_ns / 1e6)} to the pause."
        return sentence + " This is estimated from CPU samples." * self._found.rests_on_samples

    def _blocked(self, worst: Charge) -> str:
        sentence = f"{self._subject(worst)} was blocked for {_length(worst)}{self._when(worst)}"
        heap = worst.lane.heap if worst.lane else None
        for block in self._result["blocks"]:
            if (block["heap"], block["stage"]) == (heap, worst.stage):
                sentence += where_text(block)
                sentence += f" (wait reason {block['reason']})" if block["reason"] else ""
                if waker := block["readiedBy"]:
                    sentence += f", until it was woken by {waker['label']}{where_text(waker)}"
                break
        return f"{sentence}.{self._others_waited()}"

    def _suspension(self, worst: Charge) -> str:
        sentence = f"Stopping the program's threads took {_length(worst)}"
        if self._found.straggler is None:
            return f"{sentence}. The trace does not show which thread was slow to stop."
        culprit = self._result["culprits"][0]
        sentence += f": thread {culprit['tid']} was still running{where_text(culprit)}."
        if (culprit["readyMs"] or 0) > _MENTIONED_SHARE * culprit["delayMs"]:
            sentence += f" It spent {format_ms(culprit['readyMs'])} of that waiting for a CPU."
        return sentence

    def _imbalance(self, worst: Charge) -> str:
        evidence = "It had its CPU for that time" if self._trace.schedule else "CPU samples show it running"
        return (
            f"{self._subject(worst)} worked {_length(worst)} longer than the other heaps{self._when(worst)}. "
            f"{evidence}.{self._others_waited()}"
        )

    def _work(self, worst: Charge) -> str:
        account = self._found.account
        spent = format_ms((account.total(Cause.WORK) + account.total(Cause.IMBALANCE)) / 1e6)
        heaps = f" on {len(self._result['heaps'])} heaps" if self._is_parallel else ""
        longest = f", longest{self._when(worst)}" if worst.stage else ""
        unseen_ns = account.total(Cause.UNKNOWN)
        rest = f" For {format_ms(unseen_ns / 1e6)} more, one heap was behind or alone, for reasons unknown."
        doing = "The work" if self._result["type"] == NO_COLLECTION else "Collecting"
        return f"{doing} took {spent}{heaps}{longest}.{rest * self._matters(unseen_ns)}{self._survivors()}"

    def _unknown(self, worst: Charge) -> str:
        if worst.lane is None or worst.activity == Activity.UNKNOWN:
            return f"What the GC's threads did for {_length(worst)} of it is unknown.{self._survivors()}"
        subject, when = self._subject(worst), self._when(worst)
        if self._trace.schedule:
            limit = "" if self._trace.format == "etl" else ", as happens under a container's CPU limit"
            return f"{subject} took {_length(worst)} to wake up{when}, although its CPU was idle{limit}."
        if worst.activity == Activity.WAKING:
            join = f" from the join that follows {stage_label(worst.stage)}" if worst.stage else ""
            delay = f"took {_length(worst)} to go on after it was released{join}"
        elif self._is_parallel and worst.activity == Activity.WORKING:
            delay = f"took {_length(worst)} longer than the other heaps{when}"
        else:
            delay = f"took {_length(worst)}{when}"
        return (
            f"{subject} {delay}. Without context switches the trace cannot tell whether it was working, "
            f"blocked or kept from its CPU.{'' if self._is_parallel else self._survivors()}"
        )

    def _advice_on_theft(self) -> list[str]:
        advice, thefts = [], self._result["thefts"]
        if self._sees_one_program and thefts and thefts[0]["by"]["tid"] is None:
            advice.append(
                f"Look for a busy process with `top`, and for throttling in cpu.stat. Or record {AS_ROOT}."
            )
        elif self._result["culprits"]:
            culprit = self._result["culprits"][0]
            victim = next(
                (theft["priority"] for theft in thefts if theft["by"]["tid"] == culprit["tid"]), None
            )
            outranks = victim is not None and (culprit["priority"] or 0) > victim
            if culprit["pid"] != self._result["pid"]:
                other = _process_of(culprit)
                advice.append(f"Run {other} at a lower priority, on other CPUs or on another machine.")
            elif outranks:
                advice.append(
                    f"Lower the priority of thread {culprit['tid']} to below the GC thread's {victim}, "
                    "or make it wait instead of keeping its CPU."
                )
            else:
                advice.append(
                    "The process has more busy threads than CPUs. Use fewer threads or fewer heaps."
                )
        return [
            *advice,
            _FREE_THE_HEAPS if self._is_parallel else "Give the process more CPUs, or a higher priority.",
        ]

    def _matters(self, length_ns: float) -> bool:
        return length_ns / 1e6 > _MENTIONED_SHARE * (self._result["pauseMs"] or 0)

    def _subject(self, charge: Charge) -> str:
        assert charge.lane
        tid = self._trace.threads[charge.lane.thread].tid
        priority = lane_priority(self._trace, charge.lane.segments)
        details = f"thread {tid}" + ("" if priority is None else f", priority {priority}")
        return f"Heap {charge.lane.heap} ({details})" if self._is_parallel else f"The GC ({details})"

    def _when(self, charge: Charge) -> str:
        return f" {stage_moment(charge.stage, charge.planned != Activity.WORKING)}" if charge.stage else ""

    def _other(self, culprit: Culprit) -> str:
        owner = "the same process" if culprit["pid"] == self._result["pid"] else _process_of(culprit)
        return f"thread {culprit['tid']}{priority_text(culprit['priority'])} of {owner}"

    def _others_waited(self) -> str:
        heaps = self._result["heaps"]
        waited = sum(
            self._matters(heap["waitingMs"] * 1e6)
            for heap in heaps
            if heap["heap"] != self._result["slowestHeap"]
        )
        return f" {counted(waited, 'other heap')} waited." if waited else ""

    def _survivors(self) -> str:
        promoted, generation = self._result["promotedBytes"], self._result["generation"]
        if promoted is None or generation is None:
            return ""
        kind = f"{'compacting ' * bool(self._result['compacted'])}gen {generation} GC"
        return f" {format_value(promoted, 'bytes')} survived this {kind}."


def _kind_and_sizes(result: PauseFigures) -> str:
    before, after = result["heapBeforeBytes"], result["heapAfterBytes"]
    kind = f"It was a {result['type']} GC"
    if before is None or after is None:
        return f"{kind}."
    return f"{kind}, which took the heap from {format_bytes(before)} to {format_bytes(after)}."


def _process_of(row: PauseFigures | Culprit) -> str:
    return printable(process_label(Process(row["pid"], row["process"])))


def _length(charge: Charge) -> str:
    return format_ms(charge.length_ns / 1e6)
