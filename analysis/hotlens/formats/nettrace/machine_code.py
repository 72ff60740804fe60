"""The processes, mappings and symbols of the provider Universal.System, which `dotnet-trace collect-linux`
and `hotlens record` write.

Layouts are from UniversalProviders.md in microsoft/perfview and the exporter in microsoft/one-collect.
"""

from collections import defaultdict
from collections.abc import Hashable, Set
from dataclasses import replace
from enum import IntEnum
from typing import Any, NamedTuple

import construct
import numpy as np

from hotlens.binary.columns import each_row
from hotlens.formats.nettrace.recorder_events import CUT_NAME, KERNEL_NAME
from hotlens.ingest.address_map import ALWAYS, FOREVER, Mapping
from hotlens.ingest.addresses import UNNAMED_SUFFIX
from hotlens.ingest.builder import Symbol, TraceBuilder
from hotlens.ingest.events import Events, each_payload
from hotlens.ingest.resolving import ResolvedStacks
from hotlens.model.code import NO_MODULE, Function, Module, Origin
from hotlens.runtimes.clr import perf_map
from hotlens.runtimes.clr.inline_tree import ALLOCATION
from hotlens.runtimes.clr.methods import ManagedCode, module_name
from hotlens.runtimes.native.demangling import demangle, short_name


class _Event(IntEnum):
    EXISTING_PROCESS = 0
    PROCESS_CREATE = 1
    PROCESS_EXIT = 2
    MAPPING = 3
    SYMBOL = 4


_NUMBER = construct.VarInt
_TEXT = construct.Prefixed(construct.Int16ul, construct.GreedyBytes)
_PROCESS = construct.Struct(namespace_pid=_NUMBER, name=_TEXT)
_LAYOUTS = {
    _Event.EXISTING_PROCESS: _PROCESS,
    _Event.PROCESS_CREATE: _PROCESS,
    _Event.PROCESS_EXIT: construct.Struct(),
    _Event.MAPPING: construct.Struct(id=_NUMBER, start=_NUMBER, end=_NUMBER, offset=_NUMBER, name=_TEXT),
    _Event.SYMBOL: construct.Struct(id=_NUMBER, mapping=_NUMBER, start=_NUMBER, end=_NUMBER, name=_TEXT),
}
SYSTEM_EVENTS = frozenset(_LAYOUTS)

_JIT_MEMORY = "/memfd:doublemapper"
_IMAGE_LAYER = 0
_SYMBOL_LAYER = 2
"""Above the runtime's own method events, which know only what was compiled during the recording and would
spell the same method another way."""
_LARGEST = 2**62
_MATH = frozenset(
    {
        *("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atan2", "Atanh", "Cbrt", "Cos", "Cosh", "Exp", "Log"),
        *("Log10", "Log2", "Pow", "Sin", "SinCos", "Sinh", "Tan", "Tanh"),
    }
)
"""The methods of System.Math that are calls of the C library."""


class _Range(NamedTuple):
    time_ns: int
    mapping: int
    start: int
    end: int  # inclusive
    name: str
    file_offset: int


class Image(NamedTuple):
    """Code in a file, without a symbol."""

    module: Module
    file_offset: int


class _Native(NamedTuple):
    module: Module | None
    name: str


class MachineCode:
    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self._mappings: dict[int, list[_Range]] = defaultdict(list)
        self._symbols: dict[int, list[_Range]] = defaultdict(list)
        self.unreadable_events = 0

    def __bool__(self) -> bool:
        return bool(self._mappings)

    def add(self, event_id: int, events: Events) -> None:
        kind, payloads = _Event(event_id), each_payload(events.payloads)
        for time_ns, process, payload in each_row(events.time_ns, events.process, payloads):
            try:
                fields = _LAYOUTS[kind].parse(payload)
            except construct.ConstructError:
                self.unreadable_events += 1
            else:
                self._take(kind, time_ns, process, fields)

    def _take(self, kind: _Event, time_ns: int, process: int, fields: Any) -> None:
        processes, name = self._builder.processes, fields.get("name", b"").decode("utf-8", "replace")
        if kind == _Event.PROCESS_EXIT:
            processes[process] = replace(processes[process], end_ns=time_ns)
        elif kind in (_Event.EXISTING_PROCESS, _Event.PROCESS_CREATE):
            start_ns = time_ns if kind == _Event.PROCESS_CREATE else None
            processes[process] = replace(processes[process], name=name or None, start_ns=start_ns)
        elif not 0 <= fields.end - fields.start < _LARGEST or fields.end >= 2**64:
            self.unreadable_events += 1
        elif kind == _Event.MAPPING:
            offset = fields.offset % _LARGEST
            self._mappings[process].append(_Range(time_ns, fields.id, fields.start, fields.end, name, offset))
        else:
            self._symbols[process].append(_Range(time_ns, fields.mapping, fields.start, fields.end, name, 0))

    def map_code(self) -> list[ManagedCode]:
        """Call once, when all events are in. Returns every distinct managed method."""
        placed: list[tuple[Mapping, Hashable]] = []
        jitted: dict[ManagedCode, None] = {}
        precompiled: dict[ManagedCode, None] = {}
        for process, mappings in self._mappings.items():
            mappings.sort(key=lambda each: each.time_ns)
            lives: dict[int, list[tuple[_Range, int]]] = defaultdict(list)
            for mapping, until_ns in zip(mappings, _replaced_at(mappings), strict=True):
                lives[mapping.mapping].append((mapping, until_ns))
                if module := _module_of(mapping.name):
                    place = _place(process, mapping, mapping.time_ns, until_ns, _IMAGE_LAYER)
                    placed.append((place, Image(module, mapping.file_offset)))
            # Some symbols end on the next one's first byte. Of two that hold an address, the later one wins.
            for symbol in sorted(self._symbols[process], key=lambda each: each.start):
                earlier = [life for life in lives[symbol.mapping] if life[0].time_ns <= symbol.time_ns]
                if not earlier:
                    continue
                mapping, until_ns = earlier[-1]
                module = _module_of(mapping.name)
                code: Hashable
                if method := perf_map.jitted_method(symbol.name):
                    code, jitted[method] = method, None
                elif (
                    module
                    and mapping.name.endswith(".dll")
                    and (method := perf_map.precompiled_method(symbol.name, module.name))
                ):
                    code, precompiled[method] = method, None
                else:
                    code = _Native(module, demangle(symbol.name))
                placed.append((_place(process, symbol, mapping.time_ns, until_ns, _SYMBOL_LAYER), code))
        respelled = perf_map.as_jitted(precompiled, jitted)
        for place, code in placed:
            self._builder.address_map.add(
                place, respelled.get(code, code) if isinstance(code, ManagedCode) else code
            )
        return list(jitted | {respelled.get(code, code): None for code in precompiled})

    def symbols(self, resolved: ResolvedStacks) -> dict[Hashable, Symbol]:
        """Of all code but managed methods. Code of one name is one function, whichever process ran it."""
        builder = self._builder
        functions: dict[tuple[str, str], int] = {}
        symbols: dict[Hashable, Symbol] = {None: Symbol(builder.placeholder(f"?{UNNAMED_SUFFIX}"))}
        for code in resolved.codes:
            if isinstance(code, Image):
                name = code.module.name + UNNAMED_SUFFIX
            elif isinstance(code, _Native):
                name = code.name
            else:
                continue
            key = code.module.name if code.module else "", name
            if key == ("", CUT_NAME):
                functions[key] = builder.placeholder(CUT_NAME)
            elif key not in functions:
                module = builder.module(code.module) if code.module else NO_MODULE
                origin = Origin(name) if isinstance(code, _Native) and code.module else None
                functions[key] = builder.add_function(Function(name, short_name(name), module, origin=origin))
            symbols[code] = Symbol(functions[key])
        return symbols


def callee_names(code: Hashable) -> Set[str] | None:
    """How IL may call this code. None for what no call leads to."""
    if not isinstance(code, Image | _Native) or code == _Native(None, KERNEL_NAME):
        return None
    module = code.module.name if code.module else ""
    if module.startswith("libm."):
        return _MATH
    if module.startswith("libcoreclr."):
        return {ALLOCATION}
    return {code.name} if isinstance(code, _Native) else set()


def with_file_offsets(resolved: ResolvedStacks) -> ResolvedStacks:
    """A frame without a symbol is placed in its file, not in its mapping."""
    base = np.array([code.file_offset if isinstance(code, Image) else 0 for code in resolved.codes], np.int64)
    return replace(resolved, frame_offset=resolved.frame_offset + base[resolved.frame_code])


def _module_of(path: str) -> Module | None:
    """None for memory that is no file's."""
    if not path or path.startswith((_JIT_MEMORY, "//anon")):
        return None
    path = path.removesuffix(" (deleted)")
    return Module(module_name(path), path)


def _place(process: int, held: _Range, mapped_ns: int, until_ns: int, layer: int) -> Mapping:
    start = held.start - (held.start >> 63 << 64)
    return Mapping(process, start, held.end - held.start + 1, mapped_ns or ALWAYS, until_ns, layer)


def _replaced_at(mappings: list[_Range]) -> list[int]:
    """When another file took each mapping's start, as after exec or dlclose. Unmapping is not recorded."""
    start, end = np.array([(each.start, each.end) for each in mappings], np.uint64).T
    time_ns = np.array([each.time_ns for each in mappings], np.int64)
    numbers: dict[str, int] = {}
    file = np.array([numbers.setdefault(each.name, len(numbers)) for each in mappings])
    until_ns = np.full(len(mappings), FOREVER, np.int64)
    for new in np.flatnonzero(time_ns > time_ns[0])[::-1].tolist():
        covered = (start >= start[new]) & (start < end[new]) & (time_ns < time_ns[new]) & (file != file[new])
        until_ns[covered] = time_ns[new]
    return list(until_ns.tolist())
