"""The times of a pause by heap and by stage, and each heap's course for a chart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from hotlens.binary.columns import UNKNOWN
from hotlens.model.trace import Trace
from hotlens.query.schedule import priority_in
from hotlens.reports.explain.phases import Activity, Lane, Phases, Piece
from hotlens.reports.explain.results import HeapSpan, HeapTimes, PauseHeap, PauseStage
from hotlens.wording.units import known

_MOST_SPANS = 5000


def times(trace: Trace, pieces: Iterable[Piece]) -> HeapTimes:
    spent: Counter[Activity] = Counter()
    in_joins = waiting = 0
    for piece in pieces:
        spent[piece.activity] += piece.length_ns
        in_joins += piece.length_ns * piece.in_join
        waiting += piece.length_ns * (piece.activity == Activity.WAKING and piece.in_join)

    def off_cpu(activity: Activity) -> float | None:
        is_unseen = trace.schedule is None or (spent[Activity.UNKNOWN] and not spent[activity])
        return None if is_unseen else spent[activity] / 1e6

    return {
        "workingMs": spent[Activity.WORKING] / 1e6,
        "singleThreadedMs": spent[Activity.SINGLE_THREADED] / 1e6,
        "restartingMs": spent[Activity.RESTARTING] / 1e6,
        "waitingMs": (spent[Activity.WAITING] + waiting) / 1e6,
        "blockedMs": off_cpu(Activity.BLOCKED),
        "stolenMs": off_cpu(Activity.STOLEN),
        "unknownMs": (spent[Activity.UNKNOWN] + (0 if trace.schedule else spent[Activity.STOLEN])) / 1e6,
        "wakeUpMs": spent[Activity.WAKING] / 1e6,
        "joinWaitMs": in_joins / 1e6,
    }


def lane_priority(trace: Trace, pieces: Sequence[Piece]) -> int | None:
    """The one that it had for longest."""
    held: Counter[int] = Counter()
    for piece in pieces:
        if trace.schedule and piece.span != UNKNOWN and piece.activity != Activity.UNKNOWN:
            held[priority_in(trace.schedule, piece.span)] += piece.length_ns
    return known(held.most_common(1)[0][0]) if held else None


def heaps(trace: Trace, pauses: Sequence[Phases]) -> list[PauseHeap]:
    """A background GC's pauses have different threads: a heap's row names the one that took longest."""
    lanes: dict[int, list[Lane]] = defaultdict(list)
    for lane in (lane for phases in pauses for lane in phases.lanes):
        lanes[lane.heap].append(lane)
    rows: list[PauseHeap] = []
    for heap, own in sorted(lanes.items()):
        main = max(own, key=lambda lane: sum(piece.length_ns for piece in lane.pieces))
        pieces = [piece for lane in own for piece in lane.pieces]
        rows.append(
            {
                "heap": heap,
                "tid": trace.threads[main.thread].tid,
                "priority": lane_priority(trace, main.pieces),
                **times(trace, pieces),
                "spans": _spans(pieces, _MOST_SPANS // len(lanes)),
            }
        )
    return rows


def stages(trace: Trace, pauses: Sequence[Phases]) -> list[PauseStage]:
    """In order of first appearance."""
    pieces: dict[str | None, dict[int, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    lengths: dict[str | None, list[tuple[int, int]]] = defaultdict(list)
    for phases in pauses:
        in_order = [(piece, lane.heap) for lane in phases.lanes for piece in lane.pieces if piece.stage]
        for piece, heap in sorted(in_order, key=lambda each: each[0].start_ns):
            pieces[piece.stage][heap].append(piece)
        reached = phases.pause.stopped_ns
        for leader in phases.leaders:
            end = max(min(leader.restart_ns, phases.pause.end_ns), reached)
            lengths[leader.stage].append((end - reached, leader.heap))
            reached = end
    return [
        {
            "stage": stage,
            "durationMs": sum(length for length, _ in lengths[stage]) / 1e6 if lengths[stage] else None,
            "slowestHeap": max(lengths[stage])[1] if lengths[stage] else None,
            "heaps": [{"heap": heap, **times(trace, own)} for heap, own in sorted(by_heap.items())],
        }
        for stage, by_heap in pieces.items()
    ]


def _spans(pieces: Sequence[Piece], limit: int) -> list[HeapSpan]:
    """Beyond the limit the shortest are left out."""
    merged: list[Piece] = []
    for _, alike in groupby(pieces, lambda piece: (piece.activity, piece.stage)):
        first = len(merged)
        for piece in alike:
            if len(merged) > first and merged[-1].end_ns == piece.start_ns:
                merged[-1] = merged[-1]._replace(end_ns=piece.end_ns)
            else:
                merged.append(piece)
    kept = sorted(
        sorted(merged, key=lambda piece: -piece.length_ns)[:limit], key=lambda piece: piece.start_ns
    )
    return [
        {"startMs": p.start_ns / 1e6, "endMs": p.end_ns / 1e6, "state": p.activity.value, "stage": p.stage}
        for p in kept
    ]
