"""What the report command adds to its request: a baseline, other formats, and a file to write to."""

import io
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from hotlens.cli.trace_command import FILE, open_baseline, option, trace_command
from hotlens.query.filter import Filter
from hotlens.reports.findings.results import Report
from hotlens.reports.sharing.markdown import markdown
from hotlens.reports.sharing.page import page
from hotlens.reports.sharing.report_file import ReportFile
from hotlens.session.requests import Request
from hotlens.session.session import Session
from hotlens.session.sharing import Sharing
from hotlens.wording.text import printable

_BASELINE = option("--baseline", type=FILE, metavar="TRACE", help="Also report what grew since this trace.")
_OUTPUT_OPTIONS = (
    option(
        "--format",
        type=click.Choice(["text", "markdown", "html"]),
        help="By default as the suffix of FILE says, or else text.",
    ),
    option("-o", "--output", type=FILE, metavar="FILE", help="Write to this file."),
    option("--no-source", is_flag=True, help="Leave the lines of source out of the HTML."),
    option("--force", is_flag=True, help="Replace the file even if it is no earlier report."),
)
_FORMAT_OF_SUFFIX = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
}


def command(entry: Request) -> click.Command:
    plain = trace_command(entry, [_BASELINE], _ask)

    def run(format: str | None, output: Path | None, no_source: bool, force: bool, **values: Any) -> None:
        output = None if output == Path("-") else output
        chosen = _format(format, output, values["as_json"])
        traces = [each for each in (values["trace"], values["baseline"]) if each]
        file = ReportFile(output, traces, force) if output else None
        values["as_json"] = chosen == "json"
        remark = ""
        if chosen in ("markdown", "html"):
            text, remark = _document(entry, values, chosen, not no_source)
        elif file:
            text = click.unstyle(_printed(plain, values))
        else:
            _call(plain, values)
            return
        if file:
            file.write(text)
            remark = f"Wrote {printable(str(output))}. {remark}"
        else:
            click.echo(text.encode(errors="backslashreplace"), nl=False)  # UTF-8, also after `>` on Windows
        if remark:
            click.echo(remark.strip(), err=True)

    at = plain.params.index(_BASELINE)
    parameters = [*plain.params[:at], *_OUTPUT_OPTIONS, *plain.params[at:]]
    return click.Command(plain.name, callback=run, params=parameters, help=plain.help)


def _format(given: str | None, output: Path | None, as_json: bool) -> str:
    if as_json and given:
        raise click.UsageError("Give --json or --format, not both.")
    if given == "html" and output is None and sys.stdout.isatty():
        raise click.UsageError("Name a file for the page, as in -o report.html.")
    by_suffix = _FORMAT_OF_SUFFIX.get(output.suffix.lower()) if output else None
    return "json" if as_json else given or by_suffix or "text"


def _ask(session: Session, filter: Filter, baseline: Path | None, **options: Any) -> Report:
    return session.report(filter, open_baseline(baseline, session) if baseline else None, **options)


def _document(entry: Request, values: dict[str, Any], format: str, with_source: bool) -> tuple[str, str]:
    """Its text, and what to tell whoever hands it on."""
    made = []

    def ask(session: Session, filter: Filter, baseline: Path | None, **options: Any) -> Report:
        before = open_baseline(baseline, session) if baseline else None
        report = session.report(filter, before, **options)
        sharing = Sharing(session, report, filter, before, options["basis"])
        if format == "markdown":
            made.append((markdown(sharing.overview()), ""))
        else:
            contents = sharing.page_contents(with_source)
            made.append((page(contents), contents["sourceNotice"]))
        return report

    # It is printed only after `ask`, once the cache entry that it was read from is known to be unchanged.
    _call(trace_command(entry, [_BASELINE], ask, show=lambda *_: None), values)
    return made[0]


def _printed(command: click.Command, values: dict[str, Any]) -> str:
    with redirect_stdout(io.StringIO()) as printed:
        _call(command, values)
    return printed.getvalue()


def _call(command: click.Command, values: dict[str, Any]) -> None:
    assert command.callback
    command.callback(**values)
