"""A trace against its baseline."""

from hotlens.cli.tables.printing import print_line, print_table
from hotlens.reports.compare.changes import BASIS_WORDS, format_change
from hotlens.reports.results import Json
from hotlens.wording.units import UNKNOWN_TEXT, format_value

_LISTED_REGRESSIONS = 10


def diff(result: Json) -> None:
    def change(row: Json, keys: tuple[str, ...]) -> str:
        before, after, ratio, significant, is_judged = (row[key] for key in keys)
        if before is None or after is None or result["scale"] is None or not is_judged:
            return UNKNOWN_TEXT
        text = "new" if ratio is None else format_change(ratio)
        return text if significant or ratio == 0 else f"({text})"

    other, scale = result["otherBasis"], result["scale"] or 1

    def cells(row: Json) -> tuple[str, ...]:
        on_other = ("before", "after", "otherChange", "otherSignificant", "judged")
        return (
            change(row, ("before", "after", "change", "significant", "judged")),
            *([change(row, on_other)] if other else []),
            *(format_value(row[side], result["unit"] or "ms") for side in ("scaledBefore", "after")),
            change(row, ("selfBefore", "selfAfter", "selfChange", "selfSignificant", "selfJudged")),
            row["name"],
        )

    print_line(f"Baseline: {result['baseline']['summary']}")
    print_line(f"Trace:    {result['summary']}")
    print_line(result["comparison"], "dim")
    for warning in result["warnings"]:
        print_line(warning, "yellow")
    print_line(f"The whole: {result['whole']['label']}", "bold")
    changes = [BASIS_WORDS[basis].capitalize() for basis in (result["basis"], other)] if other else ["Change"]
    print_table(
        (*changes, "Before" if scale == 1 else f"Before x {scale:.3g}", "After", "Self change", "Function"),
        map(cells, result["functions"]),
        ("Function",),
    )
    print_line()
    print_line("A change in brackets is within noise.", "dim")
    if result["failed"] is False:
        print_line("No regression.", "bold green")
    elif result["undecided"]:
        print_line(f"Not passed. {result['undecided']}", "bold red")
    elif result["failed"]:
        rows = result["regressions"] or [{**result["whole"], "name": "the whole"}]
        for row in rows[:_LISTED_REGRESSIONS]:
            print_line(f"Regression: {row['name']} {row['label']}", "bold red")
        if len(rows) > _LISTED_REGRESSIONS:
            print_line(f"And {len(rows) - _LISTED_REGRESSIONS} more.", "bold red")
