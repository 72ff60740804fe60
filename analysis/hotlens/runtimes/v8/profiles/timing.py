"""How long each sample lasts, and how much of that is CPU time.

A sample lasts until the next, unless that comes far too late. Then the thread did not run: the machine was
busy or asleep, a debugger held it, or the engine takes no samples while it is idle.
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.model.notes import Note, counted
from hotlens.runtimes.v8.samples import (
    DEFAULT_INTERVAL_NS,
    FEWEST_TO_MEASURE,
    LATE,
    TELLING_SHARE,
    Times,
    gap_while_running,
)
from hotlens.runtimes.v8.waits import LONGEST_WAIT_FOR_A_CORE_NS, Call, find_blocked, kernel_work

_LATE_AMONG_FEW = 10
_LEAST_LATE_NS = 2_000_000  # short intervals are kept less well


class Engine(NamedTuple):
    """What wrote a profile."""

    is_bun: bool
    samples_idle: bool
    has_running_places: bool  # a frame is at the statement that ran, and not at its function


V8 = Engine(is_bun=False, samples_idle=True, has_running_places=False)


def divide_time(
    time_ns: Longs,
    end_ns: int | None,
    engine: Engine,
    node: Longs | Indexes,
    call: Longs,
    is_idle: Flags,
    is_program: Flags,
    measured_ns: Longs | None = None,
) -> tuple[Times, list[Note]]:
    """`measured_ns` has the CPU time of those samples for which a clock tells it, and UNKNOWN for others."""
    is_measured = np.zeros(len(node), np.bool_) if measured_ns is None else measured_ns != UNKNOWN
    call = np.where(is_measured, Call.WORKS, call)
    before_ns = np.diff(time_ns, prepend=time_ns[0])
    usual = _usual(before_ns[before_ns > 0], engine)
    late = max((LATE if len(node) > FEWEST_TO_MEASURE else _LATE_AMONG_FEW) * usual, _LEAST_LATE_NS)
    if not engine.samples_idle:  # any gap may be idle time, whatever comes after it
        before_ns = np.minimum(before_ns, late)
    is_blocked = find_blocked(call, node, before_ns, late)
    held_ns, work_ns = kernel_work(call, before_ns, usual, late)

    # Stopping can take long, so the last sample gets one interval at most.
    last = usual if end_ns is None else min(usual, max(end_ns - int(time_ns[-1]), 0))
    gap_ns = np.append(np.diff(time_ns) - held_ns[1:], last)
    cpu_ns = np.where(gap_ns > late, usual, gap_ns)
    wall_ns = np.where(engine.samples_idle & (gap_ns <= LONGEST_WAIT_FOR_A_CORE_NS), gap_ns, cpu_ns)

    notes = []
    if not is_idle.any() and cpu_ns[is_program].sum() > TELLING_SHARE * cpu_ns[~is_blocked].sum():
        is_idle = is_program
        notes.append(_unmarked_idle(int(is_program.sum())))
    is_running = ~is_idle & ~is_blocked
    wall_ns = np.where(is_idle | (is_blocked & (np.diff(node, append=-1) == 0)), gap_ns, wall_ns)
    cpu_ns = cpu_ns + work_ns
    if measured_ns is not None:
        cpu_ns = np.where(is_measured, np.minimum(measured_ns, gap_ns), cpu_ns)
        wall_ns = np.where(is_measured, gap_ns, wall_ns)
    lost_ns = (gap_ns + held_ns - cpu_ns)[is_running & ~is_measured]
    if lost_ns.sum() > TELLING_SHARE * cpu_ns[is_running].sum():
        notes.append(_holes(int(np.count_nonzero(lost_ns)), int(lost_ns.sum())))
    elif engine.is_bun:
        notes.append(_BUN)
    is_estimate = bool(notes) or work_ns[is_running].sum() > TELLING_SHARE * cpu_ns[is_running].sum()
    return Times(time_ns - held_ns, wall_ns + held_ns, cpu_ns, is_idle, is_blocked, is_estimate), notes


def _usual(gaps: Longs, engine: Engine) -> int:
    if not len(gaps):
        return DEFAULT_INTERVAL_NS
    if engine.is_bun and gaps.min() > _LATE_AMONG_FEW * DEFAULT_INTERVAL_NS:
        return DEFAULT_INTERVAL_NS  # it never ran for long enough to show its interval
    if not engine.samples_idle:
        return gap_while_running(gaps, DEFAULT_INTERVAL_NS)
    # V8 adds samples between the regular ones, and on a busy machine half of all may be late.
    return int(np.quantile(gaps, 0.5 if len(gaps) < FEWEST_TO_MEASURE else 0.33, method="lower"))


def _holes(count: int, lost_ns: int) -> Note:
    return Note(
        "sample-gaps",
        f"CPU time is an estimate: it leaves out {lost_ns / 1e6:,.0f} ms in {counted(count, 'hole')} between "
        "samples, in which the program was idle, stopped or waiting for a core.",
        "If the program was busy all along, record again on a quieter machine.",
        count,
    )


def _unmarked_idle(count: int) -> Note:
    return Note(
        "estimated-cpu",
        "CPU time is an estimate: this profile marks no sample as idle, so it leaves out the "
        f"{counted(count, 'sample')} of (program), where some versions put waiting.",
        "The wall metric has every sample.",
        count,
    )


_BUN = Note(
    "estimated-cpu",
    "CPU time is an estimate: Bun takes no samples while it is idle, so a wait of a millisecond or two "
    "counts for the code that ran before it.",
    "Profile the program under a steady load.",
)
