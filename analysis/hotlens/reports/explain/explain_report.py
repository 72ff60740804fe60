"""Puts the figures and the words about one pause together."""

import numpy as np

from hotlens.errors import UsageError
from hotlens.query.filter import Scope
from hotlens.recipes.remedies import record_gcs
from hotlens.reports.explain import heap_times
from hotlens.reports.explain.causes import Cause
from hotlens.reports.explain.culprits import Locate, PauseThreads
from hotlens.reports.explain.explanation import explain, find_collection
from hotlens.reports.explain.results import PauseFigures, PauseVerdict
from hotlens.reports.explain.verdict import Verdict
from hotlens.reports.gc.gc_report import collection_rows


def explain_pause(scope: Scope, number: int | None, locate: Locate) -> PauseVerdict:
    trace, log = scope.trace, scope.trace.gc
    if log is None:
        remedy = next((note.remedy for note in trace.notes if note.code == "no-gc-events"), record_gcs(trace))
        raise UsageError(f"The trace has no GC events. {remedy}")
    found = explain(trace, log, find_collection(scope, log, number))
    threads, worst = PauseThreads(trace, found, locate), found.account.worst(found.cause)
    heaps = heap_times.heaps(trace, found.pauses)
    is_followed = bool(heaps) and not any(phases.missing_joins for phases in found.pauses)
    all_times = heap_times.times(
        trace, (p for each in found.pauses for lane in each.lanes for p in lane.segments)
    )
    result: PauseFigures = {
        **collection_rows(trace, log, np.array([found.row]))[0],
        "process": trace.processes[log.collections.process[found.row]].name,
        "cause": found.cause.value,
        "estimatedFromSamples": found.rests_on_samples,
        "stolenMs": all_times["stolenMs"] if is_followed else None,
        "blockedMs": all_times["blockedMs"] if is_followed else None,
        "slowestHeap": worst.lane.heap if worst and worst.lane and heaps else None,
        "stage": worst.stage if worst else None,
        "heaps": heaps,
        "stages": heap_times.stages(trace, found.pauses),
        "culprits": threads.culprits(),
        "thefts": threads.thefts(),
        "blocks": threads.blocks(),
    }
    if found.cause == Cause.WORK and len(heaps) > 1:
        result["slowestHeap"] = max(heaps, key=lambda row: row["workingMs"] + row["singleThreadedMs"])["heap"]
    verdict = Verdict(trace, found, result)
    return {
        **result,
        "summary": verdict.summary(),
        "advice": verdict.advice(),
        "unknowns": verdict.unknowns(),
    }
