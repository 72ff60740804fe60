"""The steps of one request: its awaits, its time on threads, and what held it up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from hotlens.binary.columns import Longs, each_row
from hotlens.model.requests import Phase
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric
from hotlens.reports.requests.own_frames import OwnFrameFinder, OwnFrames
from hotlens.reports.requests.results import StepKind
from hotlens.reports.requests.stretches import Doing, RequestWork
from hotlens.runtimes.routes import with_ids_collapsed

_JOINED_NS = 500_000  # stretches that lie closer are one step
_SAMPLE_NS = 1_000_000  # a sample that is longer is a stretch of its own
_SHORT_SHARE = 0.05
_KINDS: dict[int, StepKind] = {Doing.RUNNING: "cpu", Doing.BLOCKED: "blocked", Doing.QUEUED: "queue"}
_WITHOUT_FRAMES = {
    "cpu": "Framework code",
    "blocked": "Blocked",
    "queue": "Waiting for a CPU",
}


@dataclass
class Step:
    kind: StepKind
    start_ns: int
    end_ns: int
    frames: OwnFrames = field(default_factory=OwnFrames)
    label: str = ""  # if not its function's name
    is_wait: bool = False  # other steps may lie inside it
    pieces: list["Step"] = field(default_factory=list)  # if it stands for several

    @property
    def duration_ns(self) -> int:
        return sum(each.duration_ns for each in self.pieces) or self.end_ns - self.start_ns


class StepFinder:
    def __init__(self, work: RequestWork, frames: OwnFrameFinder) -> None:
        self._work, self._frames = work, frames
        self._metrics = {metric.id: metric for metric in work.trace.metrics}

    def steps(self) -> list[Step]:
        work = self._work
        locks = list(self._locks())
        found = [*self._waits(), *self._queues(), *locks, *self._on_threads(locks), *self._spans()]
        found += [Step("gc", start, end, label="GC pause") for start, end in each_row(*work.pauses[:2])]
        for step in found:
            step.start_ns, step.end_ns = max(step.start_ns, work.start_ns), min(step.end_ns, work.end_ns)
        return _gathered([step for step in found if step.duration_ns > 0], work.end_ns - work.start_ns)

    def _waits(self) -> Iterator[Step]:
        """The user's own. A library's count for the user's call of it, unless that is awaited on the spot."""
        own, rows = self._work.segments, self._work.in_phase(Phase.AWAITS, Phase.BLOCKS)
        inside: dict[OwnFrames, list[Step]] = defaultdict(list)
        awaiting = set()
        columns = own.called_ns, own.end_ns, own.stack, own.phase
        for start_ns, end_ns, stack, phase in each_row(*(column[rows] for column in columns)):
            frames = self._frames.of(stack)
            step = Step(
                "await" if phase == Phase.AWAITS else "blocked", start_ns, end_ns, frames, is_wait=True
            )
            if frames.node == stack:
                awaiting.add(frames)
                yield step
            elif frames.functions:
                inside[frames].append(step)
        for frames, steps in inside.items():
            if frames not in awaiting and not any(
                each.functions[: len(frames.functions)] == frames.functions for each in awaiting
            ):
                yield from _joined(steps)

    def _queues(self) -> Iterator[Step]:
        work, own = self._work, self._work.segments
        yield Step("queue", work.start_ns, work.handled_ns, label="Queued before its handling began")
        rows = work.in_phase(Phase.AWAITS)
        columns = own.ready_ns[rows], own.end_ns[rows]
        steps = [
            Step("queue", start, end, label="Ready, and waiting for its turn")
            for start, end in each_row(*columns)
        ]
        yield from _joined(step for step in steps if step.duration_ns)

    def _locks(self) -> Iterator[Step]:
        if metric := self._metrics.get("contention"):
            for row in self._own_rows(metric).tolist():
                start_ns, frames = int(metric.time_ns[row]), self._frames.of(int(metric.stack[row]))
                holder = (
                    f"held by {metric.tags.names[metric.tags.of_sample[row]]}" if metric.tags else "a lock"
                )
                yield Step("lock", start_ns, start_ns + int(metric.weight[row]), frames, holder)

    def _on_threads(self, locks: list[Step]) -> Iterator[Step]:
        stretches, samples = self._work.on_threads, {"cpu": "cpu", "blocked": "latency", "queue": ""}
        rows_of = {
            name: self._own_rows(self._metrics[name]) for name in samples.values() if name in self._metrics
        }
        groups: dict[tuple[int, StepKind], list[Step]] = defaultdict(list)
        for start_ns, end_ns, doing, thread in each_row(*stretches):
            middle = (start_ns + end_ns) // 2
            is_lock = doing == Doing.BLOCKED and any(each.start_ns <= middle < each.end_ns for each in locks)
            if doing in _KINDS and end_ns > start_ns and not is_lock:
                groups[thread, _KINDS[doing]].append(Step(_KINDS[doing], start_ns, end_ns))
        for (thread, kind), steps in groups.items():
            metric = self._metrics.get(samples[kind])
            rows = rows_of[metric.id][metric.thread[rows_of[metric.id]] == thread] if metric else None
            for step in _joined(steps):
                for part in self._by_function(step, metric, rows) if metric and rows is not None else [step]:
                    part.label = "" if part.frames.functions else _WITHOUT_FRAMES[kind]
                    yield part

    def _by_function(self, step: Step, metric: Metric, rows: Longs) -> Iterator[Step]:
        """Cut where the samples pass to another of the user's functions. Each part gets its hottest frame."""
        rows = rows[slice(*np.searchsorted(metric.time_ns[rows], (step.start_ns, step.end_ns)))]
        weights: Counter[OwnFrames] = Counter()
        start_ns = step.start_ns
        for time_ns, stack, weight in each_row(metric.time_ns[rows], metric.stack[rows], metric.weight[rows]):
            frames = self._frames.of(stack)
            if self._work.trace.stacks.parent[stack] == ROOT or weight > 2 * step.duration_ns + _SAMPLE_NS:
                continue  # time without a stack, or an await that once began on this thread
            if step.kind == "cpu" and weights and frames.functions != next(iter(weights)).functions:
                cut_ns = max(time_ns - min(weight, _SAMPLE_NS) // 2, start_ns)
                yield Step(step.kind, start_ns, cut_ns, weights.most_common(1)[0][0])
                start_ns, weights = cut_ns, Counter()
            weights[frames] += weight
        yield Step(step.kind, start_ns, step.end_ns, weights.most_common(1)[0][0] if weights else OwnFrames())

    def _spans(self) -> Iterator[Step]:
        work, requests, calls = self._work, self._work.requests, self._work.trace.outgoing_calls
        for row in np.flatnonzero(work.is_own[:-1]).tolist():
            if row != work.row:
                label = f"{requests.routes[requests.route[row]]} {requests.paths[requests.path[row]]}".strip()
                yield Step("activity", int(requests.start_ns[row]), int(requests.end_ns[row]), label=label)
        for row in np.flatnonzero(work.is_own[calls.request]).tolist() if calls else ():
            assert calls
            yield Step(
                "http",
                int(calls.start_ns[row]),
                int(calls.end_ns[row]),
                label=calls.targets[calls.target[row]],
            )

    def _own_rows(self, metric: Metric) -> Longs:
        first, last = np.searchsorted(metric.time_ns, (self._work.start_ns, self._work.end_ns)).tolist()
        if metric.request is None:
            return np.empty(0, np.int64)
        rows: Longs = first + np.flatnonzero(self._work.is_own[metric.request[first:last]])
        return rows


def _gathered(steps: list[Step], whole_ns: int) -> list[Step]:
    """Short steps of one kind and place become one: a loop's awaits, or work that a busy machine cut up."""
    alike: dict[object, list[Step]] = defaultdict(list)
    for step in steps:
        place = with_ids_collapsed(step.label) if step.kind == "http" else step.label
        key = step.kind, place, step.frames if step.is_wait else step.frames.functions
        alike[key if step.duration_ns < _SHORT_SHARE * whole_ns else id(step)].append(step)
    gathered = []
    for pieces in alike.values():
        step = max(pieces, key=lambda each: each.duration_ns)
        if len(pieces) > 1:
            start_ns, end_ns = min(each.start_ns for each in pieces), max(each.end_ns for each in pieces)
            label = with_ids_collapsed(step.label) if step.kind == "http" else step.label
            step = replace(step, start_ns=start_ns, end_ns=end_ns, label=label, pieces=pieces)
        gathered.append(step)
    return gathered


def _joined(steps: Iterable[Step]) -> list[Step]:
    joined: list[Step] = []
    for step in sorted(steps, key=lambda step: step.start_ns):
        gap_ns = step.start_ns - joined[-1].end_ns if joined else _JOINED_NS
        # Many short stretches must not pass for one long one.
        if joined and gap_ns < min(_JOINED_NS, max(step.duration_ns, joined[-1].duration_ns) / 4):
            joined[-1].end_ns = max(joined[-1].end_ns, step.end_ns)
        else:
            joined.append(step)
    return joined
