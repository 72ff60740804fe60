"""The symbols command."""

import click

from hotlens.cli.trace_command import trace_command
from hotlens.query.filter import Filter
from hotlens.reports.results import Json
from hotlens.session.session import Session


@click.command()
@trace_command
@click.option("--limit", type=click.IntRange(min=0), default=30, metavar="N")
def symbols(session: Session, _: Filter, limit: int) -> Json:
    """Which native modules have names, and why the others have none. Never filtered."""
    return session.symbols(limit=limit)
