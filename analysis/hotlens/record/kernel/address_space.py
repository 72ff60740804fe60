"""The code of a running process: where it lies, how to unwind it, and what its native functions are
called."""

import ctypes
import itertools
import mmap
import os
import time
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hotlens.formats.nettrace import recorder_events as events
from hotlens.formats.nettrace.writer import NettraceWriter, varint
from hotlens.symbols.errors import OUT_OF_BOUNDS, SymbolError
from hotlens.symbols.native.elf import ElfFile
from hotlens.symbols.native.msf import Content
from hotlens.symbols.unwinding.eh_frame import EhFrame
from hotlens.symbols.unwinding.managed import JittedCode, PrecompiledCode
from hotlens.symbols.unwinding.rules import NOT_CODE, UNDESCRIBED, Rule

_JIT_MEMORY = "/memfd:doublemapper"
_VDSO = "[vdso]"
_UNUSABLE = (OSError, SymbolError, TypeError, *OUT_OF_BOUNDS)
_RELIST_SECONDS = 0.01

_Finder = Callable[[int, bool], Rule]


class _Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    inode: int
    path: str
    is_code: bool


class AddressSpace:
    """It writes each mapping and symbol to the trace when a stack first runs through it."""

    def __init__(self, pid: int, writer: NettraceWriter) -> None:
        self._folder, self._writer = Path(f"/proc/{pid}"), writer
        self._mappings: list[_Mapping] = []
        self._listed_at = 0.0
        self._ids = itertools.count(1)
        self._told: dict[_Mapping, int] = {}
        self._told_symbols: set[tuple[int, int]] = set()
        self._images: dict[tuple[str, int], tuple[_Finder, ElfFile | None]] = {}
        self._memory = _opened(self._folder / "mem")
        # Without the right to debug the process, its owner may still read the file that holds its compiled
        # code.
        self._jit_file = None if self._memory is not None else self._open_jit_file()
        self.forget_jitted_code()
        for address, name in (
            (events.KERNEL_ADDRESS, events.KERNEL_NAME),
            (events.CUT_ADDRESS, events.CUT_NAME),
        ):
            self._tell_symbol(self._id_of(_Mapping(address, address + 1, 0, 0, "", True)), address, 1, name)

    @property
    def reads_code(self) -> bool:
        return self._memory is not None or self._jit_file is not None

    def forget_jitted_code(self) -> None:
        """The runtime may free a method and put another in its place."""
        self._jitted = JittedCode(self.read, self.is_code)

    def read(self, address: int, size: int) -> bytes:
        with suppress(OSError, OverflowError):
            if self._memory is not None:
                return os.pread(self._memory, size, address)
            held = self._find(address)
            if self._jit_file is not None and held and held.path.startswith(_JIT_MEMORY):
                return os.pread(self._jit_file, size, address - held.start + held.offset)
        return b""

    def rule_at(self, address: int, is_running: bool) -> Rule:
        if not self.is_code(address) and time.monotonic() > self._listed_at + _RELIST_SECONDS:
            self._list()
        held = self._find(address)
        if held is None or not held.is_code:
            return NOT_CODE
        try:
            if not held.path or held.path.startswith((_JIT_MEMORY, "[anon")):
                return self._jitted.rule_at(address, is_running)
            offset, (find_rule, symbols) = address - held.start + held.offset, self._image(held)
            mapping = self._id_of(held)
            with suppress(*_UNUSABLE):
                if symbols and (function := symbols.function_at(offset)):
                    self._tell_symbol(mapping, address - offset + function.file_offset, *function[1:])
            return find_rule(offset, is_running)
        except _UNUSABLE:
            return UNDESCRIBED

    def close(self) -> None:
        for file in (self._memory, self._jit_file):
            if file is not None:
                os.close(file)
        for held in (self._images, self._mappings, self._told, self._told_symbols):
            held.clear()
        self.forget_jitted_code()

    def is_code(self, address: int) -> bool:
        held = self._find(address)
        return held is not None and held.is_code

    def _find(self, address: int) -> _Mapping | None:
        row = bisect_right(self._mappings, (address + 1,)) - 1
        return self._mappings[row] if row >= 0 and address < self._mappings[row].end else None

    def _list(self) -> None:
        """A process that has ended keeps the mappings that were last seen."""
        with suppress(OSError):
            lines = (self._folder / "maps").read_bytes().splitlines()
            wanted = [
                line for line in lines if b"xp " in line or b"xs " in line or self._jit_file is not None
            ]
            self._mappings = [_parsed(line) for line in wanted] or self._mappings
        self._listed_at = time.monotonic()

    def _image(self, held: _Mapping) -> tuple[_Finder, ElfFile | None]:
        key = held.path, held.inode
        if key not in self._images:
            self._images[key] = (lambda *_: UNDESCRIBED), None
            with suppress(*_UNUSABLE):
                content = self._content(held)
                if content[:2] == b"MZ":
                    self._images[key] = PrecompiledCode(content).rule_at, None
                else:
                    self._images[key] = self._images[key][0], ElfFile(content)
                    frames = EhFrame(content)
                    self._images[key] = (lambda offset, _: frames.rule_at(offset)), self._images[key][1]
        return self._images[key]

    def _content(self, held: _Mapping) -> Content:
        if held.path == _VDSO:  # the kernel gives every process the same
            lines = Path("/proc/self/maps").read_bytes().splitlines()
            own = [_parsed(line) for line in lines if line.endswith(_VDSO.encode())]
            return ctypes.string_at(own[0].start, own[0].end - own[0].start)
        # A file that was replaced is listed as "NAME (deleted)", and so is not found.
        with self.path_of(held.path).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def path_of(self, path: str) -> Path:
        """The process may be in a container. Once it has ended, only our own root is left."""
        root = self._folder / "root"
        return root / path.lstrip("/") if root.exists() else Path(path)

    def _open_jit_file(self) -> int | None:
        with suppress(OSError):
            for link in (self._folder / "fd").iterdir():
                with suppress(OSError):
                    if str(link.readlink()).startswith(_JIT_MEMORY):
                        return _opened(link)
        return None

    def _id_of(self, held: _Mapping) -> int:
        if held not in self._told:
            self._told[held] = number = next(self._ids)
            place = b"".join(map(varint, (number, held.start, held.end - 1, held.offset)))
            self._writer.add(events.MAPPING, 0, place + _text(held.path) + varint(0))
        return self._told[held]

    def _tell_symbol(self, mapping: int, start: int, size: int, name: str) -> None:
        if (mapping, start) not in self._told_symbols:
            self._told_symbols.add((mapping, start))
            place = b"".join(map(varint, (next(self._ids), mapping, start, start + size - 1)))
            self._writer.add(events.SYMBOL, 0, place + _text(name))


@lru_cache(4096)
def _parsed(line: bytes) -> _Mapping:
    span, rights, offset, _, inode, *path = os.fsdecode(line).split(maxsplit=5)
    start, end = span.split("-")
    return _Mapping(int(start, 16), int(end, 16), int(offset, 16), int(inode), "".join(path), "x" in rights)


def _opened(path: Path) -> int | None:
    try:
        return os.open(path, os.O_RDONLY)
    except OSError:
        return None


def _text(text: str) -> bytes:
    encoded = text.encode("utf-8", "replace")
    return len(encoded).to_bytes(2, "little") + encoded
