"""Executables, DLLs and drivers: where and when they were loaded, and which PDBs they were built with."""

import uuid
from collections import defaultdict
from collections.abc import Hashable
from itertools import compress
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Longs, each_row
from hotlens.binary.layout import Field, Layout
from hotlens.formats.etl.lives import Lives
from hotlens.formats.etl.records import Kind, Records, hooks
from hotlens.formats.etl.scanner import Scanner
from hotlens.ingest.address_map import ALWAYS, EVERY_PROCESS, FOREVER, Mapping
from hotlens.ingest.addresses import UNNAMED_SUFFIX
from hotlens.ingest.builder import Symbol, TraceBuilder
from hotlens.model.code import Function, Module, PdbIdentity
from hotlens.runtimes.clr.layouts import Sighting

MERGE_PROVIDER = uuid.UUID("b3e675d7-2554-4f18-830b-2762732560de")
"""Its events are added when a trace is merged."""

_IMAGE_LAYER = 0
_RUNTIMES = ("clr", "coreclr", "mscorwks")
_SIGHTING_OF_HOOK = {
    0x030A: Sighting.LOADED,
    0x140A: Sighting.LOADED,
    0x1402: Sighting.UNLOADED,
    0x1403: Sighting.PRESENT,
    0x1404: Sighting.PRESENT,
}
_IMAGE = Layout(base=Field.POINTER, size=Field.POINTER, pid=Field.U32)
_PATH = Layout(path=Field.WIDE_TEXT)
_PDB = Layout(base=Field.POINTER, pid=Field.U32, guid=Field.GUID, age=Field.U32, path=Field.NARROW_TEXT)


class _ImageEvent(NamedTuple):
    time_ns: int
    pid: int
    base: int
    size: int
    path: str
    sighting: Sighting


def is_kernel_address(address: Longs, pointer_size: int) -> Flags:
    """`pointer_size` is the kernel's: a 32-bit process on 64-bit Windows may use all of its 4 GB."""
    return address < 0 if pointer_size == 8 else address >= 2**31


def image_name(path: str) -> str:
    """As Windows' own tools write it: ntdll, ntfs.sys, mscorlib.ni."""
    name = path.rpartition("\\")[2].lower()
    return name[:-4] if name.endswith((".dll", ".exe")) else name


class Images:
    def __init__(self, scanner: Scanner, pointer_size: int) -> None:
        self._scanner, self._pointer_size = scanner, pointer_size
        self.processes_with_clr: set[int] = set()
        self._events: list[_ImageEvent] = []
        self._pdbs: dict[tuple[int, ...], PdbIdentity] = {}  # by the time, pid and base of the image's event
        scanner.subscribe(hooks(*_SIGHTING_OF_HOOK), self._add_images)
        scanner.subscribe(lambda kind: kind == Kind(MERGE_PROVIDER, 36), self._add_pdbs)

    def __len__(self) -> int:
        return len(self._events)

    def map_code(self, builder: TraceBuilder, lives: Lives) -> None:
        """Enter each life of an image in the address map. Its code is its Module."""
        events = sorted(self._events, key=lambda event: event.time_ns)
        time_ns, pid, base = np.array([event[:3] for event in events], np.int64).reshape(-1, 3).T
        in_kernel = is_kernel_address(base, self._pointer_size)
        owners = np.where(in_kernel, EVERY_PROCESS, lives.process_at(pid, time_ns)).tolist()
        at_place: dict[tuple[int, int], list[_ImageEvent]] = defaultdict(list)
        for owner, event in zip(owners, events, strict=True):
            at_place[owner, event.base].append(event)
            if owner != EVERY_PROCESS and event.path.lower().endswith(".exe"):
                lives.name_if_unnamed(owner, PureWindowsPath(event.path).stem)
            elif image_name(event.path) in _RUNTIMES:
                self.processes_with_clr.add(owner)
        for (owner, start), of_place in at_place.items():
            for life, until_ns in _lives(of_place):
                first = life[0]
                pdb = next(filter(None, (self._pdbs.get(event[:3]) for event in life)), None)
                from_ns = first.time_ns if first.sighting == Sighting.LOADED else ALWAYS
                mapping = Mapping(owner, start, first.size, from_ns, until_ns, _IMAGE_LAYER)
                module = Module(image_name(first.path), first.path, pdb, is_image=True)
                builder.address_map.add(mapping, module)

    def _add_images(self, records: Records) -> None:
        pointer = records.payloads.pointer_size
        # Version 2 adds a checksum, a time stamp, the preferred base and reserved fields.
        path_at = np.where(records.version >= 2, 3 * pointer + 32, 2 * pointer + 4)
        fields, named = _IMAGE.read(records.payloads), _PATH.read(records.after(path_at))
        whole, sighting = named.has("path"), _SIGHTING_OF_HOOK[records.kind.id]
        rows = each_row(records.time_ns, *map(fields.numbers, ("pid", "base", "size")), named.texts("path"))
        self._events += [_ImageEvent._make((*row, sighting)) for row in compress(rows, whole)]
        self._scanner.damaged_records += int((~whole).sum())

    def _add_pdbs(self, records: Records) -> None:
        fields = _PDB.read(records.payloads)
        columns = records.time_ns, *map(fields.numbers, ("pid", "base", "age"))
        guids, paths = fields.blobs("guid"), fields.texts("path", "utf-8")
        for time_ns, pid, base, age, guid, path in each_row(*columns, guids, paths):
            if path:
                self._pdbs[time_ns, pid, base] = PdbIdentity(uuid.UUID(bytes_le=guid).hex, age, path)


def _lives(events: list[_ImageEvent]) -> list[tuple[list[_ImageEvent], int]]:
    """The events of each image that was at one base, and until when it was."""
    found: list[tuple[list[_ImageEvent], int]] = []
    life: list[_ImageEvent] = []
    for event in events:
        if life and image_name(event.path) != image_name(life[0].path):
            found.append((life, event.time_ns))
            life = []
        life.append(event)
        if event.sighting == Sighting.UNLOADED:
            found.append((life, event.time_ns + 1))
            life = []
    return [*found, (life, FOREVER)] if life else found


def image_symbols(builder: TraceBuilder, codes: list[Hashable]) -> dict[Hashable, Symbol]:
    """One `name!?` for all images of a name. A frame's body is its own image's row in the modules."""
    functions: dict[str, int] = {}
    symbols: dict[Hashable, Symbol] = {}
    for code in codes:
        if code is None:
            symbols[code] = Symbol(builder.placeholder(f"?{UNNAMED_SUFFIX}"))
        elif isinstance(code, Module):
            name, module = code.name + UNNAMED_SUFFIX, builder.module(code)
            if name not in functions:
                functions[name] = builder.add_function(Function(name, name, module))
            symbols[code] = Symbol(functions[name], module)
    return symbols
