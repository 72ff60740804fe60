"""When a log's ticks were taken, and what they weigh.

On Linux, Node holds back the sampler's signal while its event loop waits. So a wait is a gap, and then one
tick at the place where the signal is let through. Other systems tick at one place all through the wait.
"""

from collections.abc import Sequence

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.lines import Tick
from hotlens.formats.v8log.recorder_notes import clock_of, lists_of
from hotlens.formats.v8log.states import State
from hotlens.runtimes.v8.samples import (
    DEFAULT_INTERVAL_NS,
    FEWEST_TO_MEASURE,
    LATE,
    TELLING_SHARE,
    Times,
    gap_while_running,
)
from hotlens.runtimes.v8.waits import find_blocked, kernel_work

_LATEST_US = 10**13
_ALWAYS_MARKS_IDLE = (12, 4)  # the V8 of Node 22
_FEWEST_WAITS = 10
_FEWEST_GAPS = 3


def unmarked_idle(isolate: Isolate, state: Longs) -> Flags:
    """Where old Node marks no tick as idle: those at the place in a library that has most stackless ticks."""
    pc = isolate.ticks[:, Tick.PC]
    is_outside: Flags = (isolate.ticks[:, Tick.DEPTH] == 0) & np.isin(state, (State.EXTERNAL, State.OTHER))
    is_outside &= pc != 0
    places, counts = np.unique(pc[is_outside], return_counts=True)
    marks_idle = (state == State.IDLE).any() or (isolate.version or (0, 0)) >= _ALWAYS_MARKS_IDLE
    if marks_idle or counts.max(initial=0) < max(_FEWEST_WAITS, counts.sum() / 4):
        return np.zeros(len(pc), np.bool_)
    place = int(places[counts.argmax()])
    # Old Windows builds log only the low half of a library's addresses.
    in_library = any(
        each.start <= at < each.end for each in isolate.libraries for at in (place, place % 2**32)
    )
    is_idle: Flags = is_outside & (pc == place) & in_library
    return is_idle


def align_clocks(threads: Sequence[Isolate]) -> bool:
    """Shifts the others to the first one's clock. Returns whether all of them tell theirs."""
    clocks = [clock_of(each.recorder_notes) for each in threads]
    for isolate, clock in zip(threads, clocks, strict=True):
        if clock and clocks[0]:
            isolate.shift_us = clock.origin_us - clocks[0].origin_us
    return all(clocks)


def beats_of(threads: Sequence[Isolate]) -> dict[int, Longs]:
    """When each recorded thread's event loop was seen to come round."""
    found = {}
    for thread, isolate in enumerate(threads):
        beats_us = [
            each for each in lists_of(isolate.recorder_notes, "beats", "timesUs") if isinstance(each, int)
        ]
        if beats_us and (clock := clock_of(isolate.recorder_notes)):
            shift_us = isolate.shift_us - clock.origin_us
            found[thread] = 1000 * np.sort([min(max(each + shift_us, 0), _LATEST_US) for each in beats_us])
    return found


def times_of(isolate: Isolate, is_idle: Flags) -> Longs:
    """Two rows: when each tick was taken, and what it weighs."""
    time_us = isolate.ticks[:, Tick.TIME_US]
    interval = isolate.interval_ns or DEFAULT_INTERVAL_NS
    if (time_us == UNKNOWN).all():
        time_ns = np.arange(len(time_us)) * interval
    else:
        time_ns = np.clip(time_us + isolate.shift_us, 0, _LATEST_US) * 1000
        gaps = np.diff(time_ns)[~is_idle[1:] & ~is_idle[:-1]]
        if len(time_ns) >= FEWEST_TO_MEASURE and len(gaps := gaps[gaps > 0]) >= _FEWEST_GAPS:
            interval = gap_while_running(gaps, interval)
    return np.stack((time_ns, np.full(len(time_ns), interval)))


def weigh(
    thread: Indexes, time_ns: Longs, interval_ns: Longs, state: Longs, place: Indexes, call: Longs
) -> Times:
    """The ticks are by thread, then by time. `place` tells apart threads, stacks and instructions."""
    usual = int(np.median(interval_ns))
    is_idle, in_atomics = state == State.IDLE, state == State.ATOMICS_WAIT
    follows = (np.diff(thread, prepend=-1) == 0) & ~is_idle & ~np.roll(is_idle, 1)
    before_ns = np.where(follows, np.diff(time_ns, prepend=0), 0)
    is_blocked = find_blocked(call, place, before_ns, LATE * usual)
    held_ns, work_ns = kernel_work(call, before_ns, usual, LATE * usual)
    # A wait lasts until its next tick, however late that is.
    is_waiting = is_blocked | in_atomics
    goes_on = is_waiting & np.append(np.diff(place) == 0, False)
    wall_ns = np.where(goes_on, np.roll(before_ns - held_ns, -1), interval_ns) + held_ns
    cpu_ns, is_running = interval_ns + work_ns, ~is_waiting & ~is_idle
    is_estimate = work_ns[is_running].sum() > TELLING_SHARE * cpu_ns[is_running].sum()
    return Times(time_ns - held_ns, wall_ns, cpu_ns, is_idle | in_atomics, is_blocked, bool(is_estimate))
