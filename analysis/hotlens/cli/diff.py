"""The diff command."""

from dataclasses import replace
from pathlib import Path

import click

from hotlens.cli.trace_command import open_baseline, trace_command
from hotlens.query.filter import Filter, scope_of
from hotlens.reports.compare.baseline import translated
from hotlens.reports.compare.basis import BASES, Basis
from hotlens.reports.results import Json
from hotlens.session.session import Session


@click.command()
@click.argument("baseline", type=click.Path(readable=False, path_type=Path))
@trace_command
@click.option("--baseline-from", type=float, metavar="MS", help="The baseline's range, if it differs.")
@click.option("--baseline-to", type=float, metavar="MS")
@click.option("--baseline-process", metavar="PID|NAME", help="The baseline's process, if it differs.")
@click.option("--baseline-thread", type=int, metavar="TID", help="The baseline's thread, if it differs.")
@click.option(
    "--basis",
    type=click.Choice(BASES),
    default="auto",
    help="As recorded (total), per second (rate) or as shares. auto goes by how each was recorded.",
)
@click.option("--limit", type=click.IntRange(min=0), default=30, metavar="N")
@click.option(
    "--fail-above",
    type=click.FloatRange(min=0),
    metavar="PERCENT",
    help="Exit with status 3 if a function or the whole grew by more than this, beyond noise.",
)
def diff(
    session: Session,
    chosen: Filter,
    baseline: Path,
    baseline_from: float | None,
    baseline_to: float | None,
    baseline_process: str | None,
    baseline_thread: int | None,
    basis: Basis,
    limit: int,
    fail_above: float | None,
) -> Json:
    """What changed from BASELINE to TRACE. Name one file twice to compare two ranges of it."""
    before = open_baseline(baseline, session)
    theirs = translated(scope_of(session.trace, chosen), before.trace)
    if baseline_from is not None or baseline_to is not None:
        theirs = replace(theirs, from_ms=baseline_from, to_ms=baseline_to)
    if baseline_process is not None:
        theirs = replace(theirs, process=baseline_process)
    if baseline_thread is not None:
        theirs = replace(theirs, thread=baseline_thread)
    return session.diff(
        before, chosen, baseline_filter=theirs, basis=basis, limit=limit, fail_above=fail_above
    )
