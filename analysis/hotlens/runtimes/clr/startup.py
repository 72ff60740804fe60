"""Times the JIT and the assembly loader. Source of the layouts: ClrEtwAll.man in dotnet/runtime.

Both log a start and an end on the thread that does the work, and each can call the other: compiling a method
loads the assemblies that it uses, and a load may run a resolver that has to be compiled. Time counts only for
the innermost.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, each_row
from hotlens.binary.layout import Field, Layout
from hotlens.ingest.events import Events
from hotlens.model.code import NO_MODULE, ClrMethod, Module
from hotlens.model.startup import AssemblyLoads, Compilations, StartupLog
from hotlens.runtimes.clr import layouts
from hotlens.runtimes.clr.methods import MethodLog, module_name

_COMPILED, _COMPILING, _MODULE_LOADED, _LOADING, _LOADED = 143, 145, 152, 290, 291
STARTUP_EVENTS = frozenset({_COMPILED, _COMPILING, _MODULE_LOADED, _LOADING, _LOADED})
"""Of the runtime provider."""

_COMPILING_FIELDS = Layout(method_id=Field.U64)
_LOAD_FIELDS = Layout(clr_instance=Field.U16, name=Field.WIDE_TEXT, path=Field.WIDE_TEXT)

_TIER_SHIFT, _TIER_MASK = 7, 0x7  # in a method's flags; the values are JitOptimizationTier in method.hpp
_OPTIMIZED_TIERS, _INSTRUMENTED_TIER = (4, 7), 6
_DEEPEST_NESTING = 64


class _Event(NamedTuple):
    time_ns: int
    event_id: int
    process: int
    thread: int
    subject: int | str  # a method's id, or an assembly's name
    tier: int


@dataclass
class _Job:
    start: _Event
    outer: "_Job | None"
    end: _Event | None = None
    inner_ns: int = 0
    is_repeated: bool = False  # the method had been compiled before


class StartupEvents:
    def __init__(self) -> None:
        self._events: list[_Event] = []

    def add(self, event_id: int, events: Events) -> None:
        payloads, tier = events.payloads, np.zeros_like(events.time_ns)
        if event_id == _COMPILING:
            subjects = _COMPILING_FIELDS.read(payloads).numbers("method_id").tolist()
        elif event_id == _COMPILED:
            records = layouts.METHOD.read(payloads)
            subjects = records.numbers("method_id").tolist()
            tier = records.numbers("flags") >> _TIER_SHIFT & _TIER_MASK
        elif event_id == _MODULE_LOADED:
            subjects = [module_name(path) for path in layouts.MODULE.read(payloads).texts("il_path")]
        else:
            records = _LOAD_FIELDS.read(payloads)
            # A load from a path starts without a name.
            names = zip(records.texts("name"), records.texts("path"), strict=True)
            subjects = [module_name(path) or name.partition(",")[0] for name, path in names]
        rows = each_row(events.time_ns, events.process, events.thread, subjects, tier)
        self._events += (_Event(time_ns, event_id, *rest) for time_ns, *rest in rows)

    def assemble(self, methods: MethodLog) -> StartupLog | None:
        self._events.sort(key=lambda event: event.time_ns)
        jobs = list(self._finished_jobs())
        tiering_threads = {end.thread for _, end in jobs if end.tier in _OPTIMIZED_TIERS}
        numbers: dict[ClrMethod, int] = {}
        modules: dict[Module, int] = {}
        assemblies: dict[str, int] = {}
        compiled: list[tuple[int, ...]] = []
        loaded: list[tuple[int, ...]] = []
        for job, end in jobs:
            start_ns, own_ns = job.start.time_ns, end.time_ns - job.start.time_ns - job.inner_ns
            is_background = _is_background(job, tiering_threads)
            if isinstance(name := job.start.subject, str):
                assembly = assemblies.setdefault(name, len(assemblies))
                loaded.append((end.process, start_ns, own_ns, is_background, assembly))
            elif found := methods.compiled_before(end.thread, name, end.time_ns):
                module, method = found[0]
                place = (
                    numbers.setdefault(method, len(numbers)),
                    modules.setdefault(module, len(modules)) if isinstance(module, Module) else NO_MODULE,
                )
                compiled.append(
                    (end.process, end.thread, start_ns, end.time_ns, own_ns, is_background, *place)
                )
        for event in self._events:
            if event.event_id == _MODULE_LOADED and event.subject:
                assembly = assemblies.setdefault(str(event.subject), len(assemblies))
                loaded.append((event.process, event.time_ns, UNKNOWN, False, assembly))
        if not compiled and not loaded:
            return None
        return StartupLog(
            tuple(numbers), tuple(modules), tuple(assemblies), _compilations(compiled), _loads(loaded)
        )

    def _finished_jobs(self) -> Iterator[tuple[_Job, _Event]]:
        """A job whose end never comes, as when it throws, is dropped when one around it ends."""
        begun: dict[int, list[_Job]] = defaultdict(list)
        known_methods: set[tuple[int, int | str]] = set()
        for event in self._events:
            jobs = begun[event.thread]
            if event.event_id in (_COMPILING, _LOADING):
                del jobs[:-_DEEPEST_NESTING]
                jobs.append(_Job(event, jobs[-1] if jobs else None))
                continue
            depth = next((at for at in reversed(range(len(jobs))) if _ends(event, jobs[at].start)), None)
            if depth is not None:
                job = jobs[depth]
                job.end, job.is_repeated = event, (event.process, event.subject) in known_methods
                job.inner_ns += sum(dropped.inner_ns for dropped in jobs[depth + 1 :])
                del jobs[depth:]
                if job.outer:
                    job.outer.inner_ns += event.time_ns - job.start.time_ns
                yield job, event
            if event.event_id == _COMPILED:
                known_methods.add((event.process, event.subject))


def _ends(end: _Event, start: _Event) -> bool:
    kinds = start.event_id, end.event_id
    return kinds in ((_COMPILING, _COMPILED), (_LOADING, _LOADED)) and start.subject == end.subject


def _is_background(job: _Job, tiering_threads: set[int]) -> bool:
    """The instrumented tier is a hot method's next step, but also the first of a method with a loop. What a
    background job needs is background too."""
    while job.outer and job.outer.end:
        job = job.outer
    if job.end and job.end.tier == _INSTRUMENTED_TIER:
        return job.is_repeated or job.end.thread in tiering_threads
    return job.end is not None and job.end.tier in _OPTIMIZED_TIERS


def _compilations(rows: list[tuple[int, ...]]) -> Compilations:
    columns = np.array(rows, np.int64).reshape(-1, 8).T.copy()
    process, thread, _, _, _, _, method, module = columns.astype(np.int32)
    start_ns, end_ns, own_ns, is_background = columns[2:6]
    return Compilations(process, thread, start_ns, end_ns, own_ns, is_background != 0, method, module)


def _loads(rows: list[tuple[int, ...]]) -> AssemblyLoads:
    process, start_ns, own_ns, is_background, assembly = np.array(rows, np.int64).reshape(-1, 5).T.copy()
    return AssemblyLoads(
        process.astype(np.int32), start_ns, own_ns, is_background != 0, assembly.astype(np.int32)
    )
