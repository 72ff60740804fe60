"""The times of a pause by heap and by stage, and each heap's course for a chart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from hotlens.binary.columns import UNKNOWN
from hotlens.model.trace import Trace
from hotlens.query.schedule import priority_in
from hotlens.reports.explain.phases import Activity, Lane, Phases, Segment
from hotlens.reports.explain.results import HeapSpan, HeapTimes, PauseHeap, PauseStage
from hotlens.reports.explain.stage_words import stage_label
from hotlens.wording.units import known

_MOST_SPANS = 5000


def times(trace: Trace, segments: Iterable[Segment]) -> HeapTimes:
    spent: Counter[Activity] = Counter()
    in_joins = waiting = 0
    for segment in segments:
        spent[segment.activity] += segment.length_ns
        in_joins += segment.length_ns * segment.in_join
        waiting += segment.length_ns * (segment.activity == Activity.WAKING and segment.in_join)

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


def lane_priority(trace: Trace, segments: Sequence[Segment]) -> int | None:
    """The one that it had for longest."""
    held: Counter[int] = Counter()
    for segment in segments:
        if trace.schedule and segment.span != UNKNOWN and segment.activity != Activity.UNKNOWN:
            held[priority_in(trace.schedule, segment.span)] += segment.length_ns
    return known(held.most_common(1)[0][0]) if held else None


def heaps(trace: Trace, pauses: Sequence[Phases]) -> list[PauseHeap]:
    """A background GC's pauses have different threads: a heap's row names the one that took longest."""
    lanes: dict[int, list[Lane]] = defaultdict(list)
    for lane in (lane for phases in pauses for lane in phases.lanes):
        lanes[lane.heap].append(lane)
    rows: list[PauseHeap] = []
    for heap, own in sorted(lanes.items()):
        main = max(own, key=lambda lane: sum(segment.length_ns for segment in lane.segments))
        segments = [segment for lane in own for segment in lane.segments]
        rows.append(
            {
                "heap": heap,
                "tid": trace.threads[main.thread].tid,
                "priority": lane_priority(trace, main.segments),
                **times(trace, segments),
                "spans": _spans(segments, _MOST_SPANS // len(lanes)),
            }
        )
    return rows


def stages(trace: Trace, pauses: Sequence[Phases]) -> list[PauseStage]:
    """In order of first appearance."""
    segments: dict[str | None, dict[int, list[Segment]]] = defaultdict(lambda: defaultdict(list))
    lengths: dict[str | None, list[tuple[int, int]]] = defaultdict(list)
    for phases in pauses:
        in_order = [
            (segment, lane.heap) for lane in phases.lanes for segment in lane.segments if segment.stage
        ]
        for segment, heap in sorted(in_order, key=lambda each: each[0].start_ns):
            segments[segment.stage][heap].append(segment)
        reached = phases.pause.stopped_ns
        for last in phases.last_arrivals:
            end = max(min(last.restart_ns, phases.pause.end_ns), reached)
            lengths[last.stage].append((end - reached, last.heap))
            reached = end
    return [
        {
            "stage": stage,
            "label": stage_label(stage),
            "durationMs": sum(length for length, _ in lengths[stage]) / 1e6 if lengths[stage] else None,
            "slowestHeap": max(lengths[stage])[1] if lengths[stage] else None,
            "heaps": [{"heap": heap, **times(trace, own)} for heap, own in sorted(by_heap.items())],
        }
        for stage, by_heap in segments.items()
    ]


def _spans(segments: Sequence[Segment], limit: int) -> list[HeapSpan]:
    """Joins neighbours that are alike. Beyond the limit the shortest are left out."""
    merged: list[Segment] = []
    for each in segments:
        last = merged[-1] if merged else None
        if last and (last.end_ns, last.activity, last.stage) == (each.start_ns, each.activity, each.stage):
            merged[-1] = last._replace(end_ns=each.end_ns)
        else:
            merged.append(each)
    longest = sorted(merged, key=lambda each: -each.length_ns)[:limit]
    return [
        {"startMs": p.start_ns / 1e6, "endMs": p.end_ns / 1e6, "state": p.activity.value, "stage": p.stage}
        for p in sorted(longest, key=lambda each: each.start_ns)
    ]
