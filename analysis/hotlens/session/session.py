"""An open trace, and the questions that it answers."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from hotlens.errors import UsageError
from hotlens.model.notes import Note
from hotlens.model.trace import Trace
from hotlens.progress import Progress, ignore_progress
from hotlens.query.filter import Filter, scope_of
from hotlens.query.profile import Profile, Sort
from hotlens.reports.compare import diff_report
from hotlens.reports.compare.baseline import counterpart
from hotlens.reports.compare.basis import Basis
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.compare.matching import match_functions
from hotlens.reports.compare.results import Diff
from hotlens.reports.events.events_report import EventPages
from hotlens.reports.explain import explain_report
from hotlens.reports.export import export_report
from hotlens.reports.export.results import Exported, ExportFormat
from hotlens.reports.flame.explorer import Explorer
from hotlens.reports.gc import gc_report
from hotlens.reports.gc.results import GcSort
from hotlens.reports.health import health_report
from hotlens.reports.health.results import HealthReport, TraceInfo
from hotlens.reports.io import io_report
from hotlens.reports.io.results import IoSort
from hotlens.reports.lenses.annotate import annotate
from hotlens.reports.lenses.results import AnnotatedSource
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.lines.line_heat import LineHeat
from hotlens.reports.lines.results import LineHeatResult
from hotlens.reports.results import Json
from hotlens.reports.samples import samples_report
from hotlens.reports.samples.results import CallTree, HotFunctions, HotStacks, Neighbours
from hotlens.reports.symbols.results import SymbolStatus
from hotlens.reports.symbols.symbols_report import Findings, symbol_notes, symbol_status
from hotlens.reports.threads import threads_report
from hotlens.reports.timeline import timeline_report
from hotlens.reports.timeline.results import Timeline
from hotlens.session.native_symbols import NativeSymbols, checked_servers
from hotlens.session.script_waits import without_atomics_waits
from hotlens.source.workspace import Workspace
from hotlens.store.children import one_child
from hotlens.store.loading import fingerprint, load_trace

StrPath = str | os.PathLike[str]

EVERYTHING = Filter()
MOST_BUCKETS = 10_000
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
    trace_path, servers = Path(path).absolute(), checked_servers(symbol_servers)
    identity = fingerprint(trace_path, addresses)
    folders = [Path(folder).absolute() for folder in symbol_paths]
    with one_child():
        trace = load_trace(Path(path), progress, addresses=addresses)
        if identity != fingerprint(trace_path, addresses):
            identity = None  # it changed while it was read, so cached names may be of another version
        files = Workspace([Path(workspace).absolute()], folders, path_map or {})
        trace = without_atomics_waits(trace, trace_path, files)
        symbols = NativeSymbols(trace, trace_path, identity)
        findings = symbols.search(symbols.list_files(files), servers, progress)
    return Session(findings.trace, Sources(findings.trace, trace_path, files), findings)


class Session:
    """Made by `open_trace`, and for one thread at a time. Each method returns the JSON of the command
    of the same name, and raises UsageError for a question that does not fit the trace.

    The constructor, `trace`, `sources`, `findings`, `profile` and `comparison` are internal.
    """

    def __init__(self, trace: Trace, sources: Sources, findings: Findings | None = None) -> None:
        self.trace = trace
        self.sources = sources
        self.findings = findings or Findings(trace, trace)
        self._profiles: dict[Filter, Profile] = {}
        self._event_pages = EventPages()
        self._explorer: Explorer | None = None
        self._line_heat = LineHeat()
        self._comparison: Comparison | None = None

    @property
    def explorer(self) -> Explorer:
        if self._explorer is None or self._explorer.sources is not self.sources:
            self._explorer = Explorer(self.trace, self.sources, self.profile)
        return self._explorer

    def info(self) -> TraceInfo:
        """What the trace holds and lacks."""
        return health_report.info(self.trace, self._notes())

    def health(self) -> HealthReport:
        """How far the trace can be trusted, and which questions it answers."""
        return health_report.health_report(self.trace, self._notes())

    def symbols(self, *, limit: int = 30) -> SymbolStatus:
        """Which native modules have names, and why the others have none."""
        return symbol_status(self.findings, _count("limit", limit))

    def top(
        self, filter: Filter = EVERYTHING, *, sort: Sort = "self", limit: int = 30, own_first: bool = False
    ) -> HotFunctions:
        """The hottest functions. `own_first` puts the workspace's first, and adds locations."""
        if sort not in ("self", "total"):
            raise UsageError('sort must be "self" or "total"')
        return samples_report.hot_functions(
            self.profile(filter), self.sources, sort, _count("limit", limit), own_first
        )

    def stacks(self, filter: Filter = EVERYTHING, *, limit: int = 10) -> HotStacks:
        """The hottest whole stacks."""
        return samples_report.hot_stacks(self.profile(filter), _count("limit", limit))

    def tree(
        self,
        filter: Filter = EVERYTHING,
        *,
        path: Sequence[int] = (),
        depth: int | None = None,
        limit: int = 60,
    ) -> CallTree:
        """The hottest calls below a path of function ids, down to `depth` levels."""
        depth = None if depth is None else _count("depth", depth)
        return samples_report.call_tree(self.profile(filter), path, depth, _count("limit", limit))

    def callers(self, function: int | str, filter: Filter = EVERYTHING, *, limit: int = 20) -> Neighbours:
        """The callers and callees of a function, given by id or name."""
        return samples_report.neighbours(self.profile(filter), self.sources, function, _count("limit", limit))

    def timeline(self, filter: Filter = EVERYTHING, *, buckets: int = 40) -> Timeline:
        """The metric and the GC pauses over time."""
        if not 1 <= buckets <= MOST_BUCKETS:
            raise UsageError(f"buckets must be from 1 to {MOST_BUCKETS}")
        return timeline_report.timeline(self.profile(filter), buckets)

    def gc(
        self, filter: Filter = EVERYTHING, *, limit: int = 20, sort: GcSort = "pause", offset: int = 0
    ) -> Json:
        """Garbage collections: by time, or else with the largest of a figure first."""
        scope = scope_of(self.trace, filter)
        return gc_report.gc_pauses(scope, sort, _count("offset", offset), _count("limit", limit))

    def explain(self, filter: Filter = EVERYTHING, *, gc: int | None = None) -> Json:
        """Why the GC of this number, or else the longest, paused the program for as long as it did."""
        return explain_report.explain_pause(scope_of(self.trace, filter), gc, self.sources.locations)

    def heap(self, filter: Filter = EVERYTHING, *, buckets: int = 40) -> Json:
        """The size of the managed heap over time."""
        if not 1 <= buckets <= MOST_BUCKETS:
            raise UsageError(f"buckets must be from 1 to {MOST_BUCKETS}")
        return gc_report.heap_sizes(scope_of(self.trace, filter), buckets)

    def threads(self, filter: Filter = EVERYTHING, *, limit: int = 30, buckets: int = 0) -> Json:
        """How long each thread ran, waited for a CPU and was blocked, and who woke it."""
        if not 0 <= buckets <= MOST_BUCKETS:
            raise UsageError(f"buckets must be from 0 to {MOST_BUCKETS}")
        return threads_report.thread_states(scope_of(self.trace, filter), buckets, _count("limit", limit))

    def events(
        self,
        filter: Filter = EVERYTHING,
        *,
        search: str = "",
        provider: str | None = None,
        name: str | None = None,
        offset: int = 0,
        limit: int = 100,
        buckets: int = 0,
    ) -> Json:
        """A page of the application's own events. `buckets` adds markers and spans for a timeline."""
        if not 0 <= buckets <= MOST_BUCKETS:
            raise UsageError(f"buckets must be from 0 to {MOST_BUCKETS}")
        page = _count("offset", offset), _count("limit", limit)
        return self._event_pages.page(scope_of(self.trace, filter), search, provider, name, *page, buckets)

    def diff(
        self,
        baseline: "Session",
        filter: Filter = EVERYTHING,
        *,
        baseline_filter: Filter | None = None,
        basis: Basis = "auto",
        limit: int = 30,
        fail_above: float | None = None,
    ) -> Diff:
        """What changed since a baseline, which may be another range of this session."""
        comparison = self.comparison(baseline, filter, baseline_filter, basis)
        if fail_above is not None and not 0 <= fail_above < math.inf:
            raise UsageError("The percentage to fail above must be a number, 0 or more")
        return diff_report.diff(comparison, _count("limit", limit), fail_above)

    def io(
        self,
        filter: Filter = EVERYTHING,
        *,
        sort: IoSort = "bytes",
        limit: int = 30,
        file: int | None = None,
    ) -> Json:
        """File and disk I/O by file and by process. The id `file` narrows the processes and stacks."""
        return io_report.file_io(scope_of(self.trace, filter), sort, _count("limit", limit), file)

    def export(
        self,
        file: StrPath,
        filter: Filter = EVERYTHING,
        *,
        format: ExportFormat | None = None,
        force: bool = False,
    ) -> Exported:
        """Write the chosen samples as speedscope, folded or pprof; by default as the file's suffix says.
        `force` replaces a file that is no earlier export."""
        path = Path(file).absolute()
        return export_report.export(self.profile(filter), self.sources.trace_path, path, format, force)

    def annotate(self, file: StrPath, filter: Filter = EVERYTHING) -> AnnotatedSource:
        """A source file's lines, its lenses and the cost of its lines."""
        return annotate(self.profile(filter), self.sources, self._line_heat, Path(file))

    def line_heat(self, file: StrPath, filter: Filter = EVERYTHING) -> LineHeatResult:
        """The cost of a source file's lines."""
        return self._line_heat.of(self.sources.index, self.profile(filter), Path(file).absolute())

    def profile(self, filter: Filter) -> Profile:
        profile = self._profiles.pop(filter, None) or Profile(scope_of(self.trace, filter))
        self._profiles[filter] = profile
        if len(self._profiles) > _REMEMBERED_PROFILES:
            del self._profiles[next(iter(self._profiles))]
        return profile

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

    def _notes(self) -> list[Note]:
        return [*self.trace.notes, *self.sources.notes(), *symbol_notes(self.findings)]


def _count(name: str, value: int) -> int:
    if value < 0:
        raise UsageError(f"{name} must not be negative")
    return min(value, 2**31)
