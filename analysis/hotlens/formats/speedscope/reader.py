"""Reads a speedscope file into a Trace. Each of its profiles is a thread, and each unit a metric."""

import re

from hotlens import limits
from hotlens.errors import TraceError
from hotlens.formats.speedscope import dotnet
from hotlens.formats.speedscope.document import Json, frames_open, parse_document, stretches
from hotlens.formats.speedscope.ordering import nested, nests
from hotlens.ingest.decoding import utf8_chunks
from hotlens.ingest.recording import Recording
from hotlens.model.trace import Trace
from hotlens.named_frames.call import Call, Owner
from hotlens.named_frames.collector import NANOSECONDS, SAMPLES, Collector, Samples
from hotlens.named_frames.labels import call_of, thread_of
from hotlens.named_frames.lines import Skipped
from hotlens.named_frames.running_lines import are_running_lines
from hotlens.named_frames.runtimes import placed_call
from hotlens.named_frames.stacks import PackedStacks
from hotlens.runtimes.v8.perf_map import script_code

# These give a frame for each line that ran. Of the others, the lines themselves must tell.
_RUNNING_LINES = re.compile(r"py-spy|rbspy|austin", re.IGNORECASE)
_SCRIPT_PLACE = re.compile(
    r"(?P<name>\(anonymous function\)|[gs]et [\w$]+|[^ ]*) "
    r"(?:\((?P<file>.+\.[cm]?[jt]sx?)|(?P<bare>[^(].*\.[cm]?[jt]sx?))"
    r":(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?\)?"
)
_LONGEST_PLACE = 4000
_LATEST_NS = 2**62


def read(recording: Recording) -> Trace:
    with recording.parts[0].open() as source:
        text = b"".join(utf8_chunks(source)).decode("utf-8", "replace")
    try:
        document, other_lines, is_cut = parse_document(text)
        limits.check_expansion(sum(map(frames_open, document["profiles"])), len(text))
        del text
        recording.stage("Naming stacks")
        reader = _Reader(document)
        reader.add_profiles(document["profiles"], is_cut)
    except (ValueError, TypeError, KeyError, IndexError, AttributeError, OverflowError):
        raise TraceError(
            "it looks like speedscope JSON, but has missing parts or values of the wrong kind"
        ) from None
    reader.collector.note_skipped(Skipped(other_lines, 1))
    if is_cut:
        reader.collector.note_cut()
    return reader.build()


class _Reader:
    def __init__(self, document: Json) -> None:
        self.collector = Collector("speedscope")
        frames, exporter = document["shared"]["frames"], str(document.get("exporter"))
        self._labels = {row: str(frame["name"]) for row, frame in enumerate(frames)}
        states = set(self._labels.values()).intersection(dotnet.STATES)
        self._is_dotnet = "TraceEvent" in exporter or bool(states)
        self._has_states, self._is_measured = bool(states), dotnet.BLOCKED in states
        calls = (
            map(dotnet.managed_call, self._labels.values()) if self._is_dotnet else _calls(frames, exporter)
        )
        self._calls = dict(enumerate(calls))
        self._metrics: dict[tuple[str, str], Samples] = {}
        self._stacks: dict[tuple[int, ...], tuple[int, bool, Owner | None]] = {}
        self._called: list[list[int]] = []  # the calls of each stack
        self._has_stretches = self._was_misordered = False

    def add_profiles(self, profiles: list[Json], is_cut: bool) -> None:
        starts = [
            min(float(each.get("startValue", first)), first) * NANOSECONDS[each["unit"]]
            for each in profiles
            if each.get("events") and each.get("unit") in NANOSECONDS
            for first in [each["events"][0][2]]
        ]
        # TraceEvent counts from the start of the trace. Others may count from 1970.
        origin = 0 if self._is_dotnet else min(starts, default=0)
        for profile in profiles:
            self._add_profile(profile, origin, is_cut and profile is profiles[-1])

    def _add_profile(self, profile: Json, origin: float, is_cut: bool) -> None:
        collector, unit, is_evented = self.collector, profile.get("unit"), profile["type"] == "evented"
        ours, label = profile.get("hotlens", {}), str(profile.get("name") or "")
        scale = NANOSECONDS.get(unit, 1) if isinstance(unit, str) else 1
        samples = self._metric(unit, ours, is_evented)
        owner = thread_of(label) or Owner(thread=label or None)
        threads: dict[Owner | None, int] = {}
        if is_evented and not nests(profile["events"]) and (events := nested(profile["events"])) is not None:
            profile["events"], self._was_misordered = events, True
        counts = iter(ours.get("counts", ()))
        for frames, weight, start in stretches(profile, is_cut):
            stack, is_running, process = self._stacks.get(frames) or self._add_stack(frames)
            if process not in threads:
                pid, command, _, _ = process or owner
                threads[process] = collector.thread(owner._replace(pid=pid, process=command))
            time_ns = None
            if start is not None and samples.unit == "ms":
                time_ns, end_ns = (round(at * scale - origin) for at in (start, start + weight))
                if not 0 <= time_ns <= end_ns < _LATEST_NS:
                    raise TraceError("its times are negative, or far beyond those of any real profile")
                collector.builder.duration_ns = max(collector.builder.duration_ns, end_ns)
            count = next(counts, weight if samples.unit == SAMPLES else 1)
            for each in (samples, self._cpu()) if is_running and samples.id == "wall" else (samples,):
                if weight:
                    each.add(threads[process], stack, weight * scale, count, time_ns)
        collector.builder.events += len(profile["events" if is_evented else "samples"])
        self._has_stretches |= is_evented and samples.unit != SAMPLES

    def _metric(self, unit: object, ours: Json, is_evented: bool) -> Samples:
        if unit in NANOSECONDS:
            key = "wall" if self._has_states else "time", "ms"
        else:
            key = ("bytes", "bytes") if unit == "bytes" else (SAMPLES, str(ours.get("unit", SAMPLES)))
        key = str(ours.get("metric", key[0])), key[1]
        lasts = is_evented and key[1] == "ms"
        return self._metrics.setdefault(key, Samples(*key, ours.get("estimated") is True, lasts=lasts))

    def _cpu(self) -> Samples:
        if ("cpu", "ms") not in self._metrics:
            wall = self._metrics["wall", "ms"]
            self._metrics["cpu", "ms"] = Samples("cpu", "ms", not self._is_measured, "wall", wall.lasts)
        return self._metrics["cpu", "ms"]

    def _add_stack(self, frames: tuple[int, ...]) -> tuple[int, bool, Owner | None]:
        first, process = 0, None
        while self._is_dotnet and first < len(frames) and dotnet.is_grouping(self._labels[frames[first]]):
            process = process or dotnet.process_of(self._labels[frames[first]])
            first += 1
        calls = [self._calls[frame] for frame in frames[first:]]
        limits.check_depth(len(calls))
        self._called.append([self.collector.call(call) for call in calls] or [self.collector.no_stack()])
        is_running = self._has_states and dotnet.is_running(calls, self._is_measured)
        self._stacks[frames] = len(self._called) - 1, is_running, process
        return self._stacks[frames]

    def build(self) -> Trace:
        collector = self.collector
        collector.metrics = list(self._metrics.values())
        collector.stacks = PackedStacks.listed(self._called)
        if self._was_misordered:
            message = "Some events that share a time were out of order. They were read so that frames nest."
            collector.note("interpreted", message, "Nothing is needed: no time passes between them.")
        if self._has_stretches:
            message = (
                "The profile has no sample counts, so each stretch of time in one stack counts as one sample."
            )
            collector.note("no-counts", message, "Go by the times, which are as recorded.")
        if self._has_states and not self._is_measured and ("cpu", "ms") in self._metrics:
            message = (
                "The metric wall counts waiting threads too. The metric cpu is estimated from method names."
            )
            collector.note("estimated-cpu", message, "Open the .nettrace itself, which tells more.")
        return collector.build("Open the recording that it was exported from, if hotlens reads its format.")


def _calls(frames: list[Json], exporter: str) -> list[Call]:
    frames = list(map(_with_script_place, frames))
    calls = [_call(frame) for frame in frames]
    is_running = bool(_RUNNING_LINES.search(exporter)) or are_running_lines(calls)
    columns = (int(frame.get("col") or 0) for frame in frames)
    return [placed_call(call, column, is_running) for call, column in zip(calls, columns, strict=True)]


def _with_script_place(frame: Json) -> Json:
    """Converters leave a script's place in a frame's name or file, as stack traces spell it."""
    name, file = str(frame["name"]), str(frame.get("file") or "")
    if frame.get("line") or len(name) + len(file) > _LONGEST_PLACE or script_code(name):
        return frame
    found = _SCRIPT_PLACE.fullmatch(f" ({file})" if file else name)
    if found is None:
        return frame
    place = {"file": found["file"] or found["bare"], "line": found["line"], "col": found["column"]}
    return {**frame, **place, "name": name if file else found["name"]}


def _call(frame: Json) -> Call:
    call = call_of(str(frame["name"]), file=str(frame.get("file") or ""))
    if call.method or call.script:
        return call
    return call._replace(module=str(frame.get("module") or call.module), line=int(frame.get("line") or 0))
