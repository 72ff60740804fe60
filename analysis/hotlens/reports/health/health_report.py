"""What a trace holds, and its health."""

from collections.abc import Sequence

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.notes import Note
from hotlens.model.trace import Trace
from hotlens.reports.fields import note_fields
from hotlens.reports.health import trust
from hotlens.reports.health.results import HealthReport, TraceInfo
from hotlens.wording import phrases
from hotlens.wording.units import value_of

_MOST_PROCESSES = 1000


def activity_of_processes(trace: Trace) -> tuple[Longs, Longs]:
    """Each one's samples, and its GCs."""
    samples = np.zeros(len(trace.processes), np.int64)
    if not phrases.lacks_cpu_samples(trace):
        metric = trace.every_sample
        np.add.at(samples, trace.process_of_thread, metric.samples_by(metric.thread, len(trace.threads)))
    collected = trace.gc.collections.process[trace.gc.collections.is_gc] if trace.gc else np.empty(0, int)
    return samples, np.bincount(collected, minlength=len(samples))


def info(trace: Trace, notes: Sequence[Note]) -> TraceInfo:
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
                "label": metric.kind.label,
                "unit": metric.unit,
                "estimated": metric.estimated,
                "samples": len(metric.weight) if metric.count is None else int(metric.count.sum()),
                "total": value_of(metric, int(metric.weight.sum())),
            }
            for metric in trace.metrics
        ],
        "health": trust.verdict(trace, notes),
        "notes": [note_fields(note) for note in notes],
    }


def health_report(trace: Trace, notes: Sequence[Note]) -> HealthReport:
    return {
        **trust.verdict(trace, notes),
        "notes": [note_fields(note) for note in notes],
        "answers": trust.answers(trace, notes),
    }
