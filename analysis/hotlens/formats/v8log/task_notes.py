"""Reads the notes of record/node/task_log.cjs. docs/recording.md describes them."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.recorder_notes import LATEST_US, clock_of
from hotlens.ingest.tasks.graph import NONE
from hotlens.runtimes.v8.tasks.events import Call, Events, Kind, TaskLog

_VERSION = 1
_DEEPEST = 1000
_WITH_TEXT = (Kind.REQUEST, Kind.RESPONSE, Kind.CALL)


def read_tasks(threads: Sequence[Isolate], call_at: Callable[[Isolate, str, int], Call]) -> TaskLog | None:
    """`call_at` is given a script's URL and a position in it. Events refer to earlier ones, so a thread's end
    at its first note that is missing or damaged, which counts as an unreadable line."""
    parts, texts, stacks = list[Events](), list[str](), list[tuple[int, Call]]()
    for thread, isolate in enumerate(threads):
        notes, clock = (
            [note.value for note in isolate.recorder_notes if note.kind == "tasks"],
            clock_of(isolate.recorder_notes),
        )
        if not notes or clock is None:
            continue
        own = _Tables(functools.partial(call_at, isolate))
        try:
            for note in notes:
                own.add(note, isolate.shift_us - clock.origin_us)
        except (ValueError, TypeError, LookupError, OverflowError):
            isolate.unreadable += 1
        if own.batches:
            parts.append(own.events(thread, sum(len(part.kind) for part in parts), len(texts), len(stacks)))
            stacks += [(NONE if below == NONE else below + len(stacks), call) for below, call in own.stacks]
            texts += own.texts
    return TaskLog(Events(*map(np.concatenate, zip(*parts, strict=True))), texts, stacks) if parts else None


class _Tables:
    def __init__(self, call_at: Callable[[str, int], Call]) -> None:
        self.batches: list[Longs] = []
        self.texts: list[str] = []
        self.stacks: list[tuple[int, Call]] = []
        self._call_at, self._calls, self._depths, self._count = call_at, list[Call](), list[int](), 0

    def add(self, note: dict[str, object], shift_us: int) -> None:
        if note["version"] != _VERSION or note["first"] != self._count or not isinstance(note["texts"], list):
            raise ValueError
        # A path may hold half of a surrogate pair.
        self.texts += (str(text).encode("utf-8", "replace").decode() for text in note["texts"])
        for script, position in _rows(note["frames"], 2).tolist():
            self._calls.append(self._call_at(self.texts[script], position))
        for below, frame in _rows(note["stacks"], 2).tolist():
            depth = 1 if below == NONE else self._depths[below] + 1
            if below < NONE or depth > _DEEPEST:
                raise ValueError
            self.stacks.append((below, self._calls[frame]))
            self._depths.append(depth)
        if len(rows := _rows(note["events"], 4)):
            rows[:, 1] = np.cumsum(rows[:, 1].clip(0, 2**31)) + min(
                int(str(note["startUs"])) + shift_us, LATEST_US
            )
            self.batches.append(rows)
            self._count += len(rows)

    def events(self, thread: int, first: int, first_text: int, first_stack: int) -> Events:
        kind, time_us, back, detail = np.concatenate(self.batches).T
        row, detail = np.arange(len(kind)), detail.clip(0, 2**31 - 1) - 1
        kind = np.where((kind < 0) | (kind >= len(Kind)), Kind.PROMISE, kind)
        for chosen, count, offset in (
            (np.isin(kind, _WITH_TEXT), len(self.texts), first_text),
            ((kind >= Kind.AWAIT) & (kind <= Kind.TICK), len(self.stacks), first_stack),
        ):
            detail[chosen] = np.where((detail >= 0) & (detail < count), detail + offset, NONE)[chosen]
        return Events(
            np.full(len(kind), thread, np.int32),
            1000 * np.maximum.accumulate(time_us.clip(0, LATEST_US)),
            kind.astype(np.uint8),
            np.where((back > 0) & (back <= row), first + row - back, NONE).astype(np.int32),
            detail.astype(np.int32),
        )


def _rows(text: object, width: int) -> Longs:
    return np.fromstring(str(text), np.int64, sep=" ").reshape(-1, width)
