"""Reads a pprof profile into a Trace. Each type of value is a metric."""

import functools

import numpy as np
from google.protobuf.message import DecodeError

from hotlens import limits
from hotlens.errors import TraceError
from hotlens.formats.pprof.dropping import Dropping, dropped_places
from hotlens.formats.pprof.messages import Message, PackedProfile
from hotlens.formats.pprof.samples import read_samples
from hotlens.ingest.recording import Recording
from hotlens.model.notes import counted
from hotlens.model.stacks import Role
from hotlens.model.trace import Trace
from hotlens.named_frames.call import Call
from hotlens.named_frames.collector import NANOSECONDS, SAMPLES, Collector, Samples
from hotlens.named_frames.labels import call_of
from hotlens.named_frames.running_lines import are_running_lines
from hotlens.named_frames.runtimes import placed_call
from hotlens.named_frames.stacks import PackedStacks, translated
from hotlens.runtimes.v8.perf_map import is_script

_LONGEST_NS = 2**62
_IN_USE = "inuse_"
_BYTES = {"bytes": 1, "kilobytes": 2**10, "megabytes": 2**20}
_METRIC_IDS = {"alloc_space": "alloc", "delay": "blocked"}


def read(recording: Recording) -> Trace:
    with recording.parts[0].open() as source:
        content, is_cut = source.read(limits.MOST_DOCUMENT_BYTES + 1), source.cut_short
    recording.stage("Naming stacks")
    try:
        if is_cut:
            raise DecodeError
        return _Reader(PackedProfile.FromString(content)).read(len(content))
    except (DecodeError, KeyError, IndexError):
        # Names usually come last, so a part of the file is of no use.
        raise TraceError("it is a pprof profile that is cut short or damaged; copy it again") from None


class _Reader:
    def __init__(self, profile: Message) -> None:
        self._profile, self._collector = profile, Collector("pprof")
        self._strings = [text.decode("utf-8", "replace") for text in profile.string_table]
        self._types = [self._type_of(each) for each in profile.sample_type]
        if not self._types:
            raise DecodeError
        self._dropping = Dropping(self._strings[profile.drop_frames], self._strings[profile.keep_frames])
        self._dropped: set[int] = set()  # calls

    def read(self, file_bytes: int) -> Trace:
        collector, calls = self._collector, self._locations()
        metrics = self._metrics()
        counting_column, period = self._counting()
        sampled = read_samples(self._profile.sample, list(calls), len(self._types), self._strings)
        values = sampled.values
        if has_shrunk := values.min(initial=0) < 0:
            self._refuse_differences(values.min(axis=0).tolist())
        collector.stacks = self._stacks(sampled.locations, list(calls.values()), file_bytes)
        thread = collector.threads(sampled.owners, sampled.owner)
        count = np.rint(values[:, counting_column] / float(period)) if period else np.ones(len(values))
        for column, (samples, scale) in metrics.items():
            rows = np.flatnonzero(values[:, column]).astype(np.int32)
            samples.extend(thread[rows], rows, values[rows, column] * float(scale), count[rows])
        collector.builder.events = len(values)
        if has_shrunk:
            metrics = self._without_memory_in_use(metrics)
        collector.metrics = [samples for samples, _ in metrics.values()]
        if self._dropping.is_unusable:
            message = "The pattern in drop_frames cannot be used, so those frames keep their cost."
            collector.note("interpreted", message, "Let pprof apply it: `pprof -proto FILE > pruned.pb.gz`.")
        if not period and collector.builder.events:
            records = counted(collector.builder.events, "record")
            message = f"The profile has no sample counts, so each of its {records} counts as one sample."
            collector.note("no-counts", message, "Go by the costs, which are as recorded.")
        duration_ns = self._profile.duration_nanos
        collector.builder.duration_ns = duration_ns if duration_ns < _LONGEST_NS else 0
        return collector.build("pprof keeps only sums. Record a shorter profile of the moment in question.")

    def _stacks(self, locations: PackedStacks, calls: list[list[int]], file_bytes: int) -> PackedStacks:
        """`calls` are those at each location."""
        collector, inlined = self._collector, PackedStacks.listed(calls)
        length = locations.lengths_with(inlined)
        limits.check_expansion(int(length.sum()), file_bytes)
        stacks = locations.with_each_as(inlined, length)
        if self._dropped:
            places = dropped_places(stacks, np.isin(np.arange(len(collector.calls)), list(self._dropped)))
            stacks.frames[places] = translated(
                stacks.frames[places],
                lambda each: collector.call(collector.calls[each]._replace(role=Role.FOLDED)),
            )
        return stacks

    def _refuse_differences(self, values: list[int]) -> None:
        """In a heap profile of a stretch of time, memory in use may fall. Nothing else can."""
        columns = {column for column, value in enumerate(values) if value < 0}
        is_in_use = [name.startswith(_IN_USE) for name, _ in self._types]
        if all(is_in_use) or not all(is_in_use[column] for column in columns):
            raise TraceError("it holds differences of two pprof profiles; open the two, and compare them")

    def _without_memory_in_use(
        self, metrics: dict[int, tuple[Samples, int]]
    ) -> dict[int, tuple[Samples, int]]:
        message = (
            "This heap profile covers a stretch of time. Its allocations were read; its changes to the "
            "memory in use, of which some are negative, were not."
        )
        remedy = (
            "For memory in use, take two heap profiles without `seconds`, and give them to `hotlens diff`."
        )
        self._collector.note("interpreted", message, remedy)
        kept = [column for column in metrics if not self._types[column][0].startswith(_IN_USE)]
        return {
            column: metrics[column]
            for column in sorted(kept, key=lambda each: metrics[each][0].id != "alloc")
        }

    def _type_of(self, value_type: Message) -> tuple[str, str]:
        return self._strings[value_type.type], self._strings[value_type.unit]

    def _counting(self) -> tuple[int, int]:
        """A column that tells the number of samples, and what each added to it: 0 if there is none."""
        if (SAMPLES, "count") in self._types:
            return self._types.index((SAMPLES, "count")), 1
        kind = self._type_of(self._profile.period_type)
        if kind in self._types and kind[1] in NANOSECONDS:
            return self._types.index(kind), self._profile.period
        return 0, 0

    def _metrics(self) -> dict[int, tuple[Samples, int]]:
        """For each column its metric and the scale of its values, the default first."""
        names, default = [name for name, _ in self._types], self._strings[self._profile.default_sample_type]
        first = names.index(default) if default and default in names else len(names) - 1
        comments = [self._strings[each] for each in self._profile.comment]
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
        profile, strings = self._profile, self._strings
        modules = {each.id: strings[each.filename] for each in profile.mapping}
        functions = {each.id: self._function(each) for each in profile.function}
        dropped = {each.id: self._dropping.drops(strings[each.name]) for each in profile.function}
        # Many addresses share a line, so each place is made a call once.
        places: dict[tuple[int, str, int, int] | tuple[str, int], int] = {}
        found: dict[int, list[int]] = {}
        for location in profile.location:
            module, lines = modules.get(location.mapping_id, ""), location.line[::-1]
            keys = [(each.function_id, module, each.line, each.column) for each in lines]
            found[location.id] = [
                places.setdefault(key, len(places)) for key in keys or [(module, location.address)]
            ]
        calls = [  # with the column, and whether it is dropped
            (Call("", key[0], address=key[1]), 0, False)
            if len(key) == 2
            else (_at(functions[key[0]], key[1], key[2]), key[3], dropped[key[0]])
            for key in places
        ]
        is_running = are_running_lines(call for call, _, _ in calls)

        @functools.cache
        def number_of(place: int) -> int:
            call, column, is_dropped = calls[place]
            # A column goes with the location's line, which is the declaration's only if it has no other.
            number = self._collector.call(placed_call(call, 0 if call.running_line else column, is_running))
            if is_dropped:
                self._dropped.add(number)
            return number

        return {location: list(map(number_of, inlined)) for location, inlined in found.items()}

    def _function(self, function: Message) -> Call:
        name, system_name = self._strings[function.name], self._strings[function.system_name]
        # pprof strips a C++ name of the parameters that tell overloads apart.
        name = system_name if system_name.startswith("_Z") else name or system_name
        return call_of(name, file=self._strings[function.filename])._replace(line=function.start_line)


def _at(function: Call, module: str, line: int) -> Call:
    if function.method or function.script:
        return function
    module = module or function.module
    # V8 tells its profilers where a function is declared, and they write that as the location's line.
    if is_script(function.file) and function.line in (0, line):
        return function._replace(module=module, line=line)
    return function._replace(module=module, running_line=line or function.running_line)
