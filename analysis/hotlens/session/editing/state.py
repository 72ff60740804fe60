"""What an editor has open: traces, of which one is active, and files. For one thread at a time."""

import copy
import itertools
import uuid
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import UNSET, UnsetType

from hotlens.errors import UsageError
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter
from hotlens.reports.compare.baseline import route_of, whole_of
from hotlens.reports.compare.basis import Basis
from hotlens.reports.export.export_report import refuse_to_replace
from hotlens.reports.findings.results import Report
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.symbols.symbols_report import FoundSymbols, symbol_notes
from hotlens.session.editing.open_trace import Baseline, OpenTrace
from hotlens.session.editing.reading import Reading
from hotlens.session.editing.reporter import Against, Reporter
from hotlens.session.editing.results import (
    DidChangeParams,
    OpenResult,
    Preselected,
    TraceId,
)
from hotlens.session.editing.settings import Settings
from hotlens.session.native_symbols import NativeSymbols
from hotlens.session.script_waits import without_atomics_waits
from hotlens.session.session import new_session
from hotlens.source.workspace import Workspace


class EditorState:
    def __init__(self) -> None:
        self.roots: list[Path] = []
        self.settings = Settings()
        self.encoding = "utf-16"
        self._workspaces: dict[Path | None, Workspace] = {}  # the editor's, and those of single traces
        self.buffers: dict[Path, str] = {}
        self.traces: dict[str, OpenTrace] = {}  # the active one last
        self._ids = itertools.count(1)

    @property
    def active(self) -> OpenTrace | None:
        return next(reversed(self.traces.values()), None)

    @property
    def source_revision(self) -> object:
        """Differs after any change to the source, or to how it is found."""
        return [(workspace, workspace.revision) for workspace in self._workspaces.values()]

    def snapshot(self) -> "EditorState":
        """What is open and selected now, for a question that later changes may overtake. The source is not
        part of it."""
        frozen = copy.copy(self)
        frozen.traces = {key: copy.copy(opened) for key, opened in self.traces.items()}
        return frozen

    def trace(self, trace_id: TraceId | None = None) -> OpenTrace:
        """By default the active one."""
        found = self.active if trace_id is None else self.traces.get(str(trace_id))
        if found is None:
            raise UsageError(
                "No trace is open" if trace_id is None else f"No open trace has the id {trace_id}"
            )
        return found

    def baseline_of(
        self,
        opened: OpenTrace,
        baseline_id: TraceId | UnsetType | None,
        chosen: Filter | None,
        basis: Basis | None,
    ) -> Baseline | None:
        """The trace's baseline, with whatever is given changed in it."""
        if baseline_id is None:
            return None
        baseline = opened.baseline if baseline_id is UNSET else Baseline(self.trace(baseline_id))
        if chosen is not None:
            baseline = replace(baseline or Baseline(opened), filter=chosen)
        return baseline and replace(baseline, basis=basis or baseline.basis)

    def close(self, closed: OpenTrace) -> None:
        del self.traces[closed.id]
        closed.lookup.cancel.set()
        for opened in self.traces.values():
            if opened.baseline and opened.baseline.trace is closed:
                opened.baseline = None
            # The closed one may also have been its baseline earlier.
            opened.session.forget_baseline()
            opened.reporter.forget_baseline()

    def find(self, read: Reading) -> OpenTrace | None:
        return next(
            (t for t in self.traces.values() if (t.path, t.key) == (read.path, read.fingerprint)), None
        )

    def prepare(self, read: Reading, preselects: bool, folder: Path | None = None) -> None:
        """Does the slow part of `open` or `reload` ahead. It changes nothing, so it may be interrupted."""
        opened = self.find(read) or self._candidate(read, folder)
        opened.describe()
        if preselects:
            opened.preselect()

    def open(self, read: Reading, preselects: bool, folder: Path | None = None) -> OpenResult:
        opened = self._add(read, folder)
        chosen = opened.preselect() if preselects else None
        self.select(opened, Filter(process=chosen.pid if chosen else None))
        opened.lookup.preselected = opened.filter if chosen and not chosen.runs_own_code else None
        found = Preselected(pid=chosen.pid, message=chosen.message) if chosen else None
        result: OpenResult = {**opened.describe(), "preselected": found}
        if not preselects:
            del result["preselected"]
        return result

    def reload(self, older: OpenTrace, read: Reading) -> None:
        """The metric, the process, the route and the baselines stay. A range, a thread or a request is of one
        recording only."""
        if (opened := self._add(read, older.folder)) is not older:
            trace, chosen = opened.session.trace, older.filter
            metric = next((each.id for each in trace.metrics if each.id == chosen.metric), None)
            kept = replace(whole_of(trace, older.profile.scope), metric=metric, raw_stacks=chosen.raw_stacks)
            self.select(opened, kept)
            with suppress(UsageError):  # the new recording may lack it
                self.select(opened, replace(kept, route=route_of(older.profile.scope)))

    def _add(self, read: Reading, folder: Path | None) -> OpenTrace:
        """It takes the place of an older recording at the same path, with its baseline and as a baseline."""
        if known := self.find(read):
            known.stamp, known.is_outdated = read.stamp, False
            if folder and folder != known.folder:
                known.folder = folder
                self.rebuild_workspace()
            return known
        opened = self._candidate(read, folder)
        opened.id = str(next(self._ids))
        if older := next((other for other in self.traces.values() if other.path == read.path), None):
            if older.baseline and older.baseline.trace is not older:
                opened.baseline = older.baseline
            for other in self.traces.values():
                if other.baseline and other.baseline.trace is older:
                    other.baseline = Baseline(opened, basis=other.baseline.basis)
            self.close(older)
        self.traces[opened.id] = opened
        return opened

    def _candidate(self, read: Reading, folder: Path | None) -> OpenTrace:
        """The reading keeps each finished step, for as long as the workspace is the same."""
        assert read.trace is not None
        workspace = self._workspace(folder)
        if read.bound is None or read.bound[1].workspace is not workspace:
            trace = without_atomics_waits(read.trace, read.path, workspace)
            symbols = NativeSymbols(trace, read.path, read.fingerprint)
            read.bound, read.session = (symbols, self._sources(trace, read.path, folder)), None
        symbols, sources = read.bound
        if read.session is None or read.session.authored != sources.index.authored():
            read.session = new_session(symbols.found, sources)
        key = read.fingerprint or uuid.uuid4().hex
        return OpenTrace("", read.path, key, read.stamp, read.session, symbols, folder)

    def adopt(self, opened: OpenTrace, found: FoundSymbols) -> bool:
        """Whether the editor has something out of date. Mostly nothing is found, and it need not redraw."""
        before = opened.session.found_symbols
        if found.trace is not before.trace:
            opened.session = new_session(found, self._sources(found.trace, opened.path, opened.folder))
        opened.session.found_symbols = found
        has_news = before.trace is not found.trace or symbol_notes(before) != symbol_notes(found)
        if has_news:
            opened.reporter = Reporter()
        statuses = [
            (each.pending, each.rejected, each.refusals, each.asks_servers) for each in (before, found)
        ]
        return has_news or (opened.lookup.was_asked and statuses[0] != statuses[1])

    def select(self, opened: OpenTrace, chosen: Filter) -> None:
        opened.session.profile(chosen)  # a filter that does not fit changes nothing
        opened.filter = chosen
        self.traces[opened.id] = self.traces.pop(opened.id)

    def refuse_to_replace_traces(self, path: Path) -> None:
        refuse_to_replace(path, [each.path for each in self.traces.values()])

    def set_buffer(self, path: Path, text: str) -> None:
        self.buffers[path] = text
        for workspace in self._workspaces.values():
            workspace.set_buffer(path, text)

    def drop_buffer(self, path: Path) -> None:
        self.buffers.pop(path, None)
        for workspace in self._workspaces.values():
            workspace.drop_buffer(path)

    def files_changed(self, paths: Collection[Path | None] = ()) -> None:
        """Without paths, any may have."""
        for workspace in self._workspaces.values():
            workspace.files_changed([path for path in paths if path])
        if not paths or any(path not in self.buffers for path in paths):
            for opened in self.traces.values():
                opened.reporter = Reporter()

    def rebuild_workspace(self) -> None:
        """Call after a change of the roots or the settings."""
        self._workspaces.clear()
        for opened in self.traces.values():
            if opened.lookup.servers != self.settings.symbol_servers:
                opened.lookup.cancel.set()
            opened.reporter = Reporter()
            opened.session.sources = self._sources(
                opened.session.found_symbols.trace, opened.path, opened.folder
            )
        self.renew_names()

    def renew_names(self) -> bool:
        """Call when source maps may have come or been mended. Returns whether any function's name changed."""
        outdated = [
            each
            for each in self.traces.values()
            if each.session.sources.index.authored() != each.session.authored
        ]
        for opened in outdated:
            opened.session = new_session(opened.session.found_symbols, opened.session.sources)
            opened.reporter = Reporter()
        return bool(outdated)

    def report(self, opened: OpenTrace, chosen: Filter) -> Report:
        """For the source as it is now, against the trace's baseline."""
        against = None
        if baseline := opened.baseline:
            against = Against(baseline.trace.session, opened.selection_in(baseline, chosen), baseline.basis)
        return opened.reporter.report(opened.session, chosen, against)

    def describe(self) -> DidChangeParams:
        traces = [opened.describe() for opened in sorted(self.traces.values(), key=lambda t: int(t.id))]
        return {"active": self.active.describe_selection() if self.active else None, "traces": traces}

    def _sources(self, trace: Trace, path: Path, folder: Path | None) -> Sources:
        return Sources(trace, path, self._workspace(folder), self.encoding)

    def _workspace(self, folder: Path | None) -> Workspace:
        if folder not in self._workspaces:
            self._workspaces[folder] = self._new_workspace(folder)
            for path, text in self.buffers.items():
                self._workspaces[folder].set_buffer(path, text)
        return self._workspaces[folder]

    def _new_workspace(self, folder: Path | None) -> Workspace:
        if folder:
            return Workspace([folder])
        symbol_paths = [Path(each).expanduser() for each in self.settings.symbol_paths]
        return Workspace(self.roots, symbol_paths, self.settings.path_map)
