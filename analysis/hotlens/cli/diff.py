"""What the diff command adds to its request: a second trace, and the flags of that one's selection."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hotlens.cli.trace_command import FILE, open_baseline, option
from hotlens.query.filter import Filter, scope_of
from hotlens.reports.compare.baseline import translated
from hotlens.reports.compare.results import Diff
from hotlens.session.session import Session

PARAMETERS = (
    click.Argument(["baseline"], type=FILE),
    option("--baseline-from", type=float, metavar="MS", help="The baseline's range, if it differs."),
    option("--baseline-to", type=float, metavar="MS"),
    option("--baseline-process", metavar="PID|NAME", help="The baseline's process, if it differs."),
    option("--baseline-thread", type=int, metavar="TID", help="The baseline's thread, if it differs."),
)


def ask(
    session: Session,
    filter: Filter,
    baseline: Path,
    baseline_from: float | None,
    baseline_to: float | None,
    baseline_process: str | None,
    baseline_thread: int | None,
    **options: Any,
) -> Diff:
    before = open_baseline(baseline, session)
    theirs = translated(scope_of(session.trace, filter), before.trace)
    if baseline_from is not None or baseline_to is not None:
        theirs = replace(theirs, from_ms=baseline_from, to_ms=baseline_to)
    if baseline_process is not None:
        theirs = replace(theirs, process=baseline_process)
    if baseline_thread is not None:
        theirs = replace(theirs, thread=baseline_thread)
    return session.diff(before, filter, baseline_filter=theirs, **options)
