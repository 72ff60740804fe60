"""Replays one log: which code lay where at each line, and the ticks in between."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.two_cores import read_ahead
from hotlens.formats.v8log import recorder_notes
from hotlens.formats.v8log.code import Code, Library, Script
from hotlens.formats.v8log.lines import Lines, Tick, WholeLines, split_lines
from hotlens.formats.v8log.spelling import text_of
from hotlens.ingest.address_map import FOREVER, Mapping
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.decoding import utf8_chunks
from hotlens.ingest.recording import Part

# Some Windows builds write addresses as bare hex.
_ADDRESS = rb"(0x[0-9a-fA-F]{1,16}|[0-9a-fA-F]{5,16})"
_CREATION = re.compile(rb"([^,]*),(?:-?\d{1,2},)?(?:-?\d+,)??%s,(\d{1,10}),(.*)" % _ADDRESS)
_FUNCTION_TAIL = re.compile(rb"%s,([^\",]{0,8})" % _ADDRESS)
_LIBRARY = re.compile(rb"(.*?),%s,%s(?:,-?\w+)?" % (_ADDRESS, _ADDRESS))
_FUNCTION_KINDS = frozenset(b"JS Function LazyCompile Script Eval InterpretedFunction".split())
_WORKER_SCRIPT = b"internal/main/worker_thread"
_MAIN_SCRIPT = b"internal/main/"
_WORKER_CLASS = (b"Worker internal/worker.js:", b"Worker node:internal/worker:")
_MOST_SCRIPT_BYTES = 256 * 2**20

# Records that say nothing about where time went.
_UNUSED = re.compile(
    rb"\w*IC|v8-platform|shared-library-end|delete|(heap|map|timer-event|snapshot)(-[\w-]+)?|script|"
    rb"script-details|function|compilation-cache|api|current-time|active-runtime-timer|feedback-vector|"
    rb"code-(disable-optimization|disassemble)|(open|close)-tag|(begin|end)-code-region|"
    rb"function-(creation|move|delete)|sfi-delete|mark(compact|-sweep)|scavenge|suspect-read|regexp-[\w-]+|"
    rb"block(_hint|-count)?|builtin_hash|debug-[\w-]+|[Gg]lobalHandle::\w+|Handle|Scavenge|Mark\w+"
)


class Isolate:
    def __init__(self, number: int, name: str, builder: TraceBuilder) -> None:
        self.number, self.name = number, name
        self.version: tuple[int, int] | None = None
        self.has_embedder = False
        self.has_code_kinds = False
        self.is_worker = False
        self.has_node_main = False  # a worker has too
        self.starts_workers = False
        self.interval_ns: int | None = None
        self.libraries: list[Library] = []
        self.code_range: int | None = None
        self.builtins: dict[int, Code] = {}
        self.optimized: list[Code] = []
        self.scripts: dict[int, Script] = {}
        self.code_of_extent: dict[int, dict[tuple[int, int], Code]] = defaultdict(dict)  # for each script
        # Of each code, by kind, place and reason.
        self.deoptimizations: dict[Code, Counter[tuple[bytes, bytes, bytes]]] = defaultdict(Counter)
        self.recorder_notes: list[recorder_notes.RecorderNote] = []
        self.unknown: Counter[str] = Counter()
        self.unreadable = 0
        self.is_cut = False
        self.shift_us = 0  # from its own clock to the main thread's
        self.has_ended = False  # which a process that is killed, or calls process.exit, does not log
        self.ticks = np.empty((0, len(Tick)), np.int64)
        self.callers: Indexes = np.empty(0, np.int32)  # each tick's, in builder.raw_stacks
        self._builder = builder
        self._offset = 0
        self._script_bytes = 0
        self._note_time_us: int | None = None
        self._live: dict[int, tuple[Code, int]] = {}  # by address, with the offset at which it came there
        self._functions: dict[int, Code] = {}  # by the address of V8's SharedFunctionInfo
        self._handlers: dict[bytes, Callable[[bytes], None]] = {
            b"v8-version": self._version,
            b"profiler": self._profiler,
            b"shared-library": self._library,
            b"new": self._allocation,
            b"code-creation": self._creation,
            b"code-move": self._move,
            b"code-delete": lambda fields: self._retire(int(fields, 16)),
            b"sfi-move": self._function_move,
            b"code-source-info": self._source_info,
            b"script-source": self._script,
            b"code-deopt": self._deoptimization,
        }

    def read(self, part: Part) -> None:
        ticks, callers, base = [self.ticks], [self.callers], 0
        with part.open() as source, ExitStack() as stack:
            chunks = WholeLines(utf8_chunks(source))
            split = stack.enter_context(closing(read_ahead((text, split_lines(text)) for text in chunks)))
            for text, lines in split:
                lines.ticks[:, Tick.OFFSET] += base
                ticks.append(lines.ticks)
                callers.append(
                    self._builder.raw_stacks.intern(lines.callers, lines.ticks[:, Tick.DEPTH].copy())
                )
                self._builder.events += len(lines.ticks) + len(lines.kind)
                self._replay(text, lines, base)
                base += len(text)
            rest = chunks.rest.replace(b'"', b"")
            self.is_cut = source.cut_short or rest not in (b"", b"profiler,end")
            self.has_ended |= rest == b"profiler,end"
        self.unreadable += chunks.overlong
        self.ticks, self.callers = np.concatenate(ticks), np.concatenate(callers)
        self._offset = FOREVER
        for address in list(self._live):
            self._retire(address)
        self._functions.clear()

    def _replay(self, text: bytearray, lines: Lines, base: int) -> None:
        _, first, kind, counts = np.unique(
            lines.kind, return_index=True, return_inverse=True, return_counts=True
        )
        names = [
            bytes(text[start : min(end, start + 40)]).partition(b",")[0]
            for start, end in zip(lines.start[first].tolist(), lines.end[first].tolist(), strict=True)
        ]
        for name, count in zip(names, counts.tolist(), strict=True):
            if name == b"tick":
                self.unreadable += count
            elif name not in self._handlers and not _UNUSED.fullmatch(name):
                known = len(self.unknown) < 100 and re.fullmatch(rb"[\w-]+", name)
                self.unknown[name.decode() if known else ""] += count
        rows: Longs = np.flatnonzero(np.array([name in self._handlers for name in names], np.bool_)[kind])
        view = memoryview(text)
        for each, start, end in zip(
            *(column[rows].tolist() for column in (kind, lines.start, lines.end)), strict=True
        ):
            name = names[each]
            self._offset = base + start
            try:
                self._handlers[name](view[start + len(name) + 1 : end].tobytes())
            except ValueError:
                self.unreadable += 1

    def _version(self, fields: bytes) -> None:
        major, minor, *rest = fields.split(b",")
        self.version, self.has_embedder = (int(major), int(minor)), len(rest) > 3

    def _profiler(self, fields: bytes) -> None:
        self.has_ended |= fields.strip(b'"') == b"end"
        action, _, interval = fields.partition(b",")
        if action.strip(b'"') == b"begin" and 0 < int(interval) < 10**9:
            # Old versions give milliseconds, and always 1.
            self.interval_ns = int(interval) * (10**6 if int(interval) == 1 else 10**3)

    def _library(self, fields: bytes) -> None:
        path, start, end = _groups(_LIBRARY, fields)
        self.libraries.append(Library(text_of(path), int(start, 16), int(end, 16)))

    def _allocation(self, fields: bytes) -> None:
        if fields.startswith(b"CodeRange,") and 0 < (address := int(fields.split(b",")[1], 16)) < 2**62:
            self.code_range = address

    def _creation(self, fields: bytes) -> None:
        kind, address, size, name = _groups(_CREATION, fields)
        self.has_code_kinds |= not fields.startswith(address, len(kind) + 1)
        if name.startswith(recorder_notes.PREFIX, 1):
            self._note_time_us = int(fields.split(b",")[2])
        code = Code(self.number, kind, name, int(size), None)
        if kind != b"RegExp":
            split = name.rfind(b",", 0, max(name.rfind(b","), 0))
            if split >= 0 and (tail := _FUNCTION_TAIL.fullmatch(name, split + 1)):
                code.name, code.state = name[:split], tail[2]
                self._functions[int(tail[1], 16)] = code
                if code.state.startswith((b"*", b"+")):
                    self.optimized.append(code)
                if b"internal/" in name:
                    self.is_worker |= _WORKER_SCRIPT in name
                    self.has_node_main |= _MAIN_SCRIPT in name
                    self.starts_workers |= name.startswith(_WORKER_CLASS)
            elif kind in _FUNCTION_KINDS:
                code.state = b""
        start = int(address, 16)
        self._place(code, start)
        if kind in (b"Builtin", b"BytecodeHandler"):
            self.builtins[start] = code
            code.is_in_library = kind != b"Builtin" and any(
                each.start <= start < each.end for each in self.libraries
            )

    def _move(self, fields: bytes) -> None:
        origin, target = (int(field, 16) for field in fields.split(b","))
        if origin in self._live:
            code = self._live[origin][0]
            self._retire(origin)
            self._place(code, target)

    def _function_move(self, fields: bytes) -> None:
        origin, target = (int(field, 16) for field in fields.split(b","))
        if origin in self._functions:
            self._functions[target] = self._functions.pop(origin)

    def _source_info(self, fields: bytes) -> None:
        address, script, start, end, positions, inlinings, functions = fields.split(b",")
        if live := self._live.get(int(address, 16)):
            code = live[0]
            code.script_id, code.extent = int(script), (int(start), int(end))
            code.positions = positions + inlinings
            self.code_of_extent[code.script_id].setdefault(code.extent, code)
            if functions:
                code.inlined = tuple(self._functions.get(int(each, 16)) for each in functions.split(b"S")[1:])

    def _script(self, fields: bytes) -> None:
        script, url, text = fields.split(b",", 2)
        if url.startswith(recorder_notes.PREFIX):
            self.recorder_notes.append(recorder_notes.note_of(url, self._note_time_us, text))
            self._note_time_us = None
            return
        self._script_bytes += len(text)
        self.scripts[int(script)] = Script(url, text if self._script_bytes <= _MOST_SCRIPT_BYTES else None)

    def _deoptimization(self, fields: bytes) -> None:
        if fields.count(b",") < 7:  # old versions give only a time and a size
            return
        _, _, address, _, _, kind, rest = fields.split(b",", 6)
        place, _, reason = rest.rpartition(b'",' if rest.startswith(b'"') else b",")
        if live := self._live.get(int(address, 16)):
            self.deoptimizations[live[0]][kind, place.lstrip(b'"'), reason] += 1

    def _place(self, code: Code, address: int) -> None:
        if not 0 <= address < 2**63 - code.size:
            raise ValueError
        self._retire(address)
        if address:
            self._live[address] = code, self._offset

    def _retire(self, address: int) -> None:
        if live := self._live.pop(address, None):
            code, since = live
            self._builder.address_map.add(
                Mapping(self.number, address, code.size, since, self._offset, 1), code
            )


def _groups(pattern: re.Pattern[bytes], fields: bytes) -> tuple[bytes, ...]:
    found = pattern.fullmatch(fields)
    if found is None:
        raise ValueError
    return found.groups()
