"""Follows the lives of managed methods and modules, and enters them in the address map."""

import uuid
from collections import defaultdict
from functools import cached_property
from pathlib import PureWindowsPath
from typing import NamedTuple

from hotlens.ingest.address_map import ALWAYS, FOREVER, AddressMap, Mapping
from hotlens.ingest.events import Events
from hotlens.model.code import ClrMethod, Module, PdbIdentity
from hotlens.runtimes.clr import layouts
from hotlens.runtimes.clr.layouts import Sighting

_METHOD_LAYER = 1


class ManagedCode(NamedTuple):
    module: Module | int  # the runtime's id for a module that the trace never describes
    method: ClrMethod


class _MethodEvent(NamedTuple):
    time_ns: int
    sighting: Sighting
    process: int
    thread: int
    method_id: int
    module_id: int
    start: int
    size: int
    method: ClrMethod


class _ModuleEvent(NamedTuple):
    time_ns: int
    sighting: Sighting
    module: Module


class MethodLog:
    def __init__(self) -> None:
        self._methods: list[_MethodEvent] = []
        self._modules: dict[tuple[int, int], list[_ModuleEvent]] = defaultdict(list)

    def add_methods(self, sighting: Sighting, events: Events) -> int:
        """Returns how many events were too short to read."""
        records = layouts.METHOD.read(events.payloads)
        whole = records.has("signature")
        is_dynamic = records.numbers("flags") & layouts.DYNAMIC_METHOD_FLAG != 0
        methods = map(
            ClrMethod,
            records.texts("type_name"),
            records.texts("name"),
            records.texts("signature"),
            (records.numbers("token") * ~is_dynamic).tolist(),
        )
        numbers = map(records.numbers, ("method_id", "module_id", "start", "size"))
        columns = (events.time_ns, events.process, events.thread, *numbers)
        rows = zip(whole.tolist(), methods, *(column.tolist() for column in columns), strict=True)
        self._methods.extend(
            _MethodEvent(time_ns, sighting, process, thread, method_id, module_id, start, size, method)
            for is_whole, method, time_ns, process, thread, method_id, module_id, start, size in rows
            if is_whole
        )
        return int((~whole).sum())

    def add_modules(self, sighting: Sighting, events: Events) -> int:
        """Returns how many events were too short to read."""
        records = layouts.MODULE.read(events.payloads)
        whole = records.has("il_path")
        paths, pdb_paths = records.texts("il_path"), records.texts("pdb_path")
        guids, ages = records.blobs("pdb_guid"), records.numbers("pdb_age").tolist()
        for row in whole.nonzero()[0].tolist():
            pdb = None
            if any(guids[row]):
                pdb = PdbIdentity(uuid.UUID(bytes_le=guids[row]).hex, ages[row], pdb_paths[row])
            key = int(events.process[row]), int(records.numbers("module_id")[row])
            module = Module(module_name(paths[row]), paths[row], pdb)
            self._modules[key].append(_ModuleEvent(int(events.time_ns[row]), sighting, module))
        return int((~whole).sum())

    def map_code(self, address_map: AddressMap) -> list[ManagedCode]:
        """Call once, when all events are in. Returns every distinct method."""
        for sightings in self._modules.values():
            sightings.sort(key=lambda event: event.time_ns)
        codes: dict[ManagedCode, None] = {}
        live: dict[tuple[int, int], tuple[_MethodEvent, int]] = {}

        def close(event: _MethodEvent, from_ns: int, until_ns: int) -> None:
            code = ManagedCode(self._module_of(event), event.method)
            codes[code] = None
            mapping = Mapping(event.process, event.start, event.size, from_ns, until_ns, _METHOD_LAYER)
            address_map.add(mapping, code)

        for event in sorted(self._methods, key=lambda event: event.time_ns):
            key = event.process, event.start
            if key in live and (event.sighting == Sighting.LOADED or live[key][0].method != event.method):
                close(*live.pop(key), event.time_ns)
            if key not in live:
                live[key] = event, event.time_ns if event.sighting == Sighting.LOADED else ALWAYS
            if event.sighting == Sighting.UNLOADED:
                close(*live.pop(key), event.time_ns)
        for event, from_ns in live.values():
            close(event, from_ns, FOREVER)
        return list(codes)

    def by_id(self) -> dict[int, ManagedCode | None]:
        """Of a trace of one process, after `map_code`. None for an id that several methods have had."""
        codes: dict[int, ManagedCode | None] = {}
        for event in self._methods:
            code = ManagedCode(self._module_of(event), event.method)
            if codes.setdefault(event.method_id, code) != code:
                codes[event.method_id] = None
        return codes

    def module_with_id(self, module_id: int) -> Module | int:
        """In a trace of one process."""
        sightings = self._modules.get((0, module_id))
        return sightings[-1].module if sightings else module_id

    def compiled_before(self, thread: int, method_id: int, time_ns: int) -> tuple[ManagedCode, int] | None:
        """The body of this method that the thread compiled last, with its address."""
        earlier = [event for event in self._loads.get((thread, method_id), ()) if event.time_ns <= time_ns]
        last = max(earlier, key=lambda event: event.time_ns, default=None)
        return last and (ManagedCode(self._module_of(last), last.method), last.start)

    @cached_property
    def _loads(self) -> dict[tuple[int, int], list[_MethodEvent]]:
        loads = defaultdict(list)
        for event in self._methods:
            if event.sighting == Sighting.LOADED:
                loads[event.thread, event.method_id].append(event)
        return loads

    def _module_of(self, method: _MethodEvent) -> Module | int:
        """Ids are reused after an unload: take the module alive at the time, else the next one seen."""
        sightings = self._modules.get((method.process, method.module_id))
        if not sightings:
            return method.module_id
        before = [event for event in sightings if event.time_ns <= method.time_ns]
        if before and (before[-1].sighting != Sighting.UNLOADED or len(before) == len(sightings)):
            return before[-1].module
        following = sightings[len(before)]
        return before[-1].module if before and following.sighting == Sighting.LOADED else following.module


def module_name(path: str) -> str:
    name = PureWindowsPath(path).name
    for suffix in (".dll", ".exe", ".ni", ".il"):
        if name.lower().endswith(suffix):
            name = name[: -len(suffix)]
    return name
