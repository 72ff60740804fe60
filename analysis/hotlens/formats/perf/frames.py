"""The frames of a perf profile. Each distinct line of text is parsed once."""

import re
from typing import NamedTuple

from hotlens.exchange.functions import Call
from hotlens.exchange.labels import call_of
from hotlens.formats.perf.syntax import FRAME, SOURCE_LINE, text_of
from hotlens.ingest.builder import UNKNOWN_CODE

_PAGE = 4096  # wherever a library is loaded, its functions keep their place in a page
_JIT_MAP = re.compile(r"/perf-\d+\.map$|/jitted-\d+-\d+\.so$")
_INLINED = "inlined"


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
        self._placed: dict[tuple[int, bytes], int] = {}

    def number(self, line: bytes) -> int | None:
        if line not in self.known:
            found = FRAME.fullmatch(text_of(line))
            if found is None:
                return None
            offset = int(found["offset"], 16) if found["offset"] else None
            frame = _Frame(found["symbol"], found["module"] or "", int(found["address"], 16), offset)
            self.known[line] = self._add(frame)
        return self.known[line]

    def with_source(self, frame: int, line: bytes) -> int | None:
        """The frame with the source line that is printed below it, if that is one."""
        if (frame, line) not in self._placed:
            found = SOURCE_LINE.fullmatch(text_of(line))
            if found is None:
                return None
            placed = self._frames[frame]
            if found["file"] and int(found["line"]) and not found["file"].startswith("?"):
                placed = placed._replace(file=found["file"], line=int(found["line"]))
            self._placed[frame, line] = self._add(
                placed._replace(module=_INLINED) if line.rstrip().endswith(b"(inlined)") else placed
            )
        return self._placed[frame, line]

    def calls(self) -> list[Call]:
        # A line may be of code inlined from elsewhere, which is least likely at the function's start.
        starts: dict[tuple[str, str, int | str], _Frame] = {}
        for frame in sorted((each for each in self._frames if each.line), key=lambda each: each.offset or 0):
            starts.setdefault(frame.code, frame)
        named: dict[tuple[str, str], Call] = {}
        calls = []
        for frame in self._frames:
            if frame[:2] not in named:
                module = "" if frame.module in (_INLINED, UNKNOWN_CODE) else frame.module
                named[frame[:2]] = call_of(frame.symbol, "[jit]" if _JIT_MAP.search(module) else module)
            call = named[frame[:2]]
            if not call.name:
                call = call._replace(address=frame.address)
            elif start := starts.get(frame.code):
                is_own_code = frame.module != _INLINED and frame.offset is not None
                running = frame.line if frame.file == start.file else 0
                call = call._replace(file=start.file, line=start.line * is_own_code, running_line=running)
            calls.append(call)
        return calls

    def _add(self, frame: _Frame) -> int:
        self._frames.append(frame)
        return len(self._frames) - 1
