"""From a file to a Trace, in this process. Loads numba, so only the worker and tests call it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from hotlens import limits
from hotlens.ingest.addresses import with_addresses
from hotlens.ingest.recording import Recording
from hotlens.model.stacks import CallTree
from hotlens.model.trace import Trace
from hotlens.model.validation import validate
from hotlens.progress import Progress, ignore_progress
from hotlens.store.containers import find_recording

_READING_SHARE = 0.8


def parse_trace(
    path: Path,
    progress: Progress = ignore_progress,
    addresses: bool = False,
    finished: Callable[..., None] = lambda *columns: None,
) -> Trace:
    found, parts = find_recording(path, lambda done: progress("Reading", done * _READING_SHARE))
    trace = found.read(Recording(parts, lambda stage: progress(stage, _READING_SHARE), finished))
    if addresses:
        trace = with_addresses(trace)
    validate(trace)
    _check_depth(trace.raw_calls)
    return trace


def _check_depth(tree: CallTree) -> None:
    rows, half = np.arange(len(tree.end), dtype=np.int32), limits.DEEPEST_STACK // 2
    # The outer half of too deep a stack are large subtrees, of which a real trace has few.
    if np.count_nonzero(tree.end - rows > half) > half:
        limits.check_depth(int((rows - np.cumsum(np.bincount(tree.end))[:-1]).max()))
