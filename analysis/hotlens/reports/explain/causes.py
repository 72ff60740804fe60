"""Divides a pause among its causes.

A pause is a chain of rounds: the suspension, each stretch of parallel work up to a join, that
join's serial work, and the finish. Left alone, a round would take as long as the most work that any
heap did in it. Only the time beyond that is put down to what kept a thread off its CPU, so a thread
that held up a heap which had time to spare is not to blame. Marking is the exception: heaps take over each
other's work there, so the time that one loses is spread over all.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from statistics import median_low
from typing import NamedTuple

from hotlens.model.trace import Trace
from hotlens.reports.explain.cpu_samples import measured_cpu
from hotlens.reports.explain.phases import Activity, Lane, Phases, Piece
from hotlens.reports.explain.suspects import samples_in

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


_HINDRANCES = {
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


class Hindrance(NamedTuple):
    lane: Lane
    piece: Piece
    delay_ns: int  # how much of it the pause would have been spared, had all hindrances been absent


class Round(NamedTuple):
    start_ns: int
    end_ns: int
    lanes: Sequence[Lane]
    stage: str | None


@dataclass
class Account:
    """The charges add up to the pause."""

    charges: list[Charge] = field(default_factory=list)
    hindrances: list[Hindrance] = field(default_factory=list)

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
        fault = max((Cause.STOLEN, Cause.BLOCKED, Cause.SUSPENSION, Cause.IMBALANCE), key=totals.__getitem__)
        if whole and totals[fault] >= _DECISIVE_SHARE * whole:
            return fault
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
        suspension = Round(pause.start_ns, pause.stopped_ns, [phases.suspender], None)
        _charge_suspension(account, suspension)
        if phases.gap:
            account.charges.append(
                Charge(Cause.UNKNOWN, pause.end_ns - pause.stopped_ns, None, None, Activity.UNKNOWN)
            )
            continue
        for each in _rounds(phases):
            _charge_round(trace, account, each)
    account.charges = [charge for charge in account.charges if charge.length_ns > 0]
    return account


def _rounds(phases: Phases) -> Iterator[Round]:
    lane_of = {lane.thread: lane for lane in phases.lanes}
    steps: list[tuple[int, Sequence[Lane], str | None]] = []
    for leader in phases.leaders:
        steps.append((leader.start_ns, phases.lanes, leader.stage))
        steps.append((leader.restart_ns, [lane_of[leader.thread]], leader.stage))
    reached = phases.pause.stopped_ns
    for until, lanes, stage in (*steps, (phases.pause.end_ns, [phases.suspender], None)):
        if (end := min(until, phases.pause.end_ns)) > reached:
            yield Round(reached, end, lanes, stage)
            reached = end


def _charge_suspension(account: Account, suspension: Round) -> None:
    lane, left = suspension.lanes[0], suspension.end_ns - suspension.start_ns
    for piece in lane.between(suspension.start_ns, suspension.end_ns):
        if piece.activity == Activity.STOLEN:
            account.hindrances.append(Hindrance(lane, piece, piece.length_ns))
            account.charges.append(Charge(Cause.STOLEN, piece.length_ns, lane, None, piece.activity))
            left -= piece.length_ns
    account.charges.append(Charge(Cause.SUSPENSION, left, None, None, Activity.SUSPENDING))


def _charge_round(trace: Trace, account: Account, this: Round) -> None:
    pieces = [lane.between(this.start_ns, this.end_ns) for lane in this.lanes]
    busy = [sum(piece.length_ns for piece in own if piece.activity in _BUSY) for own in pieces]
    busiest, most = busy.index(max(busy)), max(busy)
    if this.stage == _MARKING:
        stolen = [
            sum(piece.length_ns for piece in own if piece.activity == Activity.STOLEN) for own in pieces
        ]
        handed_on = [min(lost, most - worked) for lost, worked in zip(stolen, busy, strict=True)]
        most -= sum(handed_on) // len(busy)
        busy = [min(worked + lost, most) for lost, worked in zip(handed_on, busy, strict=True)]
    hindrances = [
        _hindrances(lane, own, this.start_ns + most) for lane, own in zip(this.lanes, pieces, strict=True)
    ]
    account.hindrances += [each for own in hindrances for each in own]
    left = this.end_ns - this.start_ns - most
    for lane, piece, delay_ns in max(hindrances, key=lambda own: sum(each.delay_ns for each in own)):
        account.charges.append(
            Charge(_HINDRANCES[piece.activity], delay_ns, lane, piece.stage, piece.activity, piece.planned)
        )
        left -= delay_ns

    lane, others = this.lanes[busiest], busy[:busiest] + busy[busiest + 1 :]
    usual = median_low(others) if others else 0
    activity = (
        max(pieces[busiest], key=lambda p: p.length_ns * (p.activity in _BUSY)).activity
        if most
        else Activity.WAITING
    )
    # Without switches, a thread that took longer than the others may not have been running.
    ran = trace.schedule is not None or _was_sampled(trace, lane, this, most)
    own_cause = Cause.UNKNOWN if not ran else Cause.IMBALANCE if others else Cause.WORK
    account.charges += [
        Charge(own_cause, most - usual, lane, this.stage, activity, activity),
        Charge(Cause.WORK, usual, lane, this.stage, activity, activity),
        Charge(Cause.WORK if others else Cause.UNKNOWN, left, None, this.stage, Activity.WAITING),
    ]


def _hindrances(lane: Lane, pieces: list[Piece], due_ns: int) -> list[Hindrance]:
    hindered = [piece for piece in pieces if piece.activity in _HINDRANCES]
    lost = sum(piece.length_ns for piece in hindered)
    arrived_ns = max((piece.end_ns for piece in pieces if piece.activity != Activity.WAITING), default=due_ns)
    late = min(max(arrived_ns - due_ns, 0), lost)
    return [Hindrance(lane, piece, piece.length_ns * late // lost) for piece in hindered]


def _was_sampled(trace: Trace, lane: Lane, this: Round, busy_ns: int) -> bool:
    cpu = measured_cpu(trace)
    if cpu is None:
        return False
    working = [piece[:2] for piece in lane.between(this.start_ns, this.end_ns) if piece.activity in _BUSY]
    rows = samples_in(cpu, lane.thread, working)
    return len(rows) >= _CONFIRMING_SAMPLES and int(cpu.weight[rows].sum()) >= _CONFIRMING_SHARE * busy_ns
