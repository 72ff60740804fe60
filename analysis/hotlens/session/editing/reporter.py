"""Works out an editor's findings on a thread of its own.

A report of a large trace takes seconds, which lenses and hovers must not wait for. A Session and its
Workspace are for one thread at a time, so each open trace gets a second pair, over the same immutable Trace.
"""

import contextlib
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from hotlens.errors import UsageError
from hotlens.query.filter import Filter
from hotlens.reports.compare.basis import Basis
from hotlens.reports.findings.results import Report
from hotlens.session.editing.kept_report import KeptReport
from hotlens.session.session import Session

_KEPT_REPORTS = 8

_thread = ThreadPoolExecutor(1, "hotlens-report")


@dataclass(frozen=True)
class Files:
    """The editor's source at one moment."""

    buffers: Mapping[Path, str]
    changes: int  # how often files have changed on disk
    outside_changes: int  # those of them that did more than save a buffer


@dataclass(frozen=True)
class Against:
    reporter: "Reporter"
    filter: Filter
    basis: Basis


@dataclass(eq=False)
class Reporter:
    """Only `report` may be called from other threads."""

    _session: Session
    _files: Files = field(default_factory=lambda: Files({}, 0, 0))
    _kept: dict[tuple[Filter, Against | None], KeptReport] = field(default_factory=dict)

    def report(self, chosen: Filter, against: Against | None, files: Files) -> Future[Report]:
        return _thread.submit(self._report, chosen, against, files)

    def _report(self, chosen: Filter, against: Against | None, files: Files) -> Report:
        self._catch_up(files)
        kept = self._kept.pop((chosen, against), None)
        kept = kept or KeptReport(self._new_report(chosen, against), self._session.sources)
        # One against an earlier baseline would keep that trace in memory.
        baseline = against and against.reporter
        older = [each for each in self._kept.items() if (each[0][1] and each[0][1].reporter) is baseline]
        self._kept = dict([*older, ((chosen, against), kept)][-_KEPT_REPORTS:])
        return kept.now()

    def _new_report(self, chosen: Filter, against: Against | None) -> Report:
        """Without the baseline while that does not fit the selection."""
        if against:
            with contextlib.suppress(UsageError):
                return self._session.report(
                    chosen, against.reporter._session, baseline_filter=against.filter, basis=against.basis
                )
        return self._session.report(chosen)

    def _catch_up(self, files: Files) -> None:
        workspace, before, self._files = self._session.sources.workspace, self._files, files
        for path in before.buffers.keys() - files.buffers.keys():
            workspace.drop_buffer(path)
        for path, text in files.buffers.items():
            if before.buffers.get(path) != text:
                workspace.set_buffer(path, text)
        if before.changes != files.changes:
            workspace.files_changed()
        if before.outside_changes != files.outside_changes:
            self._kept.clear()
