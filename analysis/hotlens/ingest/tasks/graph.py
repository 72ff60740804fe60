"""What a runtime tells of its tasks.

A *task* is one call of an async method from its first suspension on, a queued delegate, or a thread while it
runs neither. Its life is a row of *segments*. A *link* puts a task under a segment of another: the await that
waits for it, or else the code that started it.

Frames are given as a part of a recorded stack: from the node `top` outwards, up to `floor` and without it.
"""

from typing import NamedTuple

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs

NONE = -1


class TaskSegments(NamedTuple):
    """In the order of their starts. Those of one task do not overlap. model/requests.py explains most."""

    task: Indexes
    start_ns: Longs
    ready_ns: Longs
    end_ns: Longs
    phase: Bytes
    is_open: Flags  # its end was not recorded: a run may have ended earlier, and a wait later
    thread: Indexes
    top: Indexes  # the task's own frames while it waits; both are ROOT if it runs
    floor: Indexes
    request: Indexes  # where the runtime tells; any other takes that of its task's link


class Tasks(NamedTuple):
    is_thread: Flags
    lone_stack: Indexes  # its function's frame without a line, or ROOT


class Links(NamedTuple):
    """A task with several links has them to awaits that do not overlap."""

    task: Indexes
    segment: Indexes
    top: Indexes  # the frames between that segment's and the task's
    floor: Indexes
    is_part: Flags
    """The task is part of that code for all its life. If not, a link to an await holds only from the await's
    start, and one to a run only in a request that outlasts the task."""


class TaskGraph(NamedTuple):
    segments: TaskSegments
    tasks: Tasks
    links: Links


class FrameKinds(NamedTuple):
    """For each frame."""

    hands_over: Flags  # the frames past it are those of a task that it runs
    is_plumbing: Flags  # may stand between such a frame and the task's first
