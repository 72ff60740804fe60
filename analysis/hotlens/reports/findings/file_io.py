"""Files whose operations take much of a process's time."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.io import UNNAMED_FILE, Operation
from hotlens.model.notes import counted
from hotlens.query.profile import sum_by
from hotlens.reports.findings.case import Case, Draft, location_of
from hotlens.reports.findings.words import place_text, sentence, time_text
from hotlens.reports.io.sums import ON_FILE
from hotlens.wording.units import format_bytes

_LEAST_SHARE = 0.1  # of the time, for one file
_LEAST_NS = 100_000_000  # of all files together
_MOST_FILES = 2
_SMALL_BYTES, _MANY = 4096, 100
# A read from one of these waits for another program, which is often just idling.
_NO_FILES = ("\\device\\namedpipe", "\\device\\afd", "\\device\\condrv", "\\device\\mailslot")


def file_io(case: Case) -> list[Draft]:
    log, scope = case.trace.io, case.scope
    if log is None:
        return []
    is_file = np.array([not path.casefold().startswith(_NO_FILES) for path in log.paths])
    is_chosen = scope.threads[log.thread] & (log.time_ns >= scope.from_ns) & (log.time_ns < scope.to_ns)
    rows = np.flatnonzero(is_chosen & np.isin(log.operation, ON_FILE) & ~log.is_paging & is_file[log.file])
    of_file = sum_by(log.file[rows], np.maximum(log.duration_ns[rows], 0), len(log.paths))
    of_file[UNNAMED_FILE] = 0
    all_ns, least_ns = int(of_file.sum()), _LEAST_SHARE * case.length_ns
    if all_ns < max(_LEAST_NS, least_ns):
        return []
    slowest = [file for file in np.argsort(-of_file)[:_MOST_FILES].tolist() if of_file[file] >= least_ns]
    groups = [[file] for file in slowest] or [np.flatnonzero(of_file).tolist()]
    return [_draft(case, rows[np.isin(log.file[rows], files)], files) for files in groups]


def _draft(case: Case, rows: Longs, files: list[int]) -> Draft:
    log = case.trace.io
    assert log
    spent_ns, operation = int(np.maximum(log.duration_ns[rows], 0).sum()), log.operation[rows]
    nouns = {Operation.READ: "read", Operation.WRITE: "write", Operation.OPEN: "open"}
    counts = {noun: int((operation == each).sum()) for each, noun in nouns.items()}
    done = [counted(count, noun) for noun, count in counts.items() if count]
    if flushes := int((operation == Operation.FLUSH).sum()):
        done.append(f"{flushes:,} flush{'es' * (flushes > 1)}")
    transfers, moved = (
        counts["read"] + counts["write"],
        int(log.size[rows[operation <= Operation.WRITE]].sum()),
    )
    name = log.paths[files[0]].rpartition("\\")[2] if len(files) == 1 else f"{len(files):,} files"
    summary = (
        f"Operations on {name} took {time_text(spent_ns)} in a span of {time_text(case.length_ns)}: "
        f"{', '.join(done)}, {format_bytes(moved)}."
    )
    draft = Draft(
        "file-io",
        f"{time_text(spent_ns)} of I/O on {name}",
        summary,
        _advice(transfers, moved, counts["open"], flushes),
        spent_ns,
        case.selecting(metric="io" if case.samples("io") else None),
        "io",
        "io",
        arguments=["--sort", "time"] + (["--file", str(files[0])] if len(files) == 1 else []),
    )
    if log.has_stacks and (whole := case.samples("io")) and whole.metric.tags:
        own = whole.where(np.isin(whole.metric.tags.of_sample[whole.rows], files))
        for suspect in case.blame.by_line(own, own.weight / 2)[:1]:
            draft.function, draft.location = suspect.function, location_of(suspect)
            draft.summary += f" {sentence(place_text(case, suspect))} moved most of the bytes."
    return draft


def _advice(transfers: int, moved: int, opens: int, flushes: int) -> str:
    if flushes >= _MANY:
        return "Flush less often: once for a batch of writes."
    if opens >= _MANY and opens >= transfers / 4:
        return "Keep files open, or keep what they hold, instead of opening them for each use."
    if transfers >= _MANY and moved < _SMALL_BYTES * transfers:
        return (
            "Most transfers are small. Put a buffer of 64 KB or more in between, or move the data in batches."
        )
    return "Move less data, keep what is read again, or do this I/O asynchronously beside other work."
