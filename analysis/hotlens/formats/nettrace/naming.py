"""Names the stacks of all kinds of event in one go, so that their metrics share one tree."""

from dataclasses import dataclass, field, replace

import numpy as np

from hotlens.clr.methods import MethodLog
from hotlens.clr.symbols import managed_symbols
from hotlens.formats.nettrace.machine_code import MachineCode, with_file_offsets
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.resolving import ResolvedStacks, resolve_stacks
from hotlens.model.columns import Flags, Indexes, Longs

TRUNCATED_ROOT = "[truncated]"
STACK_CAP = 100


@dataclass
class NamedStacks:
    """A row for each event that was asked about. Filled in by `name_all`."""

    stack: Indexes = field(init=False)
    is_capped: Flags = field(init=False)
    resolved: ResolvedStacks = field(init=False)


class StackNamer:
    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self._asked: list[tuple[Longs, Longs, Longs]] = []
        self._answers: list[NamedStacks] = []

    def ask(self, time_ns: Longs, process: Longs, raw_stack: Longs) -> NamedStacks:
        self._asked.append((time_ns, process, raw_stack))
        self._answers.append(NamedStacks())
        return self._answers[-1]

    def name_all(self, methods: MethodLog, machine: MachineCode) -> None:
        """If no event was asked about, the answers stay unfilled."""
        builder, counts = self._builder, [len(asked[0]) for asked in self._asked]
        filled = [asked for asked in self._asked if len(asked[0])]
        if not filled:
            return
        time_ns, process, raw_stack = (
            np.concatenate(column) if len(column) > 1 else column[0] for column in zip(*filled, strict=True)
        )
        known = methods.map_code(builder.address_map) + machine.map_code()
        is_capped = (builder.raw_stacks.depths() == STACK_CAP)[raw_stack]
        resolved = resolve_stacks(builder.raw_stacks, builder.address_map, time_ns, process, raw_stack)
        symbols = managed_symbols(builder, known, resolved)
        if machine:  # its stacks are the kernel's, not EventPipe's
            resolved, is_capped[:] = with_file_offsets(resolved), False
            symbols |= machine.symbols(resolved)
        stack = builder.name_stacks(resolved, symbols)
        stack = builder.put_under(TRUNCATED_ROOT, stack, is_capped)
        for answer, end, count in zip(self._answers, np.cumsum(counts).tolist(), counts, strict=True):
            rows = slice(end - count, end)
            answer.stack, answer.is_capped = stack[rows], is_capped[rows]
            answer.resolved = replace(resolved, sample_stack=resolved.sample_stack[rows])
