"""One open trace, with what the user has selected in it."""

import asyncio
import threading
from dataclasses import dataclass, field
from pathlib import Path

from hotlens.errors import UsageError
from hotlens.query.filter import Filter, Scope
from hotlens.query.profile import Profile
from hotlens.reports.compare import labels
from hotlens.reports.compare.baseline import whole_of, with_route
from hotlens.reports.compare.basis import Basis
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.fields import totals
from hotlens.reports.health.preselection import Preselection, preselect
from hotlens.session.editing.reading import Stamp
from hotlens.session.editing.reporter import Reporter
from hotlens.session.editing.results import (
    BaselineSelection,
    FilterFields,
    OpenedTrace,
    Selection,
)
from hotlens.session.native_symbols import NativeSymbols
from hotlens.session.session import Session
from hotlens.wording import phrases
from hotlens.wording.text import printable
from hotlens.wording.units import format_moment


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
    folder: Path | None = None  # of its source, if that is not the editor's workspace
    reporter: Reporter = field(default_factory=Reporter)  # a new one for a new session or workspace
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
        """None also while the baseline lacks the selected metric, process, thread or route."""
        try:
            return self.compare(self.baseline, self.filter) if self.baseline else None
        except UsageError:
            return None

    def compare(self, baseline: Baseline, chosen: Filter) -> Comparison:
        theirs = self.selection_in(baseline, chosen)
        return self.session.comparison(baseline.trace.session, chosen, theirs, baseline.basis)

    def selection_in(self, baseline: Baseline, chosen: Filter) -> Filter:
        """A range, a thread or a request of this trace means nothing in another."""
        scope = self.session.profile(chosen).scope
        return with_route(baseline.filter or whole_of(baseline.trace.session.trace, scope), scope)

    def _describe_baseline(self) -> BaselineSelection | None:
        baseline = self.baseline
        if baseline is None:
            return None
        parts = [] if baseline.trace is self else [printable(baseline.trace.title)]
        theirs = self.selection_in(baseline, self.filter)
        try:
            comparison = self.compare(baseline, self.filter)
            summary = f"{totals(comparison.before)['summary']} {labels.basis_label(comparison)}"
            if theirs != Filter(route=theirs.route) or not parts:
                parts.append(phrases.scope_label(comparison.before.scope))
            elif route := phrases.requests_label(comparison.before.scope):
                parts.append(route)
            label = f"{', '.join(parts)} · {labels.basis_words(comparison)}"
        except UsageError as error:
            summary = f"The baseline does not fit the selection. {printable(str(error))}"
            label = f"{printable(baseline.trace.title)} · does not fit"
        return {
            "traceId": baseline.trace.id,
            "path": str(baseline.trace.path),
            "filter": _fields_of(baseline.filter) if baseline.filter else None,
            "usedFilter": _fields_of(theirs),
            "basis": baseline.basis,
            "label": f"vs {label}",
            "summary": summary,
        }

    def describe(self) -> OpenedTrace:
        return {"traceId": self.id, "path": str(self.path), "name": self.title, **self.session.info()}

    def describe_selection(self) -> Selection:
        profile = self.profile
        metric = profile.scope.metric
        measure = (
            metric.kind.label + (" (estimated)" if metric.estimated else "") if metric else phrases.NO_SAMPLES
        )
        if metric and phrases.lacks_cpu_samples(profile.scope.trace):
            measure += f" · {phrases.NO_SAMPLES}"
        if self.filter.process is not None:
            measure += f" · {_processes_label(profile.scope)}"
        if self.filter.thread is not None:
            measure += f" · thread {self.filter.thread}"
        if requests := phrases.requests_label(profile.scope):
            measure += f" · {requests}"
        if (self.filter.from_ms, self.filter.to_ms) != (None, None):
            measure += " · " + " to ".join(format_moment(ns / 1e6) for ns in profile.scope.span_ns)
        if self.is_outdated:
            measure += " · earlier recording"
        return {
            "traceId": self.id,
            "filter": _fields_of(self.filter),
            "label": f"{printable(self.title)} · {measure}",
            "summary": totals(profile)["summary"],
            "baseline": self._describe_baseline(),
        }

    def preselect(self) -> Preselection | None:
        return preselect(self.session.trace, self.session.sources.index.own_functions)

    def preselect_again(self) -> str | None:
        """Native names may show that another process than the busiest runs the workspace's code."""
        chosen = self.preselect() if self.filter == self.lookup.preselected else None
        if chosen is None or not chosen.runs_own_code or chosen.pid == self.filter.process:
            return None
        self.filter, self.lookup.preselected = Filter(process=chosen.pid), None
        return chosen.message


def _fields_of(chosen: Filter) -> FilterFields:
    return {
        "metric": chosen.metric,
        "process": chosen.process,
        "thread": chosen.thread,
        "fromMs": chosen.from_ms,
        "toMs": chosen.to_ms,
        "route": chosen.route,
        "request": chosen.request,
        "rawStacks": chosen.raw_stacks,
    }


def _processes_label(scope: Scope) -> str:
    chosen = [process for process, is_in in zip(scope.trace.processes, scope.processes, strict=True) if is_in]
    name = chosen[0].name or "process"
    return printable(f"{name} ({chosen[0].pid})" if len(chosen) == 1 else f"{len(chosen)} processes")
