"""From a file to a Trace, in this process. Loads numba, so only the worker and tests call it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from hotlens import limits
from hotlens.errors import TraceError
from hotlens.ingest.addresses import with_addresses
from hotlens.ingest.recording import Recording
from hotlens.model.notes import Note
from hotlens.model.stacks import CallTree
from hotlens.model.trace import Trace
from hotlens.model.validation import validate
from hotlens.progress import Progress, ignore_progress
from hotlens.store.containers import find_recording
from hotlens.store.merging.traces import merge_traces
from hotlens.store.recordings import folder_of, read_listing, traces_in, with_listing

_READING_SHARE = 0.8


def parse_trace(
    path: Path,
    progress: Progress = ignore_progress,
    addresses: bool = False,
    finished: Callable[..., None] = lambda *tables: None,
) -> Trace:
    folder = folder_of(path)
    trace = _read_folder(folder, progress) if folder else _read(path, progress, finished)
    trace = with_listing(trace, path)
    if addresses:
        trace = with_addresses(trace)
    validate(trace)
    _check_depth(trace.raw_calls)
    return trace


def _read(path: Path, progress: Progress, finished: Callable[..., None] = lambda *tables: None) -> Trace:
    found, parts = find_recording(path, lambda done: progress("Reading", done * _READING_SHARE))
    return found.read(Recording(parts, lambda stage: progress(stage, _READING_SHARE), finished))


def _read_folder(folder: Path, progress: Progress) -> Trace:
    """One process's damaged file does not cost the others."""
    files, listed = traces_in(folder), read_listing(folder).traces
    traces, refusals = [], []
    for number, file in enumerate(files):

        def report(stage: str, done: float, number: int = number) -> None:
            progress(stage, (number * _READING_SHARE + done) / len(files))

        try:
            trace = _read(file, report)
        except TraceError as error:
            refusals.append(f"{file.name} cannot be read: {error}")
            continue
        told_ms = listed[file.name].started_ms if file.name in listed else 0
        traces.append(replace(trace, began_ns=int(told_ms * 1e6)) if 0 < told_ms < 2**43 else trace)
    if not traces:
        raise TraceError(refusals[0])
    whole = merge_traces(traces) if len(traces) > 1 else traces[0]
    notes = [Note("missing-traces", f"{refusal}.", "Copy the whole folder again.") for refusal in refusals]
    return replace(whole, notes=(*notes, *whole.notes))


def _check_depth(tree: CallTree) -> None:
    rows, half = np.arange(len(tree.end), dtype=np.int32), limits.DEEPEST_STACK // 2
    # The outer half of too deep a stack are large subtrees, of which a real trace has few.
    if np.count_nonzero(tree.end - rows > half) > half:
        limits.check_depth(int((rows - np.cumsum(np.bincount(tree.end))[:-1]).max()))
