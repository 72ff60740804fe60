"""What the report command adds to its request: a baseline."""

from pathlib import Path
from typing import Any

import click

from hotlens.cli.trace_command import FILE, open_baseline, option, trace_command
from hotlens.query.filter import Filter
from hotlens.reports.findings.results import Report
from hotlens.session.requests import Request
from hotlens.session.session import Session


def command(entry: Request) -> click.Command:
    baseline = option(
        "--baseline", type=FILE, metavar="TRACE", help="Also report what grew since this trace."
    )
    return trace_command(entry, [baseline], _ask)


def _ask(session: Session, filter: Filter, baseline: Path | None, **options: Any) -> Report:
    return session.report(filter, open_baseline(baseline, session) if baseline else None, **options)
