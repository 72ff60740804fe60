"""How far a trace can be trusted, and which questions it answers."""

from collections.abc import Iterable, Sequence

from hotlens.model.metrics import METRICS
from hotlens.model.notes import RUNTIME_SAMPLER_ERROR, Note
from hotlens.model.trace import Sampler, Trace
from hotlens.recipes.remedies import record_metric
from hotlens.reports.health.results import Health, HealthTopic

_DATA_LOST = frozenset({"truncated", "damaged", "lost-events", "skipped-cost"})
_USUAL_IN_FEW = frozenset({"broken-stacks", "stack-cap", "no-rundown"})
"""Nearly every real trace has these for some samples, which is no reason to interrupt anyone."""
_FEW = 0.05
_MUCH_KERNEL_TIME = 0.15

_HEADLINES = {
    "truncated": "the file is cut short",
    "damaged": "the file is damaged",
    "skipped-cost": "some of its samples could not be read",
    "lost-events": "events were lost",
    "wrapped-buffer": "its start was overwritten",
    "no-samples": "it has no CPU samples",
    "no-rundown": "method names are missing",
    "broken-stacks": "many stacks are broken",
    "stack-cap": "deep stacks are cut",
    "unmerged": "it was not merged",
    "unnamed-files": "file names are missing",
    "costly-events": "the recording lengthened GC pauses",
    "unsampled-kernel-time": "much of its CPU time is in system calls, which could not be sampled",
    "frame-pointers-only": "stacks may skip callers",
    "failed-command": "the recorded program failed",
    "missing-traces": "some of its processes are missing",
    "bad-source-map": "a source map is unusable",
}

_DOTNET_FORMATS = ("etl", "nettrace", "recording")


def verdict(trace: Trace, notes: Iterable[Note]) -> Health:
    serious = [note for note in notes if matters(trace, note)]
    if not serious:
        # Nearly every trace of its kind has this, so it is told but interrupts nobody.
        if trace.metrics and trace.metrics[0].sampler == Sampler.RUNTIME:
            remedy = next((note.remedy for note in trace.notes if note.code == "estimated-cpu"), None)
            summary = f"This trace is whole, but its CPU figures are rough. {RUNTIME_SAMPLER_ERROR}"
            return {"status": "limited", "matters": False, "summary": summary, "remedy": remedy}
        summary = "Nothing serious is wrong with this trace."
        return {"status": "ok", "matters": False, "summary": summary, "remedy": None}
    is_unreliable = any(note.code in _DATA_LOST or note.severity == "error" for note in serious)
    headlines = dict.fromkeys(_HEADLINES.get(note.code, note.code.replace("-", " ")) for note in serious)
    opening = "Figures from this trace may be too low" if is_unreliable else "This trace has limits"
    return {
        "status": "unreliable" if is_unreliable else "limited",
        "matters": True,
        "summary": f"{opening}: {'; '.join(headlines)}.",
        "remedy": serious[0].remedy,
    }


def answers(trace: Trace, notes: Sequence[Note]) -> list[HealthTopic]:
    if trace.format == "heapprofile":
        return [_answer("Allocations", bool(trace.metrics), "none in the trace")]
    remedies = {note.code: note.remedy for note in notes}
    has_samples = bool(trace.metrics) and "no-samples" not in remedies
    found = [
        _answer("CPU", has_samples, f"not recorded. {remedies.get('no-samples', '')}"),
        _answer("GC pauses", trace.gc is not None, f"not recorded. {remedies.get('no-gc-events', '')}"),
    ]
    if trace.format not in _DOTNET_FORMATS:
        return found[:1] if trace.gc is None else found
    metrics = {metric.id for metric in trace.metrics}
    for metric, kind in METRICS.items():
        if kind.topic:
            why = "not recorded" if kind.counts_idle_threads else "none in the trace, or not recorded"
            found.append(_answer(kind.topic, metric in metrics, f"{why}. {record_metric(trace, metric)}"))
    return found


def _answer(topic: str, available: bool, otherwise: str) -> HealthTopic:
    label = f"{topic}: {'recorded' if available else otherwise}".strip()
    return {"topic": topic, "available": available, "label": label}


def matters(trace: Trace, note: Note) -> bool:
    if note.code == "unsampled-kernel-time":
        return (note.count or 0) >= _MUCH_KERNEL_TIME * len(trace.metrics[0].weight)
    if note.severity == "info":
        return False
    if note.code in _USUAL_IN_FEW and note.count is not None and trace.metrics:
        return note.count >= _FEW * len(trace.every_sample.weight)
    return True
