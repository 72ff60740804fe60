"""The findings, and what changed since a baseline, in few enough words to hand on."""

from collections.abc import Sequence
from pathlib import Path

from hotlens.reports.compare.labels import BASIS_WORDS, format_change
from hotlens.reports.compare.results import Diff, FunctionChange, PercentileChange, RouteChange
from hotlens.reports.findings.results import Finding
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.sharing.results import ChangeRow, Changes, ChangeTable, SharedFinding
from hotlens.store.recordings import folder_of
from hotlens.wording.units import format_ms, format_value

_MOST_FUNCTIONS = 10
_MOST_ROUTES = 5


def name_of(trace_path: Path) -> str:
    """A recording is not called by its command here, whose arguments may be secret."""
    return (folder_of(trace_path) or trace_path).resolve().name


def shared_finding(finding: Finding) -> SharedFinding:
    return {
        "kind": finding["kind"],
        "title": finding["title"],
        "summary": finding["summary"],
        "advice": finding["advice"],
        "place": finding["place"],
        "command": finding["command"],
        "gc": finding["gc"],
        "function": finding["function"]["id"] if finding["function"] else None,
    }


def changes(diff: Diff, baseline: str, sources: Sources) -> Changes:
    """Only what changed beyond noise."""
    tables = [table for table in (_functions(diff, sources), _routes(diff["routes"] or [])) if table["rows"]]
    is_possible = diff["scale"] is not None
    remarks = [diff["comparison"], *diff["warnings"]]
    if is_possible and not tables:
        remarks.insert(0, "No function or route is known to have changed beyond noise.")
    return {
        "baseline": baseline,
        "whole": diff["whole"]["label"] if is_possible else None,
        "remarks": remarks,
        "tables": tables,
    }


def _functions(diff: Diff, sources: Sources) -> ChangeTable:
    other, scale, own = diff["otherBasis"], diff["scale"], sources.index.own_functions()
    changed = [row for row in diff["functions"] if scale is not None and _has_changed(row)]
    # A library's function that only calls what changed tells nothing more.
    changed = [row for row in changed if row["id"] in own or row["selfSignificant"]] or changed
    # The user's own come first, since they are what a pull request changed.
    # Then comes what changed on both bases.
    changed.sort(
        key=lambda row: (row["id"] not in own, not row["significant"] or row["otherSignificant"] is False)
    )
    shown = changed[:_MOST_FUNCTIONS]

    def cells(row: FunctionChange) -> ChangeRow:
        on_other = [_change(row["otherChange"], bool(row["otherSignificant"]))] if other else []
        costs = (format_value(row[side], diff["unit"]) for side in ("scaledBefore", "after"))
        place = None if row["id"] is None else sources.place(sources.locations([row["id"]])[0])
        return {
            "name": row["shortName"],
            "place": None if f"({place})" in row["shortName"] else place,
            "grew": row["change"] is None or row["change"] > 0,
            "cells": [_change(row["change"], row["significant"]), *on_other, *costs],
        }

    bases = [BASIS_WORDS[basis].capitalize() for basis in (diff["basis"], other)] if other else ["Change"]
    before = "Before" if scale in (None, 1) else f"Before x {scale:.3g}"
    return {
        "subject": "Function, with its callees",
        "headings": [*bases, before, "After"],
        "rows": list(map(cells, shown)),
        "isCut": len(changed) > len(shown),
    }


def _has_changed(row: FunctionChange) -> bool:
    is_known = (
        row["judged"] and row["after"] is not None and (row["change"] is not None or row["before"] == 0)
    )
    return is_known and bool(row["significant"] or row["otherSignificant"])


def _routes(routes: Sequence[RouteChange]) -> ChangeTable:
    def figures(route: RouteChange) -> list[PercentileChange]:
        return [route["p50"], route["p90"], route["p99"]]

    def change(figure: PercentileChange) -> str:
        is_known = figure["judged"] and figure["change"] is not None
        return _change(figure["change"], figure["significant"]) if is_known else "too few"

    def cells(route: RouteChange) -> ChangeRow:
        median, *tails = map(change, figures(route))
        return {
            "name": route["route"],
            "place": None,
            "grew": (route["p50"]["change"] or 0) > 0,
            "cells": [
                median,
                format_ms(route["p50"]["beforeMs"]),
                format_ms(route["p50"]["afterMs"]),
                *tails,
            ],
        }

    changed = [route for route in routes if any(each["significant"] for each in figures(route))]
    return {
        "subject": "Route",
        "headings": ["Median", "Before", "After", "p90", "p99"],
        "rows": list(map(cells, changed[:_MOST_ROUTES])),
        "isCut": len(changed) > _MOST_ROUTES,
    }


def _change(ratio: float | None, is_significant: bool) -> str:
    if ratio is None:
        return "new"
    return format_change(ratio) + ("" if is_significant or ratio == 0 else " (noise)")
