"""Writes an export, and never over the recording."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hotlens.errors import HotlensError, TraceError, UsageError
from hotlens.formats.folded import writer as folded
from hotlens.formats.pprof import writer as pprof
from hotlens.formats.speedscope import writer as speedscope
from hotlens.query.profile import Profile
from hotlens.query.selection import Selection
from hotlens.reports.export.destination import write_export
from hotlens.reports.export.results import Exported, ExportFormat
from hotlens.reports.fields import totals
from hotlens.store.containers import files_of_recording
from hotlens.store.recordings import listing_files
from hotlens.wording import phrases
from hotlens.wording.text import printable

WRITERS = {"speedscope": speedscope.write, "folded": folded.write, "pprof": pprof.write}

_SUFFIXES: dict[ExportFormat, tuple[str, ...]] = {
    "speedscope": (".json",),
    "folded": (".folded", ".collapsed", ".txt"),
    "pprof": (".pprof", ".prof", ".pb", ".pb.gz"),
}


def export(
    profile: Profile, trace_path: Path, path: Path, format_name: ExportFormat | None, force: bool = False
) -> Exported:
    """`force` replaces a file that is no earlier export."""
    by_suffix = (each for each, suffixes in _SUFFIXES.items() if path.name.lower().endswith(suffixes))
    name = format_name or next(by_suffix, None)
    if name is None:
        raise UsageError(f"Give the format: {', '.join(WRITERS)}")
    refuse_to_replace(path, files_of_trace(trace_path))
    metric = profile.scope.metric
    if metric is None:
        raise TraceError(f"The trace has {phrases.NO_SAMPLES}, so there is nothing to export")
    if not profile.whole.samples:
        raise UsageError(
            f"There are no samples in {phrases.scope_label(profile.scope)}, so there is nothing to export"
        )
    selection = Selection(profile.scope, metric, printable)
    try:
        write_export(path, lambda file: WRITERS[name](selection, file), force)
    except (OSError, ValueError) as error:
        raise HotlensError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}") from None
    label = f"Wrote {phrases.samples_text(metric, profile.whole.samples)} to {printable(str(path))}."
    if name == "folded" and not folded.counts_samples(selection):
        unit = "nanoseconds" if metric.unit == "ms" else printable(metric.unit)
        label += f" The samples differ in weight, so its numbers are {unit}."
    return {**totals(profile), "format": name, "path": str(path), "label": label}


def files_of_trace(trace_path: Path) -> list[Path]:
    files = [trace_path]
    with suppress(OSError, TraceError):
        files += [*files_of_recording(trace_path), *listing_files(trace_path)]
    return files


def refuse_to_replace(path: Path, traces: Iterable[Path]) -> None:
    """By identity, so that a link or another spelling does not get past."""
    for trace in traces:
        with suppress(OSError, ValueError):
            if path.samefile(trace):
                raise UsageError(f"{path} is the trace itself. Write to another file")
