"""A report asks every question of a trace, so an editor keeps it, and only moves its places with edits."""

import re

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
        if anchor is None:
            return finding
        line = anchor.line_now(self._sources)
        location = line or anchor.function_now(self._sources)
        words = f"line {line['range']['start']['line'] + 1}" if line else "an edited line"
        summary = re.sub(
            rf"\b([Ll])ine {anchor.location['range']['start']['line'] + 1}\b",
            lambda found: words.capitalize() if found[1] == "L" else words,
            finding["summary"],
        )
        return {**finding, "summary": summary, "location": location, "place": self._sources.place(location)}
