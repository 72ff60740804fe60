"""A trace against its baseline."""

from hotlens.cli.tables.function_cells import row_cell
from hotlens.cli.tables.printing import (
    print_line,
    print_paragraph,
    print_table,
)
from hotlens.reports.compare.labels import BASIS_WORDS, format_change
from hotlens.reports.compare.results import Diff, FunctionChange, PercentileChange, RouteChange
from hotlens.session.session import Session
from hotlens.wording.units import UNKNOWN_TEXT, format_ms, format_value

_LISTED_REGRESSIONS = 10


def diff(result: Diff, session: Session) -> None:
    other, scale = result["otherBasis"], result["scale"] or 1

    def change(is_known: bool, ratio: float | None, significant: bool | None) -> str:
        if not is_known or result["scale"] is None:
            return UNKNOWN_TEXT
        text = "new" if ratio is None else format_change(ratio)
        return text if significant or ratio == 0 else f"({text})"

    def cells(row: FunctionChange) -> tuple[object, ...]:
        knows_total = row["judged"] and None not in (row["before"], row["after"])
        knows_self = row["selfJudged"] and None not in (row["selfBefore"], row["selfAfter"])
        return (
            change(knows_total, row["change"], row["significant"]),
            *([change(knows_total, row["otherChange"], row["otherSignificant"])] if other else []),
            *(format_value(value, result["unit"] or "ms") for value in (row["scaledBefore"], row["after"])),
            change(knows_self, row["selfChange"], row["selfSignificant"]),
            row_cell(session, row, row["id"]),
        )

    print_paragraph(f"Baseline: {result['baseline']['summary']}")
    print_paragraph(f"Trace:    {result['summary']}")
    print_paragraph(result["comparison"], "dim")
    for warning in result["warnings"]:
        print_paragraph(warning, "yellow")
    print_paragraph(f"The whole: {result['whole']['label']}", "bold")
    changes = [BASIS_WORDS[basis].capitalize() for basis in (result["basis"], other)] if other else ["Change"]
    before = "Before" if scale == 1 else f"Before x {scale:.3g}"
    print_table((*changes, before, "After", "Self change", "Function"), map(cells, result["functions"]))
    _routes(result["routes"] or [])
    print_line()
    print_paragraph("A change in brackets is within noise.", "dim")
    if result["failed"] is False:
        print_paragraph("No regression.", "bold green")
    elif result["undecided"]:
        print_paragraph(f"Not passed. {result['undecided']}", "bold red")
    elif result["failed"]:
        rows = [f"route {row['route']} {row['label']}" for row in result["routeRegressions"] or ()]
        rows += [f"{row['name']} {row['label']}" for row in result["regressions"] or ()]
        for row in rows[:_LISTED_REGRESSIONS] or [f"the whole {result['whole']['label']}"]:
            print_paragraph(f"Regression: {row}", "bold red")
        if len(rows) > _LISTED_REGRESSIONS:
            print_paragraph(f"And {len(rows) - _LISTED_REGRESSIONS} more.", "bold red")


def _routes(rows: list[RouteChange]) -> None:
    def change(figure: PercentileChange) -> str:
        if not figure["judged"] or figure["change"] is None:
            return "too few"
        text = format_change(figure["change"])
        return text if figure["significant"] or figure["change"] == 0 else f"({text})"

    def cells(row: RouteChange) -> tuple[str, ...]:
        changes = [change(figure) for figure in (row["p50"], row["p90"], row["p99"])]
        if not (row["beforeCount"] and row["afterCount"]):
            changes = ["new" if row["afterCount"] else "gone", "", ""]
        medians = (
            "" if ms is None else format_ms(ms) for ms in (row["p50"]["beforeMs"], row["p50"]["afterMs"])
        )
        counts = f"{row['beforeCount']:,} to {row['afterCount']:,}"
        return changes[0], *medians, *changes[1:], counts, row["route"]

    print_table(("Median", "Before", "After", "p90", "p99", "Requests", "Route"), map(cells, rows))
