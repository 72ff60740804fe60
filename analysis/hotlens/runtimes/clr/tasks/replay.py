"""Replays the steps of all threads in time order, and cuts each task's life into segments.

Each thread has a stack of *frames*: the continuations, notifications and blocking waits that have begun on it
and not ended. The task on top is its *host*; under them all the thread itself is. An async method has no id
until it first suspends, so until then it is part of its host.

    thread 1                                       segments
    RESUMES Handle                                 Handle runs
    SUSPENDS_FIRST Load, AWAITS Load delay         Load awaits; Handle's run is cut in two
    AWAITS Handle Load, LEAVES                     Handle awaits
    NOTIFIES delay, RESUMES Load                   Load runs
    ENDS Load, NOTIFIES Load, RESUMES Handle       Load is over; Handle runs, inside Load's frames

An await of anything but a Task has no event: the method LEAVES without having ended. A trace that lacks
RESUMES has WAIT_ENDS in its place, and one that lacks RETURNS too tells a run's end only by what comes next.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Bytes, Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import inlined_kernel, lean_kernel
from hotlens.ingest.tasks.columns import empty_columns, first_rows
from hotlens.runtimes.clr.tasks.events import Step, Steps
from hotlens.runtimes.clr.tasks.lives import (
    AWAITS,
    BLOCKS,
    DISPLACED,
    NONE,
    OPEN,
    RUNS,
    Cuts,
    Lives,
    Replay,
    abandon,
    begin_segment,
    confirm,
    end_segment,
    finish,
    is_in,
    join,
    life_of,
    new_life,
    runs_on,
    wait_for,
)


class Sight(IntEnum):
    """How much a process's events tell. Each includes those before it."""

    NOTHING = 0
    WAITS = 1
    RETURNS = 2
    RESUMPTIONS = 3
    ENDS = 4


class _Threads(NamedTuple):
    sight: Bytes
    process: Indexes
    host: Indexes
    top: Indexes  # the step that began its top frame
    last_delegate: Indexes
    last_request: Indexes  # the segment with which one began
    queued_ns: Longs  # how long its work item waited, until a continuation is charged with that
    last_ns: Longs


class _Frames(NamedTuple):
    """A row for each step, used by those that begin a frame."""

    below: Indexes
    step: Bytes
    task: Indexes  # the host before; of a notification, the task that has ended
    interrupted: Indexes  # the segment that lasts as long as the frame


def replay(
    steps: Steps, sight: Bytes, process: Indexes, end_ns: Longs, queued_ns: Longs, requests: int
) -> Replay:
    """`sight`, `process` and `end_ns` are for each thread, and `queued_ns` for each work item."""
    count, room = len(steps.step), 3 * len(steps.step) + len(sight)

    state = Replay(
        np.zeros(2, np.int64),
        np.zeros(4 << count.bit_length(), np.int32),
        empty_columns(Lives, room),
        empty_columns(Cuts, room),
        *np.full((2, requests), NONE, np.int32),
    )
    threads = empty_columns(_Threads, len(sight))._replace(sight=sight, process=process)
    _replay(steps, queued_ns, end_ns, state, threads, empty_columns(_Frames, count))
    lives, cuts = state.counts.tolist()
    return state._replace(lives=first_rows(state.lives, lives), cuts=first_rows(state.cuts, cuts))


@lean_kernel
def _replay(
    steps: Steps, queued_ns: Longs, end_ns: Longs, state: Replay, threads: _Threads, frames: _Frames
) -> None:
    lives, cuts, none, lost_ns = state.lives, state.cuts, widened(NONE), UNKNOWN
    for thread in range(len(threads.sight)):
        threads.host[thread] = new_life(state, none)
        threads.top[thread] = threads.last_delegate[thread] = threads.last_request[thread] = NONE
        threads.queued_ns[thread] = threads.last_ns[thread] = 0
        if threads.sight[thread]:
            begin_segment(state, thread, widened(RUNS), widened(0), thread, none)
    for row in range(len(steps.step)):
        step, time, thread = steps.step[row], steps.time_ns[row], widened(steps.thread[row])
        own, other, sight = (
            _key(threads, thread, widened(steps.task[row])),
            widened(steps.other[row]),
            threads.sight[thread],
        )
        host, top = widened(threads.host[thread]), widened(threads.top[thread])
        on_top = Step.IGNORED.value if top == NONE else frames.step[top]
        sees_resumptions = sight >= Sight.RESUMPTIONS.value
        if not sight:
            continue
        if step == Step.RESUMES.value or (step == Step.STARTS.value and not sees_resumptions):
            _resume(state, threads, frames, row, thread, time, life_of(state, own))
        elif step == Step.LEAVES.value or (step == Step.RETURNS.value and not sees_resumptions):
            while threads.top[thread] != NONE and frames.step[threads.top[thread]] != Step.RESUMES.value:
                _pop(state, threads, frames, thread, time)
            if threads.top[thread] != NONE:
                if runs_on(state, host, thread) and sight == Sight.ENDS.value and not lives.is_delegate[host]:
                    begin_segment(state, host, widened(AWAITS), time, thread, none)
                _pop(state, threads, frames, thread, time)
        elif step == Step.NOTIFIES.value or step == Step.ENDS.value or step == Step.JOINS.value:
            task = life_of(state, own)
            if on_top == Step.NOTIFIES.value and lives.last[task] == NONE and frames.task[top] != task:
                join(lives, widened(frames.task[top]), task)
            if step != Step.JOINS.value:
                finish(state, task, time)
            if step == Step.NOTIFIES.value:
                _push(threads, frames, row, thread, widened(step), task, none)
        elif step == Step.HAS_NOTIFIED.value:
            if on_top == Step.NOTIFIES.value:
                _pop(state, threads, frames, thread, time)
        elif step == Step.SUSPENDS_FIRST.value:
            _suspend(state, threads, row, thread, time, new_life(state, own))
        elif step == Step.AWAITS.value and (own != NONE or not sees_resumptions):
            _await(state, threads, frames, steps, row)
        elif step == Step.QUEUED.value:
            task = life_of(state, own)
            if lives.last[task] != NONE or lives.done_ns[task] != UNKNOWN:
                task = new_life(state, own)
            lives.is_delegate[task], threads.last_delegate[thread] = True, task
            _suspend(state, threads, row, thread, time, task)
        elif step == Step.UNWRAPS.value and threads.last_delegate[thread] != NONE:
            join(lives, widened(threads.last_delegate[thread]), new_life(state, own))
        elif step == Step.BLOCKS.value:
            segment = none
            if runs_on(state, host, thread):
                segment = begin_segment(state, host, widened(BLOCKS), time, thread, row)
                wait_for(state, segment, _key(threads, thread, other), time)
            _push(threads, frames, row, thread, widened(step), host, segment)
        elif step == Step.WAIT_ENDS.value and other:
            _end_wait(state, threads, frames, steps, row)
        elif step == Step.DEQUEUES.value or step == Step.LOSES_EVENTS.value:
            is_loss = step == Step.LOSES_EVENTS.value
            # No frame outlasts a work item. If one seems to, its end was lost.
            if is_loss or (top != NONE and sight > Sight.WAITS.value):
                _forget(state, threads, frames, thread)
                lost_ns = time
            _start_afresh(state, threads, frames, thread, time)
            threads.queued_ns[thread] = 0 if is_loss else queued_ns[other]
        elif step >= Step.BEGINS_HTTP_REQUEST.value:
            if step == Step.BEGINS_HTTP_REQUEST.value and sight == Sight.WAITS.value:
                _start_afresh(state, threads, frames, thread, time)
                host = thread
            if runs_on(state, host, thread):
                before = lives.last[host]
                if step == Step.ENDS_REQUEST.value:
                    state.last_of_request[other] = before
                    confirm(state, host)
                segment = begin_segment(state, host, widened(RUNS), time, thread, none)
                cuts.is_open[segment] = cuts.is_open[before] or (
                    sight == Sight.WAITS.value and host != thread
                )
                if step != Step.ENDS_REQUEST.value:
                    state.first_of_request[other] = threads.last_request[thread] = segment
                if step == Step.BEGINS_HTTP_REQUEST.value:  # it is never a part of what came before
                    cuts.previous[segment] = NONE
        threads.last_ns[thread] = time
    for task in range(state.counts[0]):
        segment = widened(lives.last[task])
        if segment != NONE and cuts.end_ns[segment] == OPEN:
            if cuts.phase[segment] == AWAITS and cuts.start_ns[segment] <= lost_ns:
                abandon(state, task)
            else:
                cuts.is_open[segment] |= cuts.phase[segment] == AWAITS or cuts.phase[segment] == BLOCKS
                end_segment(state, task, max(end_ns[cuts.thread[segment]], cuts.start_ns[segment]))


@inlined_kernel
def _key(threads: _Threads, thread: int, task_id: int) -> int:
    return widened(threads.process[thread]) << 32 | task_id & 0xFFFFFFFF if task_id else widened(NONE)


@inlined_kernel
def _push(
    threads: _Threads, frames: _Frames, row: int, thread: int, step: int, task: int, interrupted: int
) -> None:
    frames.below[row], threads.top[thread] = threads.top[thread], row
    frames.step[row], frames.task[row], frames.interrupted[row] = step, task, interrupted


@lean_kernel
def _pop(state: Replay, threads: _Threads, frames: _Frames, thread: int, time: int) -> None:
    top, cuts = threads.top[thread], state.cuts
    threads.top[thread] = frames.below[top]
    if frames.step[top] == Step.NOTIFIES.value:
        return
    if frames.step[top] == Step.RESUMES.value and runs_on(state, widened(threads.host[thread]), thread):
        end_segment(state, widened(threads.host[thread]), time)
    host, interrupted = widened(frames.task[top]), frames.interrupted[top]
    threads.host[thread] = host
    if interrupted != NONE and cuts.end_ns[interrupted] == OPEN:
        segment = begin_segment(state, host, widened(RUNS), time, thread, widened(NONE))
        if threads.sight[thread] == Sight.WAITS.value:
            cuts.is_open[segment] = host != thread
            if cuts.phase[interrupted] == DISPLACED:  # or else the thread had long left what it ran before
                cuts.previous[segment], cuts.is_open[interrupted] = NONE, True


@lean_kernel
def _forget(state: Replay, threads: _Threads, frames: _Frames, thread: int) -> None:
    """Ends what runs on the thread with its last known step."""
    task, cuts = widened(threads.host[thread]), state.cuts
    while True:
        segment, top = state.lives.last[task], threads.top[thread]
        if segment != NONE and cuts.phase[segment] != AWAITS and cuts.thread[segment] == thread:
            end_segment(state, task, max(threads.last_ns[thread], cuts.start_ns[segment]))
        if top == NONE:
            break
        task, threads.top[thread] = widened(frames.task[top]), frames.below[top]
    threads.host[thread], threads.last_delegate[thread] = thread, NONE


@lean_kernel
def _start_afresh(state: Replay, threads: _Threads, frames: _Frames, thread: int, time: int) -> None:
    while threads.top[thread] != NONE:
        _pop(state, threads, frames, thread, time)
    state.cuts.previous[begin_segment(state, thread, widened(RUNS), time, thread, widened(NONE))] = NONE


@lean_kernel
def _resume(
    state: Replay, threads: _Threads, frames: _Frames, row: int, thread: int, time: int, task: int
) -> None:
    lives, cuts, top = state.lives, state.cuts, threads.top[thread]
    sees_returns = threads.sight[thread] > Sight.WAITS.value
    if not sees_returns and top != NONE and frames.step[top] == Step.RESUMES.value:
        _pop(state, threads, frames, thread, time)
    host, wait = widened(threads.host[thread]), lives.last[task]
    if is_in(state, task, widened(AWAITS)):
        ready_ns, awaited = time - threads.queued_ns[thread], cuts.awaited[wait]
        if lives.is_delegate[task]:
            ready_ns = 0
        elif awaited != NONE and lives.done_ns[awaited] != UNKNOWN:
            ready_ns = min(ready_ns, lives.done_ns[awaited])
        end_segment(state, task, time)
        cuts.ready_ns[wait] = max(ready_ns, cuts.start_ns[wait])
        if sees_returns and host != thread:
            cuts.released_by[wait], cuts.released_at[wait] = host, lives.entered_by[host]
    threads.queued_ns[thread], interrupted = 0, widened(NONE)
    if runs_on(state, host, thread):
        interrupted = begin_segment(state, host, widened(DISPLACED), time, thread, widened(NONE))
    _push(threads, frames, row, thread, widened(Step.RESUMES.value), host, interrupted)
    threads.host[thread] = task
    cuts.is_open[begin_segment(state, task, widened(RUNS), time, thread, widened(NONE))] = not sees_returns


@lean_kernel
def _suspend(state: Replay, threads: _Threads, row: int, thread: int, time: int, task: int) -> int:
    """A task that its host has called, and not resumed."""
    lives, cuts, host = state.lives, state.cuts, widened(threads.host[thread])
    last, before = lives.last[task], NONE
    if runs_on(state, host, thread):
        before = lives.last[host]
        rest = begin_segment(state, host, widened(RUNS), time, thread, widened(NONE))
        cuts.is_open[rest] = cuts.is_open[before]
        if last != NONE and threads.sight[thread] < Sight.RESUMPTIONS.value and host == thread:
            cuts.previous[rest] = NONE  # it was resumed unseen, and is the last to leave the thread
    abandon(state, task)
    segment = begin_segment(state, task, widened(AWAITS), time, thread, row)
    if last == NONE or last < threads.last_request[thread]:
        cuts.previous[segment] = before
    lives.entered_by[task], lives.entered_in[task] = row, before
    return segment


@lean_kernel
def _await(state: Replay, threads: _Threads, frames: _Frames, steps: Steps, row: int) -> None:
    lives, cuts = state.lives, state.cuts
    time, thread = steps.time_ns[row], widened(steps.thread[row])
    own = _key(threads, thread, widened(steps.task[row]))
    task = life_of(state, own)
    if lives.done_ns[task] != UNKNOWN:
        task = new_life(state, own)
    segment = widened(lives.last[task])
    if task == threads.host[thread] and runs_on(state, task, thread):
        confirm(state, task)
        segment = begin_segment(state, task, widened(AWAITS), time, thread, row)
        if threads.sight[thread] == Sight.WAITS.value:
            _pop(state, threads, frames, thread, time)
    elif not (  # or else it has just SUSPENDED_FIRST at this await
        is_in(state, task, widened(AWAITS))
        and cuts.start_ns[segment] == threads.last_ns[thread]
        and cuts.awaited[segment] == NONE
        and cuts.step[segment] != NONE
    ):
        segment = _suspend(state, threads, row, thread, time, task)
    wait_for(state, segment, _key(threads, thread, widened(steps.other[row])), time)


@lean_kernel
def _end_wait(state: Replay, threads: _Threads, frames: _Frames, steps: Steps, row: int) -> None:
    lives, cuts = state.lives, state.cuts
    time, thread = steps.time_ns[row], widened(steps.thread[row])
    awaited, sight = life_of(state, _key(threads, thread, widened(steps.other[row]))), threads.sight[thread]
    has_just_run = sight == Sight.WAITS.value and threads.host[thread] == awaited
    if has_just_run and frames.step[threads.top[thread]] == Step.RESUMES.value:
        confirm(state, awaited)
        _pop(state, threads, frames, thread, time)
    top = threads.top[thread]
    if top != NONE and frames.step[top] == Step.BLOCKS.value and steps.other[top] == steps.other[row]:
        _pop(state, threads, frames, thread, time)
    elif sight < Sight.RESUMPTIONS.value:
        finish(state, awaited, time)
        wait = lives.woken_next[awaited]
        while wait != NONE and (cuts.phase[wait] != AWAITS or cuts.end_ns[wait] != OPEN):
            wait = cuts.next_waiter[wait]
        lives.woken_next[awaited] = wait
        is_sole = wait != NONE and lives.first_waiter[awaited] == lives.last_waiter[awaited]
        if wait != NONE and not is_sole:  # the event does not say which of them goes on
            end_segment(state, widened(cuts.task[wait]), time)
        task = widened(cuts.task[wait]) if is_sole else new_life(state, widened(NONE))
        _resume(state, threads, frames, row, thread, time, task)
