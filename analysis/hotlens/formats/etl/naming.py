"""Names the stacks of all decoders in one go, so that their metrics share one tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.two_cores import both
from hotlens.formats.etl.images import image_symbols
from hotlens.formats.etl.lives import SYSTEM_PID, Lives
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.resolving import ResolvedStacks, resolve_stacks
from hotlens.model.code import Module
from hotlens.model.stacks import ROOT
from hotlens.model.trace import IDLE_PID
from hotlens.runtimes.clr.methods import ManagedCode
from hotlens.runtimes.clr.symbols import managed_symbols

BROKEN_ROOT = "BROKEN"

_THREAD_STARTER, _KERNEL_IMAGE = "ntdll", "ntoskrnl"


@dataclass
class NamedStacks:
    """A row for each event that was asked about. Filled in before decoders report."""

    stack: Indexes = field(init=False)
    is_broken: Flags = field(init=False)
    ends_in_image: Flags = field(init=False)  # its innermost frame has a module but no name
    ends_nowhere: Flags = field(init=False)  # its innermost frame is in no known code


class StackNamer:
    def __init__(self, builder: TraceBuilder, lives: Lives) -> None:
        self._builder, self._lives = builder, lives
        self._asked: list[tuple[Longs, Indexes, Indexes, Flags]] = []
        self._answers: list[NamedStacks] = []

    def ask(self, time_ns: Longs, thread: Indexes, raw_stack: Indexes, is_walked: Flags) -> NamedStacks:
        """A stack that was not walked, being only an instruction pointer, cannot be broken."""
        self._asked.append((time_ns, thread, raw_stack, is_walked))
        self._answers.append(NamedStacks())
        return self._answers[-1]

    def name_all(self, managed: Sequence[ManagedCode]) -> None:
        builder, counts = self._builder, [len(asked[0]) for asked in self._asked]
        time_ns, thread, raw_stack, is_walked = (
            np.concatenate(column) if len(column) > 1 else column[0]
            for column in zip(*self._asked, strict=True)
        )
        self._asked.clear()
        process = self._lives.process_of(thread)
        resolved = resolve_stacks(builder.raw_stacks, builder.address_map, time_ns, process, raw_stack)
        symbols, is_broken = both(
            lambda: image_symbols(builder, resolved.codes) | managed_symbols(builder, managed, resolved),
            lambda: is_walked & (resolved.sample_stack != ROOT) & ~self._has_root(resolved, process),
        )
        stack = builder.put_under(BROKEN_ROOT, builder.name_stacks(resolved, symbols), is_broken)

        leaf = np.append(resolved.frame_code, np.int32(-1))[resolved.stacks.frame[resolved.sample_stack]]
        in_image = np.array([*(isinstance(code, Module) for code in resolved.codes), False])[leaf]
        nowhere = np.array([*(code is None for code in resolved.codes), False])[leaf]
        for answer, end, count in zip(self._answers, np.cumsum(counts).tolist(), counts, strict=True):
            rows = slice(end - count, end)
            answer.stack, answer.is_broken = stack[rows], is_broken[rows]
            answer.ends_in_image, answer.ends_nowhere = in_image[rows], nowhere[rows]

    def _has_root(self, resolved: ResolvedStacks, process: Longs) -> Flags:
        """Whether the outermost frame is where a thread can start: in ntdll, in the process's own
        module or, for the kernel's threads, in the kernel."""
        numbers = {_THREAD_STARTER: 0}
        module_of_code = [numbers.setdefault(_module_name(code), len(numbers)) for code in resolved.codes]
        own_module = [
            numbers.get(
                _KERNEL_IMAGE if each.pid in (IDLE_PID, SYSTEM_PID) else (each.name or "\0").lower(), 0
            )
            for each in self._builder.processes
        ]
        parent = resolved.stacks.parent
        outermost = np.where(parent <= ROOT, np.arange(len(parent), dtype=np.int32), parent)
        while not np.array_equal(higher := outermost[outermost], outermost):
            outermost = higher
        module_of_frame = np.append(np.array(module_of_code, np.int32)[resolved.frame_code], np.int32(-1))
        module = module_of_frame[resolved.stacks.frame[outermost[resolved.sample_stack]]]
        has_root: Flags = (module == 0) | (module == np.array(own_module, np.int32)[process])
        return has_root


def _module_name(code: object) -> str:
    module = code.module if isinstance(code, ManagedCode) else code
    return module.name.lower() if isinstance(module, Module) else ""
