"""Makes a Trace of samples whose frames are names."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hotlens import limits
from hotlens.binary.columns import UNKNOWN, Indexes
from hotlens.errors import TraceError
from hotlens.ingest.builder import NO_STACK_RECORDED, TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.model.code import ClrMethod
from hotlens.model.notes import Note, counted
from hotlens.model.trace import Metric, Process, Thread, Trace
from hotlens.named_frames.call import Call, Owner
from hotlens.named_frames.functions import add_functions
from hotlens.named_frames.libraries import with_libraries
from hotlens.named_frames.lines import Skipped
from hotlens.named_frames.stacks import PackedStacks
from hotlens.named_frames.unnamed import note_unnamed

NANOSECONDS = {"nanoseconds": 1, "microseconds": 10**3, "milliseconds": 10**6, "seconds": 10**9}
SAMPLES = "samples"

_LARGEST = 2.0**62
_FRACTIONS = ("thousandths", "millionths", "billionths", "trillionths", "quadrillionths")
_FINE_ENOUGH = 10**4  # times the unit, for the smallest weight


@dataclass
class Samples:
    """The rows of one metric. The weights of the unit "ms" are nanoseconds."""

    id: str
    unit: str
    estimated: bool = False
    part_of: str | None = None
    lasts: bool = False
    thread: "array[int]" = field(default_factory=lambda: array("i"))
    stack: "array[int]" = field(default_factory=lambda: array("i"))
    weight: "array[float]" = field(default_factory=lambda: array("d"))
    count: "array[float]" = field(default_factory=lambda: array("d"))
    time_ns: "array[int]" = field(default_factory=lambda: array("q"))  # of every row, or of none

    def add(
        self, thread: int, stack: int, weight: float, count: float = 1, time_ns: int | None = None
    ) -> None:
        self.thread.append(thread)
        self.stack.append(stack)
        self.weight.append(weight)
        self.count.append(count)
        if time_ns is not None:
            self.time_ns.append(time_ns)

    def extend(self, thread: Indexes, stack: Indexes, weight: ArrayLike, count: ArrayLike) -> None:
        for column, values in (
            (self.thread, thread),
            (self.stack, stack),
            (self.weight, weight),
            (self.count, count),
        ):
            column.frombytes(np.broadcast_to(np.asarray(values, column.typecode), len(stack)).tobytes())


class Collector:
    """Number the calls and threads as they come, set `stacks`, add rows to `metrics`, and `build`."""

    def __init__(self, format_name: str) -> None:
        self.builder = TraceBuilder(format_name)
        self.calls: list[Call] = []
        self.stacks = PackedStacks.listed([])  # of calls, outermost first
        self.metrics: list[Samples] = []
        self.processes: dict[Process, int] = {}
        self._call_numbers: dict[Call, int] = {}
        self._threads: dict[tuple[int, int | str | None], int] = {}

    def call(self, call: Call) -> int:
        number = self._call_numbers.setdefault(call, len(self.calls))
        if number == len(self.calls):
            self.calls.append(call)
        return number

    def no_stack(self) -> int:
        """The call that an empty stack gets. Ask for it to give it its place among the others."""
        return self.call(Call(NO_STACK_RECORDED))

    def threads(self, owners: Sequence[Owner], of_row: Indexes) -> Indexes:
        """As `thread` of each row's owner. The owners are in the order first seen."""
        numbers = np.array([self.thread(owner) for owner in owners], np.int32)
        last_row = np.zeros(len(owners), np.int64)
        np.maximum.at(last_row, of_row, np.arange(len(of_row)))
        for owner in np.argsort(last_row).tolist():  # the last name wins
            self.thread(owners[owner])
        return numbers[of_row]

    def thread(self, owner: Owner) -> int:
        pid, process, tid, name = owner
        row = self.processes.setdefault(Process(pid, process), len(self.processes))
        threads = self.builder.threads
        number = self._threads.setdefault((row, name if tid is None else tid), len(threads))
        if number == len(threads) or name:  # a thread can get its name late
            threads[number : number + 1] = [Thread(row, tid, name)]
        return number

    def note(self, code: str, message: str, remedy: str, count: int | None = None) -> None:
        self.builder.notes.append(Note(code, message, remedy, count))

    def note_skipped(self, idle: Skipped, costly: Skipped | None = None) -> None:
        if idle.count:
            message = (
                f"Skipped {counted(idle.count, 'line')} that held no stack; the first is line {idle.first:,}."
            )
            self.note(
                "unknown-records", message, "If samples were on them, export the profile again.", idle.count
            )
        if costly and costly.count:
            message = (
                f"The cost on {counted(costly.count, 'line')} could not be read, so totals are too low; "
                f"the first is line {costly.first:,}."
            )
            remedy = "Export the profile again, with no other output in the same file."
            self.note("skipped-cost", message, remedy, costly.count)

    def note_cut(self) -> None:
        self.note("truncated", "The file ends early. Its whole samples were read.", "Copy the file again.")

    def build(self, for_times: str) -> Trace:
        """`for_times` says how to get a profile with times, should this one have none."""
        builder, metrics = self.builder, [each for each in self.metrics if each.stack]
        builder.processes = list(self.processes)
        limits.check_depth(int(self.stacks.length.max(initial=0)))
        if not metrics:
            self.note(
                "no-samples", "The profile has no samples.", "Record for longer, while the program is busy."
            )
            return replace(builder.build(), has_times=False)
        has_times = all(len(each.time_ns) == len(each.stack) for each in metrics)
        if not has_times:
            message = "The profile does not tell when its samples were taken: it has no timeline or ranges."
            self.note("no-times", message, for_times)
        stacks = self._name_stacks()
        for each in metrics:
            builder.add_metric(_metric(each, stacks, has_times))
        note_unnamed(builder, builder.metrics[0])
        trace = builder.build()
        return trace if has_times else replace(trace, has_times=False, duration_ns=builder.duration_ns)

    def _name_stacks(self) -> Indexes:
        stacks = self.stacks.filled(self.no_stack)
        calls, stacks = with_libraries(self.calls, _without_replaced(self.calls, stacks))
        named, symbols = NamedStacks(), add_functions(self.builder, calls, stacks)
        function, body, role = np.fromiter(chain.from_iterable(symbols), np.int64).reshape(-1, 3).T
        frame = named.frames(
            function,
            body=body,
            role=role,
            line=[call.running_line if 0 < call.running_line < 2**31 else UNKNOWN for call in calls],
            address=np.array([call.address for call in calls], np.uint64).view(np.int64),
        )
        rows = named.add(Runs.end_to_end(frame.take(stacks.frames), stacks.length))
        named.finish(self.builder)
        return rows


def _without_replaced(calls: Sequence[Call], stacks: PackedStacks) -> PackedStacks:
    """A body that takes over a running call is no second call."""
    replaces = np.array([call.replaces_caller for call in calls], np.bool_)
    if not replaces.any():
        return stacks
    methods: dict[ClrMethod | None, int] = {}
    method = np.array([methods.setdefault(call.method, len(methods)) for call in calls])
    places = stacks.calls_of(replaces)
    return stacks.without(places[method[stacks.frames[places - 1]] == method[stacks.frames[places]]] - 1)


def _in_fractions(weight: NDArray[np.float64]) -> tuple[NDArray[np.float64], str]:
    """Weights are kept as whole numbers, so in the largest unit that loses nothing that would show."""
    for unit in _FRACTIONS:
        weight = weight * 1000
        is_whole = np.allclose(weight, np.rint(weight), rtol=1e-9, atol=0)
        if is_whole or weight[weight > 0].min() >= _FINE_ENOUGH or weight.sum() * 1000 >= 2**53:
            return weight, unit
    if weight.max() < _FINE_ENOUGH:
        raise TraceError("it has weights far smaller than those of any real profile")
    return weight, _FRACTIONS[-1]


def _metric(samples: Samples, stacks: Indexes, has_times: bool) -> Metric:
    weight, count, unit = np.array(samples.weight), np.array(samples.count), samples.unit
    if not ((weight >= 0) & (weight < _LARGEST) & (count < _LARGEST)).all():
        raise TraceError("it has weights that are negative, or far beyond those of any real profile")
    if unit != "ms" and (weight != np.rint(weight)).any():
        (weight, unit), count = _in_fractions(weight), np.ones_like(count)
    if max(weight.sum(), count.sum()) >= _LARGEST:
        raise TraceError("its total is far beyond that of any real profile")
    time_ns = np.array(samples.time_ns, np.int64) if has_times else np.zeros(len(weight), np.int64)
    order = np.argsort(time_ns, kind="stable")
    return Metric(
        samples.id,
        unit,
        samples.estimated,
        time_ns[order],
        np.array(samples.thread, np.int32)[order],
        stacks[np.array(samples.stack)[order]],
        np.rint(weight[order]).astype(np.int64),
        samples.part_of,
        lasts=samples.lasts and has_times,
        count=np.maximum(count[order], 1).astype(np.int64) if (count > 1).any() else None,
    )
