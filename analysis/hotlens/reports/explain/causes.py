"""Divides a pause among its causes, by charging each moment of it to one.

A pause is a chain of rounds: the suspension, each stretch of parallel work up to a join, that join's
single-threaded work, and the finish. Left alone, a round would take as long as the most work that any heap
did in it. Only the time beyond that is charged to *stalls*, in which a thread had work and did not run.

In the example of phases.py, the parallel round starts at 1 ms and each heap works for 3 ms, so it was due at
4 ms. Heap 1 arrives at 9 ms: 5 ms are charged to its stolen CPU, and 3 ms to work. Had heap 0 needed 8 ms,
the same theft would have cost nothing, and the 5 ms would be heap 0's imbalance.

Marking is the exception: heaps steal each other's work there, so the time that one loses is spread over all.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from statistics import median_low
from typing import NamedTuple

from hotlens.model.trace import Trace
from hotlens.reports.explain.cpu_samples import measured_cpu, samples_in
from hotlens.reports.explain.phases import Activity, Lane, Pause, Phases, Segment

_DECISIVE_SHARE = 1 / 3
_CONFIRMING_SHARE = 0.8  # of a thread's time that samples must show, in the absence of switches
_CONFIRMING_SAMPLES = 5
_MARKING = "scan_dependent_handles"  # the first join after it


class Cause(Enum):
    STOLEN = "stolen-cpu"
    BLOCKED = "blocked"
    SUSPENSION = "suspension"
    IMBALANCE = "imbalance"
    WORK = "work"
    UNKNOWN = "unknown"


_STALLS = {
    Activity.STOLEN: Cause.STOLEN,
    Activity.BLOCKED: Cause.BLOCKED,
    Activity.WAKING: Cause.UNKNOWN,
    Activity.UNKNOWN: Cause.UNKNOWN,
}
_BUSY = (Activity.WORKING, Activity.SINGLE_THREADED, Activity.RESTARTING)


class Charge(NamedTuple):
    cause: Cause
    length_ns: int
    lane: Lane | None
    stage: str | None
    activity: Activity
    planned: Activity | None = None


class Stall(NamedTuple):
    lane: Lane
    segment: Segment
    delay_ns: int  # how much of it the pause would have been spared, had all stalls been absent


class Round(NamedTuple):
    start_ns: int
    end_ns: int
    lanes: Sequence[Lane]
    stage: str | None


@dataclass
class Account:
    """The charges add up to the pause."""

    charges: list[Charge] = field(default_factory=list)
    stalls: list[Stall] = field(default_factory=list)

    def total(self, cause: Cause) -> int:
        return sum(charge.length_ns for charge in self.charges if charge.cause == cause)

    def cause(self) -> Cause:
        totals = {cause: self.total(cause) for cause in Cause}
        whole = sum(totals.values())
        # Some heap is always last. It is an imbalance only if the same one is behind by far.
        worst = self.worst(Cause.IMBALANCE)
        lag = sum(
            c.length_ns for c in self.charges if worst and c.cause == worst.cause and c.lane is worst.lane
        )
        totals[Cause.WORK] += totals[Cause.IMBALANCE] - lag
        totals[Cause.IMBALANCE] = lag
        largest = max(
            (Cause.STOLEN, Cause.BLOCKED, Cause.SUSPENSION, Cause.IMBALANCE), key=totals.__getitem__
        )
        if whole and totals[largest] >= _DECISIVE_SHARE * whole:
            return largest
        return Cause.WORK if totals[Cause.WORK] > totals[Cause.UNKNOWN] else Cause.UNKNOWN

    def worst(self, cause: Cause) -> Charge | None:
        """The charges of the heap and stage that have most of this cause, as one."""
        charges = [charge for charge in self.charges if charge.cause == cause]
        sums: Counter[tuple[int | None, str | None]] = Counter()
        for charge in charges:
            sums[_place(charge)] += charge.length_ns
        if not sums:
            return None
        place, length_ns = sums.most_common(1)[0]
        longest = max((charge for charge in charges if _place(charge) == place), key=lambda c: c.length_ns)
        return longest._replace(length_ns=length_ns)


def _place(charge: Charge) -> tuple[int | None, str | None]:
    return charge.lane.thread if charge.lane else None, charge.stage


def account_for(trace: Trace, pauses: Sequence[Phases]) -> Account:
    account = Account()
    for phases in pauses:
        pause = phases.pause
        _charge_suspension(account, phases.suspender, pause)
        if phases.missing_joins:
            unseen_ns = pause.end_ns - pause.stopped_ns
            account.charges.append(Charge(Cause.UNKNOWN, unseen_ns, None, None, Activity.UNKNOWN))
            continue
        for each in _rounds(phases):
            _charge_round(trace, account, each)
    account.charges = [charge for charge in account.charges if charge.length_ns > 0]
    return account


def _rounds(phases: Phases) -> Iterator[Round]:
    lane_of = {lane.thread: lane for lane in phases.lanes}
    steps: list[tuple[int, Sequence[Lane], str | None]] = []
    for last in phases.last_arrivals:
        steps.append((last.start_ns, phases.lanes, last.stage))
        steps.append((last.restart_ns, [lane_of[last.thread]], last.stage))
    reached = phases.pause.stopped_ns
    for until, lanes, stage in (*steps, (phases.pause.end_ns, [phases.suspender], None)):
        if (end := min(until, phases.pause.end_ns)) > reached:
            yield Round(reached, end, lanes, stage)
            reached = end


def _charge_suspension(account: Account, lane: Lane, pause: Pause) -> None:
    left = pause.stopped_ns - pause.start_ns
    for segment in lane.between(pause.start_ns, pause.stopped_ns):
        if segment.activity == Activity.STOLEN:
            account.stalls.append(Stall(lane, segment, segment.length_ns))
            account.charges.append(Charge(Cause.STOLEN, segment.length_ns, lane, None, segment.activity))
            left -= segment.length_ns
    account.charges.append(Charge(Cause.SUSPENSION, left, None, None, Activity.SUSPENDING))


def _charge_round(trace: Trace, account: Account, this: Round) -> None:
    segments = [lane.between(this.start_ns, this.end_ns) for lane in this.lanes]
    busy = [_time_in(own, *_BUSY) for own in segments]
    busiest, most = busy.index(max(busy)), max(busy)
    if this.stage == _MARKING:
        stolen = [_time_in(own, Activity.STOLEN) for own in segments]
        handed_on = [min(lost, most - worked) for lost, worked in zip(stolen, busy, strict=True)]
        most -= sum(handed_on) // len(busy)
        busy = [min(worked + lost, most) for lost, worked in zip(handed_on, busy, strict=True)]
    # The time beyond the most work goes to the stalls of the heap that was delayed most.
    stalls = [
        _stalls(lane, own, this.start_ns + most) for lane, own in zip(this.lanes, segments, strict=True)
    ]
    account.stalls += [each for own in stalls for each in own]
    left = this.end_ns - this.start_ns - most
    for lane, segment, delay_ns in max(stalls, key=lambda own: sum(each.delay_ns for each in own)):
        cause = _STALLS[segment.activity]
        account.charges.append(
            Charge(cause, delay_ns, lane, segment.stage, segment.activity, segment.planned)
        )
        left -= delay_ns

    # That work is an imbalance as far as it exceeds the median of the other heaps.
    lane, others = this.lanes[busiest], busy[:busiest] + busy[busiest + 1 :]
    usual = median_low(others) if others else 0
    work = [segment for segment in segments[busiest] if segment.activity in _BUSY]
    activity = max(work, key=lambda segment: segment.length_ns).activity if most else Activity.WAITING
    # Without switches, a thread that took longer than the others may not have been running.
    ran = trace.schedule is not None or _was_sampled(trace, lane.thread, work, most)
    own_cause = Cause.UNKNOWN if not ran else Cause.IMBALANCE if others else Cause.WORK
    account.charges += [
        Charge(own_cause, most - usual, lane, this.stage, activity, activity),
        Charge(Cause.WORK, usual, lane, this.stage, activity, activity),
        Charge(Cause.WORK if others else Cause.UNKNOWN, left, None, this.stage, Activity.WAITING),
    ]


def _time_in(segments: list[Segment], *activities: Activity) -> int:
    return sum(segment.length_ns for segment in segments if segment.activity in activities)


def _stalls(lane: Lane, segments: list[Segment], due_ns: int) -> list[Stall]:
    """The time by which the heap arrived late is shared among its stalls, by their lengths."""
    stalled = [segment for segment in segments if segment.activity in _STALLS]
    lost = sum(segment.length_ns for segment in stalled)
    arrived_ns = max((each.end_ns for each in segments if each.activity != Activity.WAITING), default=due_ns)
    late = min(max(arrived_ns - due_ns, 0), lost)
    return [Stall(lane, segment, segment.length_ns * late // lost) for segment in stalled]


def _was_sampled(trace: Trace, thread: int, work: list[Segment], busy_ns: int) -> bool:
    cpu = measured_cpu(trace)
    if cpu is None:
        return False
    rows = samples_in(cpu, thread, [segment.interval for segment in work])
    return len(rows) >= _CONFIRMING_SAMPLES and int(cpu.weight[rows].sum()) >= _CONFIRMING_SHARE * busy_ns
