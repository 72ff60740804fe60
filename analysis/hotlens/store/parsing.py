"""From a file to a Trace, in this process. Loads numba, so only the worker and tests call it."""

from pathlib import Path

from hotlens.ingest.addresses import with_addresses
from hotlens.ingest.recording import Recording
from hotlens.model.trace import Trace
from hotlens.model.validation import validate
from hotlens.progress import Progress, ignore_progress
from hotlens.store.containers import find_recording

_READING_SHARE = 0.8


def parse_trace(path: Path, progress: Progress = ignore_progress, addresses: bool = False) -> Trace:
    found, parts = find_recording(path, lambda done: progress("Reading", done * _READING_SHARE))
    trace = found.read(Recording(parts, lambda stage: progress(stage, _READING_SHARE)))
    if addresses:
        trace = with_addresses(trace)
    validate(trace)
    return trace
