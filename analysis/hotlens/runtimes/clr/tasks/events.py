"""Reads the events of the task library as steps. Source: TplEventSource.cs in dotnet/runtime.

keyword   events                            they tell
0x1, 0x2  TaskWaitBegin, TaskWaitEnd        an await of a Task, or a blocking wait, with its stack
          TaskScheduled, TaskStarted        a delegate is queued, and starts
0x40      TaskCompleted, ...Complete        a delegate or a continuation has returned
0x8       TraceOperationBegin, ...End       an async method first suspends; a task ends
0x10      TraceOperationRelation            WhenAll or WhenAny learns of a task's end
0x20      TraceSynchronousWorkBegin, End    any continuation, also after an await of a ValueTask's source
"""

import struct
import uuid
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Bytes, Indexes, Longs
from hotlens.binary.layout import Field, Layout
from hotlens.binary.table import Table
from hotlens.ingest.events import Events

TASK_PROVIDER = "system.threading.tasks.tpleventsource"
TASK_GUID = uuid.UUID("2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5")

WAIT_BEGIN, OPERATION_BEGIN, TASK_SCHEDULED = 10, 14, 7
TASK_EVENTS = range(7, 20)
EVENTS_WITH_STACKS = frozenset({WAIT_BEGIN, OPERATION_BEGIN, TASK_SCHEDULED})


class Step(IntEnum):
    IGNORED = 0
    SUSPENDS_FIRST = auto()
    AWAITS = auto()  # `task` awaits `other`
    BLOCKS = auto()  # on `other`
    QUEUED = auto()
    WAIT_ENDS = auto()  # for `other`
    STARTS = auto()
    RETURNS = auto()  # what began with one of the last two
    RESUMES = auto()
    LEAVES = auto()
    NOTIFIES = auto()  # a finished task runs its continuations
    HAS_NOTIFIED = auto()
    ENDS = auto()
    JOINS = auto()
    UNWRAPS = auto()  # the task that Task.Run returns for an async delegate is made
    # From other events. `other` is the row of a work item or of a request.
    DEQUEUES = auto()
    LOSES_EVENTS = auto()
    BEGINS_HTTP_REQUEST = auto()
    BEGINS_ACTIVITY = auto()
    ENDS_REQUEST = auto()


class Steps(NamedTuple):
    time_ns: Longs
    thread: Indexes
    step: Bytes
    task: Indexes  # an id, or 0
    other: Indexes
    mark: Indexes  # by which the reader finds its stack


_OF_TASK = Layout(
    scheduler=Field.U32, current=Field.U32, task=Field.U32, behavior=Field.U32, waiter=Field.U32
)
_OF_OPERATION = Layout(task=Field.U32, detail=Field.U32, more=Field.U64)
_NOTIFICATION, _EXECUTION = 0, 2
_JOIN, _CHOICE = 1, 2
_SYNCHRONOUS = 1
_PLAIN_STEPS = {TASK_SCHEDULED: Step.QUEUED, 8: Step.STARTS, 9: Step.RETURNS}
# The start of an operation's name, as `detail` and `more` read it.
_ASYNC_METHOD, _UNWRAP = (struct.unpack("<Iq", name.encode("utf-16-le")) for name in ("Async:", "Task.U"))


class TaskEvents:
    def __init__(self) -> None:
        narrow = dict.fromkeys(("thread", "task", "other", "mark"), np.int32)
        self._rows = Table(time_ns=np.int64, step=np.uint8, **narrow)

    def add(self, event_id: int, events: Events, mark: Longs) -> None:
        step, task, other = _read(event_id, events)
        kept = slice(None) if step.all() else np.flatnonzero(step)
        columns = events.time_ns, events.thread, step, task, other, mark
        self._rows.add(**{name: column[kept] for name, column in zip(Steps._fields, columns, strict=True)})

    def take(self) -> Steps:
        """Once, in any order. Threads and marks are as the reader gave them."""
        return Steps(*map(self._rows.take, Steps._fields))


def _read(event_id: int, events: Events) -> tuple[Longs, Longs, Longs]:
    none = np.zeros(len(events.time_ns), np.int64)
    if event_id in (*_PLAIN_STEPS, WAIT_BEGIN, 11):
        fields = _OF_TASK.read(events.payloads)
        task, is_whole = fields.numbers("task"), fields.has("task")
        if event_id == WAIT_BEGIN:
            step = np.where(fields.numbers("behavior") == _SYNCHRONOUS, Step.BLOCKS, Step.AWAITS)
            return step * fields.has("behavior"), fields.numbers("waiter") * fields.has("waiter"), task
        if event_id == 11:
            return Step.WAIT_ENDS * is_whole, none, task
        return _PLAIN_STEPS[event_id] * is_whole, task, none
    fields = _OF_OPERATION.read(events.payloads)
    task, detail = fields.numbers("task"), fields.numbers("detail")
    match event_id:
        case 13:
            return none + Step.RETURNS, none, none
        case 14:
            is_method, is_unwrap = (
                (detail == first) & (fields.numbers("more") == rest)
                for first, rest in (_ASYNC_METHOD, _UNWRAP)
            )
            return Step.SUSPENDS_FIRST * is_method + Step.UNWRAPS * is_unwrap, task, none
        case 15:
            return Step.ENDS * fields.has("task"), task, none
        case 16:
            return Step.JOINS * ((detail == _JOIN) | (detail == _CHOICE)), task, none
        case 17:
            return (
                Step.RESUMES * (detail == _EXECUTION) + Step.NOTIFIES * (detail == _NOTIFICATION),
                task,
                none,
            )
        case 18:  # its one field is the kind of work
            return (
                Step.LEAVES * (task == _EXECUTION) + Step.HAS_NOTIFIED * (task == _NOTIFICATION),
                none,
                none,
            )
    return none, none, none
