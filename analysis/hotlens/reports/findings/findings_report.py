"""Asks each detector, and ranks what they find."""

from collections.abc import Callable

from hotlens.query.filter import Filter
from hotlens.query.profile import Profile
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.findings.results import Finding, Report
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.samples import samples_report


def report(
    chosen: Filter,
    profile_of: Callable[[Filter], Profile],
    sources: Sources,
    compared: Callable[[Filter], Comparison] | None,
) -> Report:
    profile = profile_of(chosen)
    hottest = samples_report.hot_functions(profile, sources, "self", 2, True)
    findings: list[Finding] = [
        {
            "kind": "hot-code",
            "title": row["title"],
            "summary": f"{row['shortName']}: {row['label']}.",
            "advice": "Do this work less often, or keep its result.",
            "function": {key: row[key] for key in ("id", "name", "shortName", "module")},  # type: ignore
            "location": row["location"],
            "place": sources.place(row["location"]),
            "costMs": row["self"],
            "filter": {"metric": hottest["metric"] or "cpu"},
            "view": "flame",
            "gc": None,
            "command": "hotlens top TRACE",
        }
        for row in hottest["functions"]
    ]
    return {
        "summary": f"{len(findings)} findings.",
        "findings": findings,
        "checked": ["hot-code"],
        "unknown": [],
    }
