"""Findings on a terminal."""

from hotlens.cli.tables.printing import print_line
from hotlens.reports.findings.results import Report


def report(result: Report) -> None:
    print_line(result["summary"], "bold")
    for number, finding in enumerate(result["findings"], 1):
        print_line()
        print_line(f"{number}. {finding['title']}", "bold")
        if finding["place"]:
            print_line(f"   {finding['place']}", "cyan")
        print_line(f"   {finding['summary']}")
        print_line(f"   Try: {finding['advice']}")
        print_line(f"   See: {finding['command']}", "dim")
    for gap in result["unknown"]:
        print_line(gap, "dim")
