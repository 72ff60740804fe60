"""An open trace, and the questions that it answers."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hotlens.model.event_loop import USUAL_BLOCK_MS
from hotlens.model.notes import Note
from hotlens.model.trace import Trace
from hotlens.progress import Progress, ignore_progress
from hotlens.query.filter import Filter, scope_of
from hotlens.query.profile import Profile
from hotlens.query.views import Grouping
from hotlens.reports.blocks import blocks_report
from hotlens.reports.blocks.results import LoopBlocks
from hotlens.reports.compare import diff_report
from hotlens.reports.compare.baseline import counterpart
from hotlens.reports.compare.basis import Basis
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.compare.listing import Listing
from hotlens.reports.compare.matching import match_functions
from hotlens.reports.compare.results import Diff, DiffSort
from hotlens.reports.events.events_report import EventPages
from hotlens.reports.events.results import EventPage, EventSort
from hotlens.reports.explain import explain_report
from hotlens.reports.explain.results import PauseVerdict
from hotlens.reports.export import export_report
from hotlens.reports.export.results import Exported, ExportFormat
from hotlens.reports.findings import findings_report
from hotlens.reports.findings.results import Report
from hotlens.reports.flame.explorer import Explorer
from hotlens.reports.gc import gc_report
from hotlens.reports.gc.results import GcPauses, GcSort, HeapSizes
from hotlens.reports.health import health_report
from hotlens.reports.health.results import HealthReport, TraceInfo
from hotlens.reports.io import io_report
from hotlens.reports.io.results import FileIo, IoSort, IoTimeline
from hotlens.reports.lenses.annotate import annotate
from hotlens.reports.lenses.results import AnnotatedSource
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.lines.hot_lines import hot_lines
from hotlens.reports.lines.line_heat import LineHeat
from hotlens.reports.lines.results import HotLines, LineHeatResult
from hotlens.reports.pool import pool_report
from hotlens.reports.pool.results import PoolVerdict
from hotlens.reports.requests import requests_report
from hotlens.reports.requests.results import RequestList, Waterfall
from hotlens.reports.requests.waterfall import waterfall
from hotlens.reports.samples import samples_report
from hotlens.reports.samples.results import CallTree, FunctionSort, HotFunctions, HotStacks, Neighbours
from hotlens.reports.startup import startup_report
from hotlens.reports.startup.results import StartupTimes
from hotlens.reports.symbols.results import SymbolStatus
from hotlens.reports.symbols.symbols_report import FoundSymbols, symbol_notes, symbol_status
from hotlens.reports.threads import threads_report
from hotlens.reports.threads.results import ThreadStates
from hotlens.reports.timeline import timeline_report
from hotlens.reports.timeline.results import Timeline
from hotlens.session.native_symbols import NativeSymbols, checked_servers
from hotlens.session.requests import (
    REQUESTS,
    BlockLength,
    Buckets,
    Count,
    OptionalBuckets,
    Percentage,
    Request,
    camel_case,
    request,
)
from hotlens.session.script_waits import without_atomics_waits
from hotlens.session.source_names import with_source_names
from hotlens.source.outline import Authored
from hotlens.source.workspace import Workspace
from hotlens.store.children import one_child
from hotlens.store.loading import fingerprint, load_trace

StrPath = str | os.PathLike[str]

EVERYTHING = Filter()
_REMEMBERED_PROFILES = 4


def open_trace(
    path: StrPath,
    *,
    workspace: StrPath = ".",
    symbol_paths: Iterable[StrPath] = (),
    symbol_servers: Iterable[str] = (),
    path_map: dict[str, str] | None = None,
    addresses: bool = False,
    progress: Progress = ignore_progress,
) -> "Session":
    """Open a trace, or raise TraceError. The first time, a child process parses it into the cache."""
    folders = [Path(folder).absolute() for folder in symbol_paths]
    files = Workspace([Path(workspace).absolute()], folders, path_map or {})
    return open_in_workspace(Path(path), files, checked_servers(symbol_servers), addresses, progress)


def open_in_workspace(
    path: Path,
    files: Workspace,
    servers: Sequence[str] = (),
    addresses: bool = False,
    progress: Progress = ignore_progress,
) -> "Session":
    trace_path = path.absolute()
    identity = fingerprint(trace_path, addresses)
    with one_child():
        trace = load_trace(path, progress, addresses=addresses)
        if identity != fingerprint(trace_path, addresses):
            identity = None  # it changed while it was read, so cached names may be of another version
        trace = without_atomics_waits(trace, trace_path, files)
        symbols = NativeSymbols(trace, trace_path, identity)
        found = symbols.search(symbols.list_files(files), servers, progress)
    return new_session(found, Sources(found.trace, trace_path, files))


def new_session(found: FoundSymbols, sources: Sources) -> "Session":
    """`sources` are those of the trace that has these symbols."""
    authored = sources.index.authored()
    session = Session(with_source_names(found.trace, authored), sources, found)
    session.authored = authored
    return session


class Session:
    """Made by `open_trace`, and for one thread at a time. Its requests raise UsageError for a question that
    does not fit the trace. All its other members are internal."""

    def __init__(self, trace: Trace, sources: Sources, found: FoundSymbols | None = None) -> None:
        self.trace = trace
        self.sources = sources
        self.found_symbols = found or FoundSymbols(trace, trace)
        self.authored: Mapping[int, Authored] = {}  # what gave the trace its source's names
        self.profile = functools.lru_cache(_REMEMBERED_PROFILES)(
            lambda chosen: Profile(scope_of(trace, chosen))
        )
        self._event_pages = EventPages()
        self._line_heat = LineHeat()
        self._explorer: Explorer | None = None
        self._comparison: Comparison | None = None

    @request(command="info")
    def info(self) -> TraceInfo:
        """What the trace holds and lacks. Never filtered."""
        return health_report.info(self.trace, self._notes())

    @request("hotlens/health", command="health")
    def health(self) -> HealthReport:
        """[How far the trace can be trusted](file-io.md#health), and what it can answer. Never filtered."""
        return health_report.health_report(self.trace, self._notes())

    @request("hotlens/symbols", command="symbols")
    def symbols(self, *, limit: Count = 30) -> SymbolStatus:
        """Which native modules [have names](native-symbols.md#status), and why the others have none. Never
        filtered."""
        return symbol_status(self.found_symbols, limit)

    @request("hotlens/report", command="report")
    def report(
        self,
        filter: Filter = EVERYTHING,
        baseline: "Session | None" = None,
        *,
        baseline_filter: Filter | None = None,
        basis: Basis = "auto",
    ) -> Report:
        """[What is wrong](findings.md), worst first, with the line that causes it and what to try."""
        compared = (
            functools.partial(self.comparison, baseline, baseline_filter=baseline_filter, basis=basis)
            if baseline
            else None
        )
        return findings_report.report(self.trace, self.sources, self._notes(), filter, compared)

    @request("hotlens/hotFunctions", command="top")
    def top(
        self,
        filter: Filter = EVERYTHING,
        *,
        sort: FunctionSort = "self",
        limit: Count = 30,
        own_first: bool = False,
        group: Grouping = "function",
    ) -> HotFunctions:
        """The hottest functions.

        sort: caused lists only the workspace's functions, each with the cost of the libraries that it
        calls.
        own_first: List the workspace's own functions first, and give each row its location.
        group: Add functions up by namespace, module or [npm package](node.md#packages). Ids are then of
        groups.
        """
        return samples_report.hot_functions(self.profile(filter), self.sources, sort, limit, own_first, group)

    @request("hotlens/hotLines", command="lines")
    def lines(self, filter: Filter = EVERYTHING, *, limit: Count = 20) -> HotLines:
        """[The workspace's hottest lines](line-heat.md#the-hottest-lines), library calls included."""
        return hot_lines(self.profile(filter), self.sources, self._line_heat, limit)

    @request("hotlens/hotStacks", command="stacks")
    def stacks(self, filter: Filter = EVERYTHING, *, limit: Count = 10) -> HotStacks:
        """The hottest whole stacks."""
        return samples_report.hot_stacks(self.profile(filter), limit)

    @request("hotlens/callTree", command="tree")
    def tree(
        self,
        filter: Filter = EVERYTHING,
        *,
        path: Sequence[int] = (),
        depth: Count | None = None,
        limit: Count = 60,
    ) -> CallTree:
        """The hottest part of the call tree.

        path: Start below the functions of these ids, outermost first.
        depth: Show only this many levels. 1 expands a node.
        """
        return samples_report.call_tree(self.profile(filter), path, depth, limit)

    @request("hotlens/neighbours", command="callers")
    def callers(self, function: int | str, filter: Filter = EVERYTHING, *, limit: Count = 20) -> Neighbours:
        """The callers and callees of a function, given by its name, a unique part of that, or its id."""
        return samples_report.neighbours(self.profile(filter), self.sources, function, limit)

    @request("hotlens/timeline", command="timeline")
    def timeline(self, filter: Filter = EVERYTHING, *, buckets: Buckets = 40) -> Timeline:
        """Cost, GC pauses and the thread pool over time."""
        return timeline_report.timeline(self.profile(filter), buckets)

    @request("hotlens/gcPauses", command="gc")
    def gc(
        self,
        filter: Filter = EVERYTHING,
        *,
        limit: Count = 20,
        sort: GcSort = "pause",
        reverse: bool = False,
        offset: Count = 0,
    ) -> GcPauses:
        """[Garbage collections](gc-pauses.md#the-gc-table), longest pause first.

        sort: The [order](gc-pauses.md#the-gc-table) of the rows.
        reverse: Turn that order round.
        offset: Skip this many rows.
        """
        return gc_report.gc_pauses(scope_of(self.trace, filter), sort, offset, limit, reverse)

    @request("hotlens/explainPause", command="explain")
    def explain(self, filter: Filter = EVERYTHING, *, gc: int | None = None) -> PauseVerdict:
        """[Why a GC pause was long](gc-pauses.md), and what to try.

        gc: The number of the GC to explain; else the longest.
        """
        return explain_report.explain_pause(scope_of(self.trace, filter), gc, self.sources.locations)

    @request("hotlens/heapSizes", command="heap")
    def heap(self, filter: Filter = EVERYTHING, *, buckets: Buckets = 40) -> HeapSizes:
        """The size of the managed heap over time."""
        return gc_report.heap_sizes(scope_of(self.trace, filter), buckets)

    @request("hotlens/threadStates", command="threads")
    def threads(
        self, filter: Filter = EVERYTHING, *, limit: Count = 30, buckets: OptionalBuckets = 0
    ) -> ThreadStates:
        """[Each thread's running, ready and blocked time](gc-pauses.md#thread-time), and who woke it.

        buckets: Add a track to the JSON, for as many threads as fit 24,000 buckets.
        """
        return threads_report.thread_states(scope_of(self.trace, filter), buckets, limit)

    @request("hotlens/requests", command="requests")
    def requests(self, filter: Filter = EVERYTHING, *, limit: Count = 10) -> RequestList:
        """[Routes](requests.md#requests) with their percentiles, and the slowest requests.

        limit: How many of the slowest requests to list, up to 1,000.
        """
        return requests_report.request_list(
            scope_of(self.trace, filter, of_samples=False), self.sources, limit
        )

    @request("hotlens/waterfall", command="waterfall")
    def waterfall(self, filter: Filter = EVERYTHING, *, limit: Count = 60) -> Waterfall:
        """[Where one request's time went](requests.md#the-waterfall): the slowest of those selected.

        limit: How many of its longest steps to list, up to 1,000.
        """
        return waterfall(scope_of(self.trace, filter, of_samples=False), self.sources, limit)

    @request("hotlens/pool", command="pool")
    def pool(self, filter: Filter = EVERYTHING) -> PoolVerdict:
        """[Whether the .NET thread pool starved](thread-pool.md), and on which lines its threads stood."""
        return pool_report.pool_verdict(scope_of(self.trace, filter, of_samples=False), self.sources)

    @request("hotlens/startup", command="startup")
    def startup(self, filter: Filter = EVERYTHING, *, limit: Count = 15) -> StartupTimes:
        """[The time that .NET spent compiling and loading](startup.md), by assembly and method."""
        return startup_report.startup_times(
            scope_of(self.trace, filter, of_samples=False), self.sources, limit
        )

    @request("hotlens/loopBlocks", command="blocks")
    def blocks(
        self, filter: Filter = EVERYTHING, *, min_ms: BlockLength = USUAL_BLOCK_MS, limit: Count = 10
    ) -> LoopBlocks:
        """The longest [event-loop blocks](event-loop.md#blocks) of a JavaScript program, with their stacks.

        min_ms: Leave out shorter ones.
        """
        return blocks_report.loop_blocks(scope_of(self.trace, filter), self.sources, min_ms, limit)

    @request("hotlens/events", command="events")
    def events(
        self,
        filter: Filter = EVERYTHING,
        *,
        search: str = "",
        provider: str | None = None,
        name: str | None = None,
        sort: EventSort = "time",
        reverse: bool = False,
        offset: Count = 0,
        limit: Count = 100,
        buckets: OptionalBuckets = 0,
    ) -> EventPage:
        """A page of the application's own [events](events.md), with their fields.

        search: Only events with [all these words](events.md#search) in their names or fields.
        provider: Only the events of the provider of this whole name.
        name: Only events of this whole name.
        sort: By span, the longest come first.
        reverse: Turn that order round.
        offset: Skip this many.
        limit: A page also ends at 1,000 events, or at about 500 KB.
        buckets: Add markers and spans for a timeline to the JSON.
        """
        scope = scope_of(self.trace, filter)
        return self._event_pages.page(scope, search, provider, name, offset, limit, buckets, sort, reverse)

    @request("hotlens/fileIo", command="io")
    def io(
        self,
        filter: Filter = EVERYTHING,
        *,
        sort: IoSort = "bytes",
        reverse: bool = False,
        limit: Count = 30,
        file: int | None = None,
    ) -> FileIo:
        """[File and disk I/O](file-io.md) by file and by process.

        reverse: Turn the order of the files round.
        limit: At most 1,000 rows of each list are given.
        file: Show the processes and stacks of the file of this id only.
        """
        return io_report.file_io(scope_of(self.trace, filter), sort, limit, file, reverse)

    @request("hotlens/ioTimeline")
    def io_timeline(self, filter: Filter = EVERYTHING, *, buckets: Buckets = 40) -> IoTimeline:
        """Bytes read and written over time."""
        return io_report.io_timeline(scope_of(self.trace, filter), buckets)

    @request("hotlens/diff", command="diff")
    def diff(
        self,
        baseline: "Session",
        filter: Filter = EVERYTHING,
        *,
        baseline_filter: Filter | None = None,
        basis: Basis = "auto",
        limit: Count = 30,
        fail_above: Percentage | None = None,
        group: Grouping = "function",
        only_mine: bool = False,
        search: str = "",
        sort: DiffSort = "significance",
        reverse: bool = False,
    ) -> Diff:
        """[What changed](compare.md) since a baseline, which may be another range of the same trace.

        basis: As recorded (total), per second (rate), per request or as shares. auto goes by how each was
        recorded.
        fail_above: Exit with status 3 if a function, the whole or a route's latency grew by more than this
        percentage, beyond noise. It judges every function, whatever is listed.
        group: List namespaces, modules or npm packages. Ids are then of groups.
        only_mine: List only the workspace's code.
        search: List only names that hold all these words.
        sort: By a figure, the largest come first.
        reverse: Turn that order round.
        """
        own = (
            (baseline.sources.index.own_functions(), self.sources.index.own_functions())
            if only_mine
            else None
        )
        return diff_report.diff(
            self.comparison(baseline, filter, baseline_filter, basis),
            limit,
            fail_above,
            lambda: self.sources.index.own_functions(),
            Listing(group, own, search, sort, reverse),
        )

    @request("hotlens/export", command="export")
    def export(
        self,
        file: StrPath,
        filter: Filter = EVERYTHING,
        *,
        format: ExportFormat | None = None,
        force: bool = False,
    ) -> Exported:
        """Writes the chosen samples [for speedscope, flamegraph.pl or pprof](other-profiles.md#export).

        format: By default, as the file's suffix says.
        force: Replace the file even if it is no earlier export.
        """
        path = Path(file).absolute()
        return export_report.export(self.profile(filter), self.sources.trace_path, path, format, force)

    @request(command="annotate", reads_source=True)
    def annotate(self, file: StrPath, filter: Filter = EVERYTHING) -> AnnotatedSource:
        """The source of a file, with the cost of each function and [line](line-heat.md)."""
        return annotate(self.profile(filter), self.sources, self._line_heat, Path(file))

    @request("hotlens/lineHeat", reads_source=True)
    def line_heat(self, file: StrPath, filter: Filter = EVERYTHING) -> LineHeatResult:
        """The cost of a source file's lines."""
        return self._line_heat.of(self.sources.index, self.profile(filter), Path(file).absolute())

    @property
    def explorer(self) -> Explorer:
        if self._explorer is None or self._explorer.sources is not self.sources:
            self._explorer = Explorer(self.trace, self.sources, self.profile)
        return self._explorer

    def comparison(
        self,
        baseline: "Session",
        filter: Filter,
        baseline_filter: Filter | None = None,
        basis: Basis = "auto",
    ) -> Comparison:
        after = self.profile(filter)
        before = baseline.profile(counterpart(after.scope, baseline.trace, baseline_filter))
        last = self._comparison
        if last is None or last.before.scope.trace is not baseline.trace:
            last = Comparison(before, after, match_functions(baseline.trace, self.trace), basis)
        elif (last.before, last.after, last.asked_basis) != (before, after, basis):
            last = Comparison(before, after, last.matching, basis)
        self._comparison = last
        return last

    def forget_baseline(self) -> None:
        """What is remembered of the last one keeps its trace in memory."""
        self._comparison = None
        if self._explorer:
            self._explorer.forget_baseline()

    def _notes(self) -> list[Note]:
        return [*self.trace.notes, *self.sources.notes(), *symbol_notes(self.found_symbols)]


REQUESTS.extend(
    Request(method, f"hotlens/{camel_case(method.__name__)}", is_internal=True, member="explorer")
    for method in (Explorer.tracks, Explorer.function_table, Explorer.stack_context)
)
