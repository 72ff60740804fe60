"""Names the stacks of all kinds of event in one go, so that their metrics share one tree."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.formats.nettrace.machine_code import MachineCode, callee_names, with_file_offsets
from hotlens.formats.nettrace.recorder_events import CUT_NAME
from hotlens.ingest.builder import Symbol, TraceBuilder
from hotlens.ingest.resolving import ResolvedStacks, resolve_stacks
from hotlens.model.stacks import Role
from hotlens.runtimes.clr.inlining import Inlining
from hotlens.runtimes.clr.methods import MethodLog
from hotlens.runtimes.clr.symbols import managed_symbols

STACK_CAP = 100
_STUB = "[runtime stub]"


class Taken(Enum):
    """How a stack came about."""

    BY_RUNTIME = auto()
    IN_ALLOCATION = auto()  # also by the runtime
    BY_INTERRUPT = auto()
    FROM_OUTSIDE = auto()


@dataclass
class NamedStacks:
    """A row for each event that was asked about. Filled in by `name_all`."""

    stack: Indexes = field(init=False)
    is_capped: Flags = field(init=False)
    resolved: ResolvedStacks = field(init=False)

    def count_ending_in(self, is_wanted: Callable[[object], bool]) -> int:
        """The stacks whose innermost frame lies in such code."""
        resolved = self.resolved
        of_frame = np.array([is_wanted(code) for code in resolved.codes], np.bool_)[resolved.frame_code]
        return int(np.append(of_frame, False)[resolved.stacks.frame[resolved.sample_stack]].sum())


class StackNamer:
    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self._asked: list[tuple[Longs, Longs, Longs]] = []
        self._taken: list[Taken] = []
        self._answers: list[NamedStacks] = []

    def ask(self, time_ns: Longs, process: Longs, raw_stack: Longs, taken: Taken) -> NamedStacks:
        self._asked.append((time_ns, process, raw_stack))
        self._taken.append(taken)
        self._answers.append(NamedStacks())
        return self._answers[-1]

    def name_all(
        self, methods: MethodLog, machine: MachineCode, inlining: Inlining, lists_all_code: bool
    ) -> None:
        """If no event was asked about, the answers stay unfilled. With `lists_all_code`, whatever is neither
        a method nor in a file is one of the runtime's stubs."""
        builder, counts = self._builder, [len(asked[0]) for asked in self._asked]
        filled = [asked for asked in self._asked if len(asked[0])]
        if not filled:
            return

        def were(*wanted: Taken) -> Flags:
            return np.repeat([taken in wanted for taken in self._taken], counts)

        time_ns, process, raw_stack = (
            np.concatenate(column) if len(column) > 1 else column[0] for column in zip(*filled, strict=True)
        )
        known = methods.map_code(builder.address_map) + machine.map_code()
        is_capped = (builder.raw_stacks.depths() == STACK_CAP)[raw_stack]
        is_capped &= were(Taken.BY_RUNTIME, Taken.IN_ALLOCATION)
        resolved = resolve_stacks(builder.raw_stacks, builder.address_map, time_ns, process, raw_stack)
        if inlining:
            resolved, builder.il_offsets, inlined = inlining.expand(
                resolved, methods, callee_names, were(Taken.BY_INTERRUPT), were(Taken.IN_ALLOCATION)
            )
            known += inlined
        symbols = managed_symbols(builder, known, resolved)
        if machine:
            resolved = with_file_offsets(resolved)
            symbols |= machine.symbols(resolved)
            if lists_all_code:
                symbols[None] = Symbol(builder.placeholder(_STUB), role=Role.FOLDED)
        stack = builder.name_stacks(resolved, symbols)
        stack = builder.put_under(CUT_NAME, stack, is_capped)
        for answer, end, count in zip(self._answers, np.cumsum(counts).tolist(), counts, strict=True):
            rows = slice(end - count, end)
            answer.stack, answer.is_capped = stack[rows], is_capped[rows]
            answer.resolved = replace(resolved, sample_stack=resolved.sample_stack[rows])
