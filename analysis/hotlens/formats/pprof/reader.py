"""Reads a pprof profile into a Trace. Each type of value is a metric."""

from hotlens import limits
from hotlens.errors import TraceError
from hotlens.exchange.collector import NANOSECONDS, SAMPLES, Collector, Samples
from hotlens.exchange.functions import Call
from hotlens.exchange.labels import call_of
from hotlens.formats.pprof.wire import DamagedError, Message
from hotlens.ingest.recording import Recording
from hotlens.model.notes import counted
from hotlens.model.pprof import Function, Label, Line, Location, Mapping, Profile, Sample, ValueType
from hotlens.model.trace import Trace

_NEGATIVE = 2**63
_BYTES = {"bytes": 1, "kilobytes": 2**10, "megabytes": 2**20}
_METRIC_IDS = {"alloc_space": "alloc", "delay": "blocked"}


def read(recording: Recording) -> Trace:
    with recording.parts[0].open() as source:
        content, is_cut = source.read(limits.MOST_DOCUMENT_BYTES + 1), source.cut_short
    recording.stage("Naming stacks")
    try:
        if is_cut:
            raise DamagedError
        return _Reader(Message(content)).read(len(content))
    except (DamagedError, KeyError, IndexError):
        # Names usually come last, so a part of the file is of no use.
        raise TraceError("it is a pprof profile that is cut short or damaged; copy it again") from None


class _Reader:
    def __init__(self, profile: Message) -> None:
        self._profile, self._collector = profile, Collector("pprof")
        self._strings = [text.decode("utf-8", "replace") for text in profile.chunks(Profile.STRINGS)]
        self._types = [self._type_of(each) for each in profile.messages(Profile.SAMPLE_TYPE)]
        if not self._types:
            raise DamagedError

    def read(self, file_bytes: int) -> Trace:
        collector, calls = self._collector, self._locations()
        metrics = self._metrics()
        counts, period_column, period = self._counts()
        frames = 0
        for sample in self._profile.messages(Profile.SAMPLE):
            values = sample.numbers(Sample.VALUES)
            if len(values) != len(self._types):
                raise DamagedError
            if max(values) >= _NEGATIVE:
                raise TraceError("it holds differences of two pprof profiles; open the two, and compare them")
            locations = [calls[each] for each in reversed(sample.numbers(Sample.LOCATIONS))]
            frames += sum(map(len, locations))
            limits.check_expansion(frames, file_bytes)
            stack = collector.stack([call for location in locations for call in location])
            thread = self._thread(sample)
            count = (
                values[counts]
                if counts is not None
                else round(values[period_column] / period)
                if period
                else 1
            )
            for column, (samples, scale) in metrics.items():
                if values[column]:
                    samples.add(thread, stack, values[column] * scale, count)
            collector.builder.events += 1
        collector.metrics = [samples for samples, _ in metrics.values()]
        if counts is None and not period and collector.builder.events:
            records = counted(collector.builder.events, "record")
            message = f"The profile has no sample counts, so each of its {records} counts as one sample."
            collector.note("no-counts", message, "Go by the costs, which are as recorded.")
        duration_ns = self._profile.number(Profile.DURATION_NS)
        collector.builder.duration_ns = duration_ns if duration_ns < _NEGATIVE // 2 else 0
        return collector.build("pprof keeps only sums. Record a shorter profile of the moment in question.")

    def _text(self, message: Message, field: int) -> str:
        return self._strings[message.number(field)]

    def _type_of(self, message: Message) -> tuple[str, str]:
        return self._text(message, ValueType.TYPE), self._text(message, ValueType.UNIT)

    def _counts(self) -> tuple[int | None, int, int]:
        """The column of sample counts. Else a column of times, and what each sample added to it."""
        if (SAMPLES, "count") in self._types:
            return self._types.index((SAMPLES, "count")), 0, 0
        for kind in map(self._type_of, self._profile.messages(Profile.PERIOD_TYPE)):
            if kind in self._types and kind[1] in NANOSECONDS:
                return None, self._types.index(kind), self._profile.number(Profile.PERIOD)
        return None, 0, 0

    def _metrics(self) -> dict[int, tuple[Samples, int]]:
        """For each column its metric and the scale of its values, the default first."""
        names, default = (
            [name for name, _ in self._types],
            self._text(self._profile, Profile.DEFAULT_SAMPLE_TYPE),
        )
        first = names.index(default) if default and default in names else len(names) - 1
        comments = [self._strings[each] for each in self._profile.numbers(Profile.COMMENT)]
        metrics: dict[int, tuple[Samples, int]] = {}
        for column in dict.fromkeys([first, *range(len(names))]):
            name, unit = self._types[column]
            scale = NANOSECONDS.get(unit) or _BYTES.get(unit, 1)
            if unit in NANOSECONDS or unit in _BYTES:
                unit = "bytes" if unit in _BYTES else "ms"
            elif unit in ("count", ""):
                unit = name.rpartition("_")[2] or SAMPLES
            # A heap profile is scaled up from a few sampled allocations.
            estimated = name.endswith(("_space", "_objects")) or f"{name} is estimated" in comments
            name = _METRIC_IDS.get(name, name or SAMPLES)
            is_taken = any(samples.id == name for samples, _ in metrics.values())
            metrics[column] = Samples(f"{name}-{column + 1}" if is_taken else name, unit, estimated), scale
        return metrics

    def _locations(self) -> dict[int, list[int]]:
        """The calls at each, outermost first: all but one were inlined."""
        profile = self._profile
        modules = {
            each.number(Mapping.ID): self._text(each, Mapping.FILE)
            for each in profile.messages(Profile.MAPPING)
        }
        functions = {
            each.number(Function.ID): self._function(each) for each in profile.messages(Profile.FUNCTION)
        }
        found = {}
        for location in profile.messages(Profile.LOCATION):
            module = modules.get(location.number(Location.MAPPING), "")
            calls = []
            for line in location.messages(Location.LINE):
                call = functions[line.number(Line.FUNCTION)]
                calls.append(
                    call._replace(
                        module=module or call.module, running_line=line.number(Line.LINE) or call.running_line
                    )
                )
            calls = calls or [Call("", module, address=location.number(Location.ADDRESS))]
            found[location.number(Location.ID)] = [self._collector.call(call) for call in reversed(calls)]
        return found

    def _function(self, function: Message) -> Call:
        name, system_name = self._text(function, Function.NAME), self._text(function, Function.SYSTEM_NAME)
        # pprof strips a C++ name of the parameters that tell overloads apart.
        name = system_name if system_name.startswith("_Z") else name or system_name
        call = call_of(name, file=self._text(function, Function.FILE))
        return call._replace(line=function.number(Function.START_LINE))

    def _thread(self, sample: Message) -> int:
        labels = {self._text(each, Label.KEY): each for each in sample.messages(Sample.LABEL)}
        pid, tid = (
            labels[key].number(Label.NUMBER) % _NEGATIVE or None if key in labels else None
            for key in ("pid", "tid")
        )
        process, name = (
            self._text(labels[key], Label.TEXT) or None if key in labels else None
            for key in ("process", "thread")
        )
        return self._collector.thread(pid, process, tid, name)
