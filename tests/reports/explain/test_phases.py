"""The worked example with which phases.py and causes.py open."""

from types import SimpleNamespace

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.model.gc import JoinRole, Joins
from hotlens.model.schedule import Schedule, State
from hotlens.model.trace import Thread
from hotlens.reports.explain.causes import Cause, account_for
from hotlens.reports.explain.phases import Pause, phases_of

THIEF = 2


def example(heap_0_arrives):
    """Thread N is heap N's, on CPU N. A nanosecond stands for the example's millisecond."""
    running, preempted, gone = State.RUNNING, State.PREEMPTED, State.GONE
    schedule = Schedule(
        first_span=np.array([0, 2, 6]),
        start_ns=np.array([0, 12, 0, 3, 8, 12]),
        state=np.array([running, gone, running, preempted, running, gone]),
        cpu=np.array([0, 0, 1, 1, 1, 1]),
        **dict.fromkeys(("priority", "reason", "waker", "stack"), np.zeros(6, int)),
        first_turn=np.array([0, 1, 4]),
        turn_ns=np.array([0, 0, 3, 8]),
        turn_thread=np.array([0, 1, THIEF, 1]),
        turn_priority=np.zeros(4, int),
        wait_reasons=(),
        has_readies=True,
    )
    joins = Joins(
        **dict.fromkeys(("thread", "cpu", "heap"), np.array([0, 1])),
        stage=np.array([0, 0]),
        role=np.array([JoinRole.WAITER, JoinRole.LAST]),
        in_background=np.array([False, False]),
        start_ns=np.array([heap_0_arrives, 9]),
        restart_ns=np.array([UNKNOWN, 10]),
        end_ns=np.array([11, 11]),
        stages=("done",),
    )
    trace = SimpleNamespace(schedule=schedule, threads=[Thread(0, tid) for tid in range(3)])
    pause = Pause(0, 0, 1, 12, suspender=0, heap_count=2, of_background_gc=False, starts_gc=True)
    phases = phases_of(trace, joins, pause)
    return phases, account_for(trace, [phases])


def test_a_preempted_heap_is_charged_for_its_lateness():
    phases, account = example(heap_0_arrives=4)
    assert [(*each.interval, each.planned.value) for each in phases.lanes[0].segments] == [
        (0, 1, "suspending"),
        (1, 4, "working"),
        (4, 10, "waiting"),
        (10, 11, "waking"),
        (11, 12, "single-threaded"),
    ]
    assert [(*each.interval, each.activity.value) for each in phases.lanes[1].segments] == [
        (1, 3, "working"),
        (3, 8, "stolen"),
        (8, 9, "working"),
        (9, 10, "single-threaded"),
        (10, 11, "restarting"),
    ]
    assert phases.lanes[1].segments[1].holder == THIEF
    assert (account.cause(), account.total(Cause.STOLEN)) == (Cause.STOLEN, 5)


def test_the_same_theft_costs_nothing_beside_a_slower_heap():
    _, account = example(heap_0_arrives=9)
    worst = account.worst(account.cause())
    assert (account.total(Cause.STOLEN), worst.cause, worst.lane.heap, worst.length_ns) == (
        0,
        Cause.IMBALANCE,
        0,
        5,
    )
