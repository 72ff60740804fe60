"""The export command."""

from pathlib import Path

import click

from hotlens.cli.trace_command import trace_command
from hotlens.query.filter import Filter
from hotlens.reports.export import export_report
from hotlens.reports.export.results import ExportFormat
from hotlens.reports.results import Json
from hotlens.session.session import Session


@click.command()
@trace_command
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(export_report.WRITERS)),
    help="By default, as the file's suffix says.",
)
@click.option(
    "-o", "--output", type=click.Path(readable=False, path_type=Path), required=True, metavar="FILE"
)
@click.option("--force", is_flag=True, help="Replace FILE even if it is no earlier export.")
def export(
    session: Session, chosen: Filter, format_name: ExportFormat | None, output: Path, force: bool
) -> Json:
    """Write the chosen samples for speedscope, flamegraph.pl or pprof."""
    return session.export(output, chosen, format=format_name, force=force)
