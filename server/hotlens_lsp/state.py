"""What the server knows: the open traces, the active one, and the editor's files.

It is read and changed on one thread only; see HotlensServer.work.
"""

import asyncio
import itertools
import threading
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path

from hotlens.errors import UsageError
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter, Scope
from hotlens.query.profile import Profile
from hotlens.reports.compare import labels
from hotlens.reports.compare.baseline import whole_of
from hotlens.reports.compare.basis import BASES, Basis
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.fields import totals
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.results import Json
from hotlens.reports.symbols.symbols_report import Findings
from hotlens.session.native_symbols import NativeSymbols
from hotlens.session.script_waits import without_atomics_waits
from hotlens.session.session import Session
from hotlens.source.workspace import Workspace
from hotlens.wording import phrases
from hotlens.wording.text import printable
from hotlens.wording.units import format_moment
from hotlens_lsp.file_stamp import Stamp
from hotlens_lsp.params import Params, filter_json
from hotlens_lsp.settings import Settings


@dataclass(frozen=True)
class ReadTrace:
    path: Path
    fingerprint: str | None  # None if the file changed while it was read
    stamp: Stamp | None
    trace: Trace


@dataclass(frozen=True)
class Baseline:
    trace: "OpenTrace"
    filter: Filter | None = None  # None is all of it
    basis: Basis = "auto"


@dataclass
class Lookup:
    """The background search for one trace's symbols. `task` and `is_due` belong to the event loop."""

    task: asyncio.Task[None] | None = None
    is_due: bool = False
    cancel: threading.Event = field(default_factory=threading.Event)
    servers: tuple[str, ...] = ()  # that the running search may ask
    was_asked: bool = False  # a client shows the modules' status
    preselected: Filter | None = None  # chosen before native code had names


@dataclass(eq=False)
class OpenTrace:
    id: str
    path: Path
    key: str  # the same in every run of the server, while the file is
    stamp: Stamp | None  # of the version that was read, or that the user was last told of
    session: Session
    symbols: NativeSymbols
    lookup: Lookup = field(default_factory=Lookup)
    filter: Filter = field(default_factory=Filter)
    baseline: Baseline | None = None
    is_outdated: bool = False  # its file has changed
    is_offered: bool = False  # the user is being asked whether to read it again

    @property
    def title(self) -> str:
        return self.session.sources.title

    @property
    def profile(self) -> Profile:
        return self.session.profile(self.filter)

    @property
    def comparison(self) -> Comparison | None:
        """None also while the baseline lacks the selected metric, process or thread."""
        try:
            return self.compare(self.baseline, self.filter) if self.baseline else None
        except UsageError:
            return None

    def compare(self, baseline: Baseline, chosen: Filter) -> Comparison:
        theirs = self.selection_in(baseline, chosen)
        return self.session.comparison(baseline.trace.session, chosen, theirs, baseline.basis)

    def selection_in(self, baseline: Baseline, chosen: Filter) -> Filter:
        """A range or a thread of this trace means nothing in another."""
        return baseline.filter or whole_of(baseline.trace.session.trace, self.session.profile(chosen).scope)

    def describe_baseline(self) -> Json | None:
        baseline = self.baseline
        if baseline is None:
            return None
        parts = [] if baseline.trace is self else [printable(baseline.trace.title)]
        theirs = self.selection_in(baseline, self.filter)
        try:
            comparison = self.compare(baseline, self.filter)
            summary = f"{totals(comparison.before)['summary']} {labels.basis_label(comparison)}"
            if theirs != Filter() or not parts:
                parts.append(phrases.scope_label(comparison.before.scope))
            label = f"{', '.join(parts)} · {labels.basis_words(comparison)}"
        except UsageError as error:
            summary = f"The baseline does not fit the selection. {printable(str(error))}"
            label = f"{printable(baseline.trace.title)} · does not fit"
        return {
            "traceId": baseline.trace.id,
            "path": str(baseline.trace.path),
            "filter": baseline.filter and filter_json(baseline.filter),
            "usedFilter": filter_json(theirs),
            "basis": baseline.basis,
            "label": f"vs {label}",
            "summary": summary,
        }

    def describe(self) -> Json:
        return {"traceId": self.id, "path": str(self.path), "name": self.title, **self.session.info()}


class State:
    def __init__(self) -> None:
        self.roots: list[Path] = []
        self.settings = Settings()
        self.encoding = "utf-16"
        self.workspace = Workspace([])
        self.buffers: dict[Path, str] = {}
        self.traces: dict[str, OpenTrace] = {}  # the active one last
        self._ids = itertools.count(1)

    @property
    def active(self) -> OpenTrace | None:
        return next(reversed(self.traces.values()), None)

    def trace_of(self, params: Params) -> OpenTrace:
        trace_id = params.id_or_name("traceId")
        found = self.active if trace_id is None else self.traces.get(str(trace_id))
        if found is None:
            raise UsageError(
                "No trace is open" if trace_id is None else f"No open trace has the id {trace_id}"
            )
        return found

    def baseline_of(self, params: Params, opened: OpenTrace) -> Baseline | None:
        """The trace's baseline, with whatever the params change in it."""
        baseline, chosen = opened.baseline, params.filter("baselineFilter")
        if params.has("baselineId"):
            if (baseline_id := params.id_or_name("baselineId")) is None:
                return None
            baseline = Baseline(self.trace_of(Params({"traceId": baseline_id})))
        if chosen is not None:
            baseline = replace(baseline or Baseline(opened), filter=chosen)
        if (wanted := params.optional("basis", str)) is not None:
            basis = next((each for each in BASES if each == wanted), None)
            if basis is None:
                raise UsageError(f"basis must be one of {', '.join(BASES)}")
            baseline = baseline and replace(baseline, basis=basis)
        return baseline

    def close(self, closed: OpenTrace) -> None:
        del self.traces[closed.id]
        closed.lookup.cancel.set()
        for opened in self.traces.values():
            if opened.baseline and opened.baseline.trace is closed:
                opened.baseline = None

    def find(self, path: Path, fingerprint: str | None) -> OpenTrace | None:
        return next((t for t in self.traces.values() if (t.path, t.key) == (path, fingerprint)), None)

    def add(self, read: ReadTrace) -> OpenTrace:
        """It takes the place of an older recording at the same path, with its baseline and as a baseline."""
        if known := self.find(read.path, read.fingerprint):
            known.stamp, known.is_outdated = read.stamp, False
            return known
        trace = without_atomics_waits(read.trace, read.path, self.workspace)
        symbols = NativeSymbols(trace, read.path, read.fingerprint)
        session = Session(trace, self._sources(trace, read.path), symbols.findings)
        key = read.fingerprint or uuid.uuid4().hex
        opened = OpenTrace(str(next(self._ids)), read.path, key, read.stamp, session, symbols)
        if older := next((other for other in self.traces.values() if other.path == read.path), None):
            if older.baseline and older.baseline.trace is not older:
                opened.baseline = older.baseline
            for other in self.traces.values():
                if other.baseline and other.baseline.trace is older:
                    other.baseline = Baseline(opened, basis=other.baseline.basis)
            self.close(older)
        self.traces[opened.id] = opened
        return opened

    def adopt(self, opened: OpenTrace, findings: Findings) -> None:
        if findings.trace is not opened.session.trace:
            opened.session = Session(findings.trace, self._sources(findings.trace, opened.path))
        opened.session.findings = findings

    def select(self, opened: OpenTrace, chosen: Filter) -> None:
        opened.session.profile(chosen)  # a filter that does not fit changes nothing
        opened.filter = chosen
        self.traces[opened.id] = self.traces.pop(opened.id)

    def set_buffer(self, path: Path, text: str) -> None:
        self.buffers[path] = text
        self.workspace.set_buffer(path, text)

    def drop_buffer(self, path: Path) -> None:
        self.buffers.pop(path, None)
        self.workspace.drop_buffer(path)

    def rebuild_workspace(self) -> None:
        """Call after a change of the roots or the settings."""
        symbol_paths = [Path(folder).expanduser() for folder in self.settings.symbol_paths]
        self.workspace = Workspace(self.roots, symbol_paths, self.settings.path_map)
        for path, text in self.buffers.items():
            self.workspace.set_buffer(path, text)
        for opened in self.traces.values():
            if opened.lookup.servers != self.settings.symbol_servers:
                opened.lookup.cancel.set()
            opened.session.sources = self._sources(opened.session.trace, opened.path)

    def describe(self) -> Json:
        """The params of hotlens/didChange."""
        traces = [opened.describe() for opened in sorted(self.traces.values(), key=lambda t: int(t.id))]
        if self.active is None:
            return {"active": None, "traces": traces}
        profile = self.active.profile
        metric = profile.scope.metric
        measure = (
            metric.kind.label + (" (estimated)" if metric.estimated else "") if metric else phrases.NO_SAMPLES
        )
        if metric and phrases.lacks_cpu_samples(profile.scope.trace):
            measure += f" · {phrases.NO_SAMPLES}"
        if self.active.filter.process is not None:
            measure += f" · {_processes_label(profile.scope)}"
        if self.active.filter.thread is not None:
            measure += f" · thread {self.active.filter.thread}"
        if (self.active.filter.from_ms, self.active.filter.to_ms) != (None, None):
            measure += " · " + " to ".join(format_moment(ns / 1e6) for ns in profile.scope.span_ns)
        if self.active.is_outdated:
            measure += " · earlier recording"
        active = {
            "traceId": self.active.id,
            "filter": filter_json(self.active.filter),
            "label": f"{printable(self.active.title)} · {measure}",
            "summary": totals(profile)["summary"],
            "baseline": self.active.describe_baseline(),
        }
        return {"active": active, "traces": traces}

    def _sources(self, trace: Trace, path: Path) -> Sources:
        return Sources(trace, path, self.workspace, self.encoding)


def _processes_label(scope: Scope) -> str:
    chosen = [process for process, is_in in zip(scope.trace.processes, scope.processes, strict=True) if is_in]
    name = chosen[0].name or "process"
    return printable(f"{name} ({chosen[0].pid})" if len(chosen) == 1 else f"{len(chosen)} processes")
