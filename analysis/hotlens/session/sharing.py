"""Asks a session for all that a shared report holds."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from hotlens.model.metrics import kind_of
from hotlens.query.filter import Filter, scope_of
from hotlens.query.views import View
from hotlens.reports.blocks.results import LoopBlock
from hotlens.reports.compare.basis import Basis
from hotlens.reports.fields import totals
from hotlens.reports.findings.results import Finding, Report
from hotlens.reports.results import Location
from hotlens.reports.sharing import overview
from hotlens.reports.sharing.cleaning import cleaned
from hotlens.reports.sharing.hot_source import hot_source, source_notice
from hotlens.reports.sharing.private_paths import PrivatePaths
from hotlens.reports.sharing.results import Changes, Evidence, Overview, PageContents, SharedTimeline
from hotlens.session.requests import camel_case
from hotlens.session.session import Session

_COMPARED_ROWS = 1000
_BUCKETS = 400
_MOST_BLOCKS = 50
_PARTS_OF_A_GRAPH = 20_000  # the page cannot ask for more frames when it zooms


class _Selection(NamedTuple):
    filter: Filter
    is_compared: bool


class Sharing:
    """`report` is what the session answers for this filter, baseline and basis."""

    def __init__(
        self, session: Session, report: Report, filter: Filter, baseline: Session | None, basis: Basis
    ) -> None:
        self._session, self._report, self._filter = session, report, filter
        self._baseline, self._basis = baseline, basis
        sides = [session, baseline] if baseline else [session]
        folders = [Path.home(), *(each.sources.trace_path.parent for each in sides)]
        self._paths = PrivatePaths(session.sources.workspace.roots, folders, (each.trace for each in sides))

    def overview(self) -> Overview:
        session, findings = self._session, self._report["findings"]
        health = session.health()
        is_told = any(finding["kind"] == "recording" for finding in findings)
        found: Overview = {
            "trace": overview.name_of(session.sources.trace_path),
            "selection": totals(session.profile(self._filter))["summary"],
            "summary": self._report["summary"],
            "warning": health["summary"] if health["matters"] and not is_told else None,
            "findings": list(map(overview.shared_finding, findings)),
            "changes": self._changes(),
            "unknown": self._report["unknown"],
        }
        return cleaned(found, self._paths)

    def page_contents(self, with_source: bool) -> PageContents:
        findings = self._report["findings"]
        whole, compared = _Selection(self._filter, False), _Selection(self._filter, True)
        of_findings = list(map(self._selection_of, findings))
        selections = list(dict.fromkeys([whole, *of_findings, *([compared] if self._baseline else [])]))

        def marked(selection: _Selection) -> list[Location]:
            pairs = zip(findings, of_findings, strict=True)
            return [each["location"] for each, own in pairs if own == selection and each["location"]]

        evidence = [self._evidence(each, marked(each), with_source) for each in selections]
        return {
            "overview": self.overview(),
            "evidence": evidence,
            "evidenceOfFinding": list(map(selections.index, of_findings)),
            "evidenceOfChanges": selections.index(compared) if self._baseline else None,
            "sourceNotice": source_notice(
                [part for each in evidence for part in each["excerpts"]], with_source
            ),
        }

    def _changes(self) -> Changes | None:
        if self._baseline is None:
            return None
        diff = self._session.diff(self._baseline, self._filter, basis=self._basis, limit=_COMPARED_ROWS)
        name = overview.name_of(self._baseline.sources.trace_path)
        return overview.changes(diff, name, self._session.sources)

    def _selection_of(self, finding: Finding) -> _Selection:
        given = dict(finding["filter"])
        fields = {name: given.get(camel_case(name)) for name in Filter.__dataclass_fields__}
        chosen = msgspec.convert(fields | {"raw_stacks": self._filter.raw_stacks}, Filter)
        # A finding names its metric and its process also where they are those of the whole report.
        whole, part = (scope_of(self._session.trace, each) for each in (self._filter, chosen))
        if whole.metric and part.metric and whole.metric.id == part.metric.id:
            chosen = replace(chosen, metric=self._filter.metric)
        if (whole.processes == part.processes).all():
            chosen = replace(chosen, process=self._filter.process)
        return _Selection(chosen, finding["view"] == "compare")

    def _evidence(self, selection: _Selection, marked: list[Location], with_source: bool) -> Evidence:
        session, sources, chosen = self._session, self._session.sources, selection.filter
        comparison = None
        if self._baseline and selection.is_compared:
            comparison = session.comparison(self._baseline, chosen, None, self._basis)
        graph = session.explorer.flame_graph(chosen, View(), width=_PARTS_OF_A_GRAPH, comparison=comparison)
        ids, own = graph["functions"]["id"], sources.index.own_functions()
        located = [each for each in ids if each in own]
        places = dict(zip(located, map(sources.place, sources.locations(located)), strict=True))
        profile = session.profile(chosen)
        metric = profile.scope.metric
        is_part = (chosen.from_ms, chosen.to_ms) != (self._filter.from_ms, self._filter.to_ms)
        start_ns, end_ns = profile.scope.span_ns
        evidence: Evidence = {
            "metric": kind_of(metric.id).label if metric else None,
            "graph": graph,
            "places": list(map(places.get, ids)),
            "timeline": self._timeline(chosen) if session.trace.has_times else None,
            "fromMs": start_ns / 1e6 if is_part else None,
            "toMs": end_ns / 1e6 if is_part else None,
            "excerpts": hot_source(profile, sources, marked) if with_source else [],
        }
        return cleaned(evidence, self._paths)

    def _timeline(self, chosen: Filter) -> SharedTimeline:
        """Of the report's whole range, so that a finding's part is seen in its place."""
        session = self._session
        ranged = replace(chosen, from_ms=self._filter.from_ms, to_ms=self._filter.to_ms)
        of_process = replace(ranged, thread=None, route=None, request=None)
        tracks = session.explorer.tracks(ranged, buckets=_BUCKETS)
        loop = session.blocks(of_process, limit=_MOST_BLOCKS)
        blocks: list[LoopBlock] = [{**each, "stack": [], "location": None} for each in loop["blocks"]]
        return {
            "tracks": tracks,
            "endMs": scope_of(session.trace, ranged).span_ns[1] / 1e6,
            "heap": session.heap(of_process, buckets=_BUCKETS) if tracks["gc"] else None,
            "io": session.io_timeline(of_process, buckets=_BUCKETS),
            "blocks": blocks,
            "blockCount": loop["count"] or 0,
        }
