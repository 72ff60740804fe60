"""Findings on a terminal."""

from rich.text import Text

from hotlens.cli.tables.printing import new_console
from hotlens.reports.findings.results import Report
from hotlens.wording.text import printable

_WIDEST = 110
_INDENT = 3


def report(result: Report) -> None:
    print_findings(result)


def print_findings(result: Report, stderr: bool = False) -> None:
    console = new_console(stderr)

    def paragraph(text: str, style: str = "", indent: int = _INDENT) -> None:
        """A terminal gets it wrapped at words, and a pipe gets one line."""
        whole = Text(printable(text), style)
        lines = whole.wrap(console, min(console.width, _WIDEST) - indent) if console.is_terminal else [whole]
        for line in lines:
            line.rstrip()
            console.print(Text(" " * indent) + line, soft_wrap=True)

    def unbroken(text: str, style: str) -> None:
        """To be clicked or copied."""
        console.print(Text(" " * _INDENT) + Text(printable(text), style), soft_wrap=True)

    paragraph(result["summary"], "bold", 0)
    for number, finding in enumerate(result["findings"], 1):
        console.print()
        paragraph(f"{number}. {finding['title']}", "bold", 0)
        if finding["place"]:
            unbroken(finding["place"], "cyan")
        paragraph(finding["summary"])
        paragraph(f"Try: {finding['advice']}")
        unbroken(f"See: {finding['command']}", "dim")
    looked_for = [kind for kind in result["checked"] if kind != "recording"]
    gaps = [f"Looked for: {', '.join(looked_for)}."] * bool(looked_for and not result["findings"])
    if gaps := gaps + result["unknown"]:
        console.print()
    for gap in gaps:
        paragraph(gap, "dim", 0)
