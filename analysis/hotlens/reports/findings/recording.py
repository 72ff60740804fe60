"""What is wrong with the recording itself, and what it cannot tell."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hotlens.model.code import NO_MODULE
from hotlens.model.notes import Note, counted
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter, Scope
from hotlens.query.profile import Profile
from hotlens.recipes.remedies import record_gcs, record_latency, record_metric
from hotlens.reports.findings.blame import is_of_dotnet, is_unnamed
from hotlens.reports.findings.case import Case, Draft
from hotlens.reports.findings.hot_code import is_of_running_code, running_samples
from hotlens.reports.findings.results import FindingKind
from hotlens.reports.health import trust
from hotlens.wording.phrases import weight_text
from hotlens.wording.units import format_share

# These limit what a trace tells, and spoil nothing that it does tell.
_GAPS = ("no-samples", "unsampled-kernel-time", "unmerged", "missing-switches")
_MOSTLY_UNNAMED = 0.5
_FEWEST_SAMPLES = 100
_SLIGHT = 0.01  # of the samples
_LITTLE_NS = 200_000_000


def recording_faults(trace: Trace, notes: Sequence[Note], chosen: Filter, has_pauses: bool) -> list[Draft]:
    harmless = _GAPS if has_pauses else (*_GAPS, "costly-events")
    faults = [note for note in notes if note.code not in harmless and _spoils(trace, note)]
    if not faults:
        return []
    summary = " ".join(note.message for note in faults[:3])
    title = trust.verdict(trace, faults)["summary"].removesuffix(".")
    return [Draft("recording", title, summary, faults[0].remedy, None, chosen, "notes", "health")]


def _spoils(trace: Trace, note: Note) -> bool:
    return trust.matters(trace, note) and not _is_slight_loss(trace, note)


def _is_slight_loss(trace: Trace, note: Note) -> bool:
    samples = len(trace.every_sample.weight) if trace.metrics else 0
    return note.code == "lost-events" and note.count is not None and note.count < _SLIGHT * samples


def too_little(scope: Scope) -> str:
    """That nothing stands out among a few samples is no clean bill of health."""
    metric, whole = scope.metric, Profile(scope).whole
    if metric is None or not is_of_running_code(scope.trace):
        return ""
    if metric.unit == "ms" and whole.weight < _LITTLE_NS:
        return f"It holds only {weight_text(metric, whole.weight)} of {metric.kind.subject}."
    samples = whole.weight if metric.unit == "samples" else whole.samples
    is_few = samples < _FEWEST_SAMPLES and not scope.trace.has_note("no-counts")
    return f"It holds only {counted(samples, 'sample')}." if is_few else ""


def unnamed_code(case: Case) -> list[Draft]:
    """Of a native program. The unnamed code of a managed one is its runtime's."""
    whole, trace = running_samples(case), case.trace
    if whole is None or whole.number < _FEWEST_SAMPLES:
        return []
    blamed = case.blame.functions_of(whole)
    named = (trace.functions[each] for each in np.unique(blamed[blamed >= 0]).tolist())
    if any(function.script or function.clr_methods for function in named):
        return []
    lost = whole.where(blamed < 0)
    leaves = trace.calls.function[trace.calls.node_of_stack[lost.metric.stack[lost.rows]]]
    of_module: Counter[str] = Counter()
    for function, part in lost.grouped(leaves, whole.weight / 100):
        if is_unnamed(trace.functions[function]) and trace.functions[function].module != NO_MODULE:
            of_module[trace.modules[trace.functions[function].module].name] += part.weight
    if of_module.total() < _MOSTLY_UNNAMED * whole.weight or any(map(is_of_dotnet, of_module)):
        return []
    share = format_share(of_module.total(), whole.weight)
    return [
        Draft(
            "recording",
            f"{share} of the samples are in code without names",
            f"In {share} of the samples, no function on the stack has a name. Most are in "
            f"{', '.join(name for name, _ in of_module.most_common(3))}.",
            "Give hotlens the symbol files of these modules. `hotlens symbols` says which it needs.",
            None,
            case.selecting(),
            "notes",
            "symbols",
        )
    ]


def coverage(trace: Trace, notes: Sequence[Note]) -> tuple[list[FindingKind], list[str]]:
    """The kinds that the trace can show, and how to record those that it cannot."""
    metrics, remedies = {metric.id for metric in trace.metrics}, {note.code: note.remedy for note in notes}
    has_samples = is_of_running_code(trace)
    is_dotnet = trace.format == "nettrace" or bool(trace.functions.is_managed.any())
    is_script = bool(trace.functions.is_script.any())
    has_sizes = trace.gc is not None and trace.gc.sizes is not None
    is_visible: dict[FindingKind, bool] = {
        "hot-code": has_samples,
        "slow-await": "latency" in metrics,
        "thread-pool-starvation": trace.pool is not None,
        "event-loop-block": trace.loop_stretches is not None,
        "lock-contention": "contention" in metrics,
        "gc-pause": trace.gc is not None,
        "allocation": "alloc" in metrics,
        "growing-heap": has_sizes,
        "exceptions": "exceptions" in metrics,
        "file-io": trace.io is not None,
        "startup": trace.startup is not None or (is_script and has_samples),
        "recording": True,
    }
    unknown = []
    if "no-samples" in remedies:
        unknown.append(f"Where the CPU time goes is unknown. {remedies['no-samples']}")
    if (is_dotnet or is_script) and "latency" not in metrics:
        unknown.append(f"What requests and awaits wait for is unknown. {record_latency(trace)}")
    if is_dotnet and trace.gc is None and "alloc" not in metrics:
        unknown.append(f"The trace has no GCs: none ran, or none was recorded. {record_gcs(trace)}")
    if is_dotnet and metrics.isdisjoint(("alloc", "contention", "exceptions")):
        remedy = record_metric(trace, "alloc") or ""
        unknown.append(f"The trace has no allocations, lock waits or exceptions. {remedy}".strip())
    gaps = [note for note in notes if note.code in _GAPS[1:] or _is_slight_loss(trace, note)]
    unknown += [f"{note.message} {note.remedy}" for note in gaps if trust.matters(trace, note)]
    return [kind for kind, visible in is_visible.items() if visible], unknown
