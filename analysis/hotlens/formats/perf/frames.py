"""The frames of a perf profile. Each distinct line of text is parsed once."""

import functools
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.formats.perf.syntax import FRAME, SOURCE_LINE, frame_in, heading_of, text_of, timed_heading
from hotlens.ingest.builder import UNKNOWN_CODE
from hotlens.model.stacks import Role
from hotlens.named_frames.call import KERNEL, Call
from hotlens.named_frames.labels import call_of

_PAGE = 4096  # wherever a library is loaded, its functions keep their place in a page
_JIT_MAP = re.compile(r"/perf-\d+\.map$|/jitted-\d+-\d+\.so$")
_INLINED = "inlined"
_KERNEL_SPACE = 0xFFFF << 48
_CORE_LIBRARY = "System.Private.CoreLib.dll"


class _Frame(NamedTuple):
    symbol: str
    module: str
    address: int
    offset: int | None
    file: str = ""
    line: int = 0

    @property
    def code(self) -> tuple[str, str, int | str]:
        """perf prints no parameters, so overloads differ only in where they start."""
        if self.module == _INLINED or self.offset is None:
            return self.symbol, self.module, self.file
        return self.symbol, self.module, (self.address - self.offset) % _PAGE


class Frames:
    def __init__(self) -> None:
        self.known: dict[bytes, int] = {}
        self._frames: list[_Frame] = []
        self._first_lines: list[int] = []  # of each frame
        # The frame in a heading stays out of `known`, since it may be the whole heading.
        self._only: dict[str, int | None] = {}
        self._sources: dict[bytes, tuple[str, int]] = {}
        self._placed: dict[tuple[int, bytes], int] = {}

    def number(self, line: bytes, at: int) -> int | None:
        """Here and below, `at` is the number of the line in the file."""
        if line not in self.known:
            frame = self._parse(text_of(line), at)
            if frame is None:
                return None
            self.known[line] = frame
        return self.known[line]

    def only(self, text: str, at: int) -> int | None:
        if text not in self._only:
            self._only[text] = self._parse(text, at)
        if (frame := self._only[text]) is not None:
            self._first_lines[frame] = min(self._first_lines[frame], at)
        return frame

    def is_source(self, line: bytes) -> bool:
        if not line.startswith(b"  ") or line[2:3] == b" ":
            return False
        if line not in self._sources:
            found = SOURCE_LINE.fullmatch(text := text_of(line))
            if found is None or timed_heading(text) or text.endswith(": ") or frame_in(heading_of(text)):
                return False
            is_known = found["file"] and int(found["line"]) and not found["file"].startswith("?")
            self._sources[line] = (found["file"], int(found["line"])) if is_known else ("", 0)
        return True

    def with_source(self, frame: int, line: bytes, at: int) -> int:
        """The frame with the source line that is printed below it."""
        if (frame, line) not in self._placed:
            symbol, module, address, offset, _, _ = self._frames[frame]
            module = _INLINED if line.rstrip().endswith(b"(inlined)") else module
            self._placed[frame, line] = self._add(
                _Frame(symbol, module, address, offset, *self._sources[line]), at
            )
        placed = self._placed[frame, line]
        self._first_lines[placed] = min(self._first_lines[placed], at)
        return placed

    def in_order(self) -> Longs:
        """The frames in the order of the file, whichever part of a block was read first."""
        return np.argsort(self._first_lines, kind="stable")

    def in_kernel(self) -> Flags:
        found = [each.address >= _KERNEL_SPACE or each.module.startswith("[kernel") for each in self._frames]
        return np.array(found, np.bool_)

    def calls(self) -> list[Call]:
        # A line may be of code inlined from elsewhere, which is least likely at the function's start.
        starts: dict[tuple[str, str, int | str], _Frame] = {}
        in_order = (self._frames[each] for each in self.in_order().tolist()) if self._placed else ()
        for frame in sorted((each for each in in_order if each.line), key=lambda each: each.offset or 0):
            starts.setdefault(frame.code, frame)
        name = functools.cache(_named)
        calls = []
        for frame, module in zip(self._frames, self._modules(), strict=True):
            call = name(frame.symbol, module)
            if not call.name:
                call = call._replace(address=frame.address)
            elif starts and (start := starts.get(frame.code)) and not (call.script or call.method):
                is_own_code = frame.module != _INLINED and frame.offset is not None
                running = frame.line if frame.file == start.file else 0
                call = call._replace(file=start.file, line=start.line * is_own_code, running_line=running)
            calls.append(call)
        return _with_inlined_copies(calls) if starts else calls

    def _modules(self) -> list[str]:
        """perf names no module for an inlined frame. Its address tells, or else its name."""
        of_address: dict[int, set[str]] = defaultdict(set)
        of_symbol: dict[str, set[str]] = defaultdict(set)
        inlined = [frame for frame in self._frames if frame.module == _INLINED]
        for frame in self._frames if inlined else ():
            if frame.module not in (_INLINED, UNKNOWN_CODE, ""):
                of_address[frame.address].add(frame.module)
                of_symbol[frame.symbol].add(frame.module)
        for frame in inlined:
            if len(of_address[frame.address]) == 1:
                of_symbol[frame.symbol] |= of_address[frame.address]

        def module_of(frame: _Frame) -> str:
            if frame.module == _INLINED:
                sole = (
                    each for each in (of_address[frame.address], of_symbol[frame.symbol]) if len(each) == 1
                )
                return min(next(sole, {""}))
            if not frame.module and frame.symbol not in ("", UNKNOWN_CODE) and frame.address >= _KERNEL_SPACE:
                return KERNEL
            return "" if frame.module == UNKNOWN_CODE else frame.module

        return [module_of(frame) for frame in self._frames]

    def _parse(self, text: str, at: int) -> int | None:
        found = FRAME.fullmatch(text)
        if found is None:
            return None
        address, symbol, offset, module = found.groups("")
        return self._add(_Frame(symbol, module, int(address, 16), int(offset, 16) if offset else None), at)

    def _add(self, frame: _Frame, at: int) -> int:
        self._frames.append(frame)
        self._first_lines.append(at)
        return len(self._frames) - 1


def _named(symbol: str, module: str) -> Call:
    call = call_of(symbol, "[jit]" if _JIT_MAP.search(module) else module)
    # perf has no names for .NET's precompiled code, through which a task runs its continuation.
    return call._replace(role=Role.PLUMBING) if not call.name and module.endswith(_CORE_LIBRARY) else call


def _with_inlined_copies(calls: list[Call]) -> list[Call]:
    """A copy has no line of its own to be known by, so it takes its namesake's, unless it may be an
    overload."""
    lines: dict[tuple[str, str, str], set[int]] = defaultdict(set)
    for call in calls:
        if call.line:
            lines[call.name, call.module, call.file].add(call.line)
    return [
        call._replace(line=min(found))
        if not call.line
        and len(found := lines.get((call.name, call.module, call.file), ())) == 1
        and (call.file.endswith((".c", ".rs", ".go")) or call.running_line == min(found))
        else call
        for call in calls
    ]
