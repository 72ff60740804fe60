"""A report asks every question of a trace, so an editor keeps it, and only moves its places with edits."""

from hotlens.reports.findings.results import Finding, Report
from hotlens.reports.lenses.sources import Sources
from hotlens.session.editing.anchors import Anchor, anchor_at


class KeptReport:
    def __init__(self, report: Report, sources: Sources) -> None:
        self._report, self._sources = report, sources
        self._anchors = [
            each["location"]
            and anchor_at(sources, each["location"], each["function"]["id"] if each["function"] else None)
            for each in report["findings"]
        ]

    def now(self) -> Report:
        return {**self._report, "findings": list(map(self._moved, self._report["findings"], self._anchors))}

    def _moved(self, finding: Finding, anchor: Anchor | None) -> Finding:
        location = anchor.now(self._sources) if anchor else None
        return {**finding, "location": location, "place": self._sources.place(location)}
