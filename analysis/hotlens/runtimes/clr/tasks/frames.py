"""What .NET's frames mean for following tasks, and frames for the awaits that no stack shows."""

import re
from collections.abc import Callable

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.binary.grouping import grouped
from hotlens.binary.pairs import Pairs
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.tasks.entries import Entries
from hotlens.ingest.tasks.grafting import innermost_with
from hotlens.ingest.tasks.graph import FrameKinds
from hotlens.model.code import Function
from hotlens.model.requests import Phase
from hotlens.model.stacks import ROOT, Role
from hotlens.model.trace import OR_LATER
from hotlens.model.untold_awaits import UNTOLD, packed
from hotlens.runtimes.clr.frame_roles import is_applications, qualified_name
from hotlens.runtimes.clr.tasks.links import Linked, StackFacts
from hotlens.runtimes.clr.tasks.lives import NONE, Cuts, Lives

_RUNS_DELEGATE = re.compile(
    r"System\.Threading\.Tasks\.\w*Task\w*(`\d)?::(ExecuteWithThreadLocal|InnerInvoke)$"
)
_TASK_LIBRARY = re.compile(
    r"System\.(Threading|Runtime\.CompilerServices|Diagnostics\.Tracing)\.|\w+::IL_STUB"
)


class TaskFrames:
    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        role, modules = builder.frames.role, builder.modules
        self.is_stream = self._of_functions(
            lambda function: any(method.name.endswith("MoveNextAsync") for method in function.clr_methods)
        )
        self._is_application = self._of_functions(lambda function: is_applications(function, modules))
        runs_delegate = self._of_functions(lambda function: _is_named(function, _RUNS_DELEGATE))
        self.kinds = FrameKinds(
            (role == Role.HANDOVER) | runs_delegate[builder.frames.function],
            (role == Role.PLUMBING) | (role == Role.FOLDED),
        )

    @property
    def is_application(self) -> Flags:
        return self._is_application[self._builder.frames.function]

    def facts(self, entries: Entries) -> StackFacts:
        frames, stacks = self._builder.frames, self._builder.stacks
        is_caller = self._of_functions(
            lambda function: bool(function.clr_methods) and not _is_named(function, _TASK_LIBRARY)
        )
        return StackFacts(
            stacks.parent,
            np.append(frames.function, np.int32(UNKNOWN))[stacks.frame],
            innermost_with(stacks, frames.role == Role.RESUMED_BODY),
            innermost_with(stacks, is_caller[frames.function]),
            entries.floor,
            np.append(self._of_functions(lambda each: bool(each.clr_methods))[frames.function], False)[
                stacks.frame
            ],
        )

    def add_untold(self, cuts: Cuts, lives: Lives, linked: Linked) -> Indexes:
        """Gives a frame to each await that has none, and returns each task's frame without a line."""
        builder = self._builder
        is_await = (cuts.phase == Phase.AWAITS) & (linked.function[cuts.task] != UNKNOWN)
        told = np.flatnonzero(is_await & (linked.top != ROOT))
        frame = builder.stacks.frame[linked.top[told]]
        frame_of_function = np.zeros(len(builder.functions), np.int32)
        frame_of_function[builder.frames.function[frame]] = frame
        known = np.flatnonzero(linked.function != UNKNOWN)
        untold = np.flatnonzero(is_await & (linked.top == ROOT) & (cuts.end_ns > cuts.start_ns))
        tasks: Longs = np.append(known, cuts.task[untold])
        positions = np.append(np.full(len(known), UNKNOWN), self._between(cuts, linked, told, frame, untold))
        distinct = Pairs()
        number = distinct.intern(frame_of_function[linked.function[tasks]], positions)
        originals, position = distinct.columns()
        first = builder.copy_frames(originals.astype(np.int32), Role.RESUMED_BODY)
        builder.frames.offset[first:] = position
        if builder.il_offsets is not None:
            builder.il_offsets[first:] = np.where(position == UNKNOWN, UNKNOWN, UNTOLD)
        stack = builder.lone_stacks(np.arange(first, first + len(originals), dtype=np.int32)) + number
        lone_stack = np.full(len(lives.last), ROOT, np.int32)
        lone_stack[known], linked.top[untold] = stack[: len(known)], stack[len(known) :]
        return lone_stack

    def _between(self, cuts: Cuts, linked: Linked, told: Longs, frame: Indexes, untold: Longs) -> Longs:
        """Each untold await's place among its task's others, packed."""
        offsets = self._builder.il_offsets
        if offsets is None or len(untold) == 0:
            return np.full(len(untold), UNKNOWN)
        is_needed = np.isin(cuts.task[told], cuts.task[untold], kind="table")
        told, offset = told[is_needed], offsets[frame[is_needed]].astype(np.int64)
        keys = cuts.task[told].astype(np.int64) << 32 | told
        order = np.argsort(keys)
        told = np.append(told[order], NONE)
        offset = np.append(np.where(offset < 0, UNKNOWN, offset % OR_LATER)[order], UNKNOWN)
        later = np.searchsorted(keys[order], cuts.task[untold].astype(np.int64) << 32 | untold)
        after, before = (
            np.where((told[row] != NONE) & (cuts.task[told[row]] == cuts.task[untold]), row, -1)
            for row in (later - 1, later)
        )
        # An await of a Task or of an async iterator is always told, so a loop cannot come back to it untold.
        is_stream = np.append(self.is_stream, False)[
            np.append(linked.function, UNKNOWN)[cuts.released_by[told[after]]]
        ]
        may_repeat = (cuts.awaited[told[after]] == NONE) & ~is_stream
        gap = Pairs().intern(cuts.task[untold], later)
        rows, bounds = grouped(gap)
        ordinal = np.empty(len(untold), np.int64)
        ordinal[rows] = np.arange(len(rows)) - bounds[gap[rows]]
        return packed(
            offset[after], offset[before], may_repeat.astype(np.int64), ordinal, np.diff(bounds)[gap]
        )

    def _of_functions(self, holds: Callable[[Function], bool]) -> Flags:
        return np.array([*map(holds, self._builder.functions)], np.bool_)


def _is_named(function: Function, pattern: re.Pattern[str]) -> bool:
    return bool(function.clr_methods and pattern.match(qualified_name(function.clr_methods[0])))
