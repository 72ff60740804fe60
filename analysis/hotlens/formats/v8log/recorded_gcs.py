"""The GCs that record/node/collections.cjs logged, as two lists: one with times and one with heap sizes.

Node tells a GC's time only when its event loop comes round. So the GCs after its last turn, which in a
synchronous script is all of them, are known from samples, and get their sizes where only one fits.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.formats.v8log.allocations import times_of_noting
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.recorder_notes import LATEST_US, clock_of, lists_of
from hotlens.ingest.builder import TraceBuilder
from hotlens.runtimes.v8.gc_types import MAJOR, MINOR
from hotlens.runtimes.v8.measured_gcs import Pause, measured_gc_log
from hotlens.runtimes.v8.samples import Samples, sampled_gc_note

# Node also reports the start of marking and the calls of weak callbacks, which are no collections.
_TYPE_OF_KIND = {1: MINOR, 2: MINOR, 4: MAJOR}
_TYPE_OF_NAME = {
    "Scavenge": MINOR,
    "MinorMarkSweep": MINOR,
    "MinorMarkCompact": MINOR,
    "MarkSweepCompact": MAJOR,
}
_REASON_OF_FLAG = {4: "forced", 16: "last-resort", 32: "external-memory"}
_SLACK_NS = 200_000
_SURELY_SAMPLED_NS = 2_500_000
_MOST_SKIPPED = 3
_MOST_IN_A_ROW = 4
_UNMISTAKABLE_NS, _MOST_UNMISTAKABLE = 10_000_000, 1000
_MOST_BYTES = 2**50


class _Sized(NamedTuple):
    type: str
    length_ns: int
    before: int
    after: int


def add_recorded_gcs(
    builder: TraceBuilder, threads: Sequence[Isolate], samples: Samples, beats_ns: dict[int, Longs]
) -> None:
    """In place of those that the samples show, as far as they reach."""
    log = builder.gc
    if not (
        log
        and log.suspensions
        and log.interrupted is not None
        and any(lists_of(each.recorder_notes, "gcs", "sized") for each in threads)
    ):
        return
    columns = (
        log.pauses.start_ns,
        log.pauses.end_ns,
        log.collections.process,
        log.suspensions.thread,
        log.interrupted,
    )
    sampled, pauses = (
        [Pause(*row)._replace(is_sampled=True) for row in np.stack(columns, 1).tolist()],
        list[Pause](),
    )
    for thread, isolate in enumerate(threads):
        own = [pause for pause in sampled if pause.thread == thread]
        timed, untimed = _with_sizes(list(_timed(isolate, thread, own)), list(_sized(isolate)))
        last_turn_ns = max([*beats_ns.get(thread, [0])[-1:], *(pause.end_ns for pause in timed[-1:])])
        later = [pause for pause in own if pause.start_ns > last_turn_ns]
        outside_ns = samples.times.time_ns[(samples.thread == thread) & ~samples.is_gc]
        inside_ns = samples.times.time_ns[(samples.thread == thread) & samples.is_gc]
        pauses += _of_program(timed, isolate) + _fitted(later, untimed, inside_ns, outside_ns)
    builder.gc = measured_gc_log(pauses)
    builder.notes[:] = [note for note in builder.notes if note.code != "sampled-gc"]
    if count := sum(pause.is_sampled for pause in pauses):
        builder.notes.append(sampled_gc_note(count))


def _timed(isolate: Isolate, thread: int, sampled: list[Pause]) -> Iterator[Pause]:
    if (clock := clock_of(isolate.recorder_notes)) is None:
        return
    starts_ns = np.array([*(pause.start_ns for pause in sampled), 2**62])
    for entry in lists_of(isolate.recorder_notes, "gcs", "timed"):
        with suppress(ValueError, TypeError, LookupError, OverflowError):
            time_us, length_us, kind, flags = map(int, entry)
            time_us += isolate.shift_us - clock.origin_us
            if 0 <= time_us <= time_us + length_us < LATEST_US:
                start_ns, end_ns = 1000 * time_us, 1000 * (time_us + length_us)
                seen = int(np.searchsorted(starts_ns, start_ns))
                interrupted = sampled[seen].interrupted if starts_ns[seen] < end_ns else UNKNOWN
                reason = next((name for flag, name in _REASON_OF_FLAG.items() if flags & flag), None)
                yield Pause(start_ns, end_ns, 0, thread, interrupted, _TYPE_OF_KIND[kind], reason)


def _of_program(timed: list[Pause], isolate: Isolate) -> list[Pause]:
    for from_us, until_us in times_of_noting(isolate):
        timed = [
            pause
            for pause in timed
            if not from_us <= (pause.start_ns + pause.end_ns) / 2000 - isolate.shift_us <= until_us
        ]
    return timed


def _sized(isolate: Isolate) -> Iterator[_Sized]:
    for entry in lists_of(isolate.recorder_notes, "gcs", "sized"):
        with suppress(ValueError, TypeError, LookupError, OverflowError):
            length_us, before, after = map(int, entry[1:])
            if all(0 <= figure < _MOST_BYTES for figure in (length_us, before, after)):
                yield _Sized(_TYPE_OF_NAME[entry[0]], 1000 * length_us, before, after)


def _with_sizes(timed: list[Pause], sized: list[_Sized]) -> tuple[list[Pause], list[_Sized]]:
    """And the sizes that are left. The lists are in step, but for a GC in the moment that one is renewed."""
    found, first = [], 0
    for pause in timed:
        for row, each in enumerate(sized[first : first + _MOST_SKIPPED], first):
            if each.type == pause.type and each.length_ns <= pause.end_ns - pause.start_ns + _SLACK_NS:
                pause, first = pause._replace(bytes_before=each.before, bytes_after=each.after), row + 1
                break
        found.append(pause)
    return found, sized[first:]


def _fitted(sampled: list[Pause], sized: list[_Sized], inside_ns: Longs, outside_ns: Longs) -> list[Pause]:
    """A GC is no shorter than its samples lie apart, and fits between the samples around them. It is taken
    for a pause if a search from the first and one from the last both find that one."""
    start_ns = np.array([pause.start_ns for pause in sampled], np.int64)
    around_ns = np.concatenate([[0], outside_ns, [2**62]])
    following = np.maximum(np.searchsorted(around_ns, start_ns, "right"), 1)
    # Two pauses may lie between the same two samples of other work.
    until_ns = np.minimum(around_ns[following], np.append(start_ns[1:], 2**62))
    last_ns = inside_ns[np.searchsorted(inside_ns, until_ns) - 1]
    least_ns = last_ns - start_ns
    most_ns = until_ns - np.maximum(around_ns[following - 1], np.append(0, last_ns[:-1]))
    long = [each for each in sized if each.length_ns >= _SURELY_SAMPLED_NS]

    def search(step: int) -> list[int | None]:
        """Each GC's pause. Several in a row may be one pause, with no sample between them."""
        rows, left, found = np.arange(len(sampled))[::step], long[::step], list[int | None]()
        while len(found) < len(long):
            near = rows[:10_000]
            sums_ns = np.cumsum([each.length_ns for each in left[len(found) : len(found) + _MOST_IN_A_ROW]])
            slack_ns = _SLACK_NS + _SURELY_SAMPLED_NS * np.arange(len(sums_ns))
            fits = (least_ns[near, None] <= sums_ns + slack_ns) & (sums_ns <= most_ns[near, None])
            if not fits.any():
                found.append(None)
                continue
            place, more = np.argwhere(fits)[0].tolist()
            found += [int(rows[place])] * (more + 1)
            rows = rows[place + 1 :]
        return found[::step]

    members_of = _agreed(search(1), search(-1))
    _add_unmistakable(members_of, np.array([each.length_ns for each in long], np.int64), least_ns, most_ns)
    told: dict[int, list[Pause]] = {}
    for row, members in members_of.items():
        # It began before its first sample, if it would else reach into what follows.
        time_ns = min(sampled[row].start_ns, int(until_ns[row]) - sum(long[n].length_ns for n in members))
        for each in (long[n] for n in members):
            pause = sampled[row]._replace(start_ns=time_ns, end_ns=time_ns + each.length_ns, type=each.type)
            pause = pause._replace(bytes_before=each.before, bytes_after=each.after)
            told.setdefault(row, []).append(pause)
            time_ns = pause.end_ns
    pauses = [each for row, pause in enumerate(sampled) for each in told.get(row, [pause])]
    following_ns = [*(each.start_ns for each in pauses[1:]), 2**62]
    return [
        each._replace(end_ns=max(each.start_ns, min(each.end_ns, next_ns)))
        for each, next_ns in zip(pauses, following_ns, strict=False)
    ]


def _agreed(forward: list[int | None], backward: list[int | None]) -> dict[int, list[int]]:
    """The GCs of each pause, where both searches give it the same ones."""
    sides: list[dict[int, list[int]]] = [{}, {}]
    for side, rows in zip(sides, (forward, backward), strict=True):
        for number, row in enumerate(rows):
            if row is not None:
                side.setdefault(row, []).append(number)
    return {row: members for row, members in sides[0].items() if sides[1].get(row) == members}


def _add_unmistakable(
    members_of: dict[int, list[int]], length_ns: Longs, least_ns: Longs, most_ns: Longs
) -> None:
    """One GC that fits nowhere leads a search astray. A long one that fills one pause, which no other fits,
    needs no search."""
    for number in np.flatnonzero(length_ns >= _UNMISTAKABLE_NS)[:_MOST_UNMISTAKABLE].tolist():
        own_ns = length_ns[number]
        rows = np.flatnonzero(
            (least_ns <= own_ns + _SLACK_NS) & (own_ns <= most_ns) & (own_ns < 2 * least_ns)
        )
        if len(rows) != 1 or (row := int(rows[0])) in members_of:
            continue
        rivals = (least_ns[row] <= length_ns + _SLACK_NS) & (length_ns <= most_ns[row])
        is_in_order = all(
            members[-1] < number if other < row else members[0] > number
            for other, members in members_of.items()
        )
        if rivals.sum() == 1 and is_in_order:
            members_of[row] = [number]
