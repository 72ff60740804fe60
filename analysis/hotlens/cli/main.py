"""The commands. Exit status: 0 also for a partial read, 1 for unusable input, 2 for wrong usage,
3 for a regression."""

import io
import sys
from pathlib import Path
from typing import Any, get_args

import click

from hotlens.cli.cache import cache
from hotlens.cli.diff import diff
from hotlens.cli.export import export
from hotlens.cli.recording import recipe, record
from hotlens.cli.symbols import symbols
from hotlens.cli.trace_command import trace_command
from hotlens.errors import HotlensError, UsageError
from hotlens.query.filter import Filter
from hotlens.query.profile import Sort
from hotlens.reports.gc.results import GcSort
from hotlens.reports.io.results import IoSort
from hotlens.reports.results import Json
from hotlens.session.session import MOST_BUCKETS, Session
from hotlens.store.warm_up import compile_kernels
from hotlens.wording.text import printable

_COUNT = click.IntRange(min=0)


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110}
)
@click.version_option(package_name="hotlens", prog_name="hotlens")
def commands() -> None:
    """Opens a performance trace and shows where its cost is."""


@commands.command()
@trace_command
def info(session: Session, _: Filter) -> Json:
    """What the trace holds and lacks. Never filtered."""
    return session.info()


@commands.command()
@trace_command
def health(session: Session, _: Filter) -> Json:
    """How far the trace can be trusted, and what it can answer. Never filtered."""
    return session.health()


@commands.command()
@trace_command
@click.option("--sort", type=click.Choice(["self", "total"]), default="self")
@click.option("--limit", type=_COUNT, default=30, metavar="N")
@click.option("--own-first", is_flag=True, help="List the workspace's own functions first.")
def top(session: Session, chosen: Filter, sort: Sort, limit: int, own_first: bool) -> Json:
    """The hottest functions."""
    return session.top(chosen, sort=sort, limit=limit, own_first=own_first)


@commands.command()
@trace_command
@click.option("--limit", type=_COUNT, default=10, metavar="N")
def stacks(session: Session, chosen: Filter, limit: int) -> Json:
    """The hottest whole stacks."""
    return session.stacks(chosen, limit=limit)


@commands.command()
@trace_command
@click.option(
    "--path", type=int, multiple=True, metavar="ID", help="Start below these functions, outermost first."
)
@click.option("--depth", type=_COUNT, metavar="N", help="Show only this many levels.")
@click.option("--limit", type=_COUNT, default=60, metavar="N")
def tree(session: Session, chosen: Filter, path: list[int], depth: int | None, limit: int) -> Json:
    """The hottest part of the call tree."""
    return session.tree(chosen, path=path, depth=depth, limit=limit)


@commands.command()
@trace_command
@click.argument("function")
@click.option("--limit", type=_COUNT, default=20, metavar="N")
def callers(session: Session, chosen: Filter, function: str, limit: int) -> Json:
    """The callers and callees of FUNCTION: a name, part of one, or an id."""
    return session.callers(function, chosen, limit=limit)


@commands.command()
@trace_command
@click.option("--buckets", type=click.IntRange(1, MOST_BUCKETS), default=40, metavar="N")
def timeline(session: Session, chosen: Filter, buckets: int) -> Json:
    """Cost and GC pauses over time."""
    return session.timeline(chosen, buckets=buckets)


@commands.command()
@trace_command
@click.option("--limit", type=_COUNT, default=20, metavar="N")
@click.option("--sort", type=click.Choice(get_args(GcSort)), default="pause")
@click.option("--offset", type=_COUNT, default=0, metavar="N", help="Skip this many rows.")
def gc(session: Session, chosen: Filter, limit: int, sort: GcSort, offset: int) -> Json:
    """Garbage collections, longest pause first."""
    return session.gc(chosen, limit=limit, sort=sort, offset=offset)


@commands.command()
@trace_command
@click.option("--gc", "number", type=_COUNT, metavar="NUMBER", help="The GC to explain; else the longest.")
def explain(session: Session, chosen: Filter, number: int | None) -> Json:
    """Why a GC pause was long, and what to try."""
    return session.explain(chosen, gc=number)


@commands.command()
@trace_command
@click.option("--buckets", type=click.IntRange(1, MOST_BUCKETS), default=40, metavar="N")
def heap(session: Session, chosen: Filter, buckets: int) -> Json:
    """The size of the managed heap over time."""
    return session.heap(chosen, buckets=buckets)


@commands.command()
@trace_command
@click.option("--limit", type=_COUNT, default=30, metavar="N")
def threads(session: Session, chosen: Filter, limit: int) -> Json:
    """Each thread's running, ready and blocked time, and who woke it."""
    return session.threads(chosen, limit=limit)


@commands.command()
@trace_command
@click.argument("file", type=click.Path(readable=False, path_type=Path))
def annotate(session: Session, chosen: Filter, file: Path) -> Json:
    """The source of FILE, with the cost of each function and line."""
    return session.annotate(file, chosen)


@commands.command()
@trace_command
@click.option("--search", default="", metavar="TEXT", help="Only events with this in a name or a field.")
@click.option("--provider", metavar="NAME", help="Only this provider's events.")
@click.option("--name", metavar="NAME", help="Only events of this name.")
@click.option("--offset", type=_COUNT, default=0, metavar="N", help="Skip this many.")
@click.option("--limit", type=_COUNT, default=100, metavar="N")
@click.option("--buckets", type=_COUNT, default=0, metavar="N", help="Add markers and spans to the JSON.")
def events(session: Session, chosen: Filter, **options: Any) -> Json:
    """The application's own events, with their fields."""
    return session.events(chosen, **options)


commands.add_command(cache)
commands.add_command(diff)
commands.add_command(export)
commands.add_command(symbols)
commands.add_command(recipe)
commands.add_command(record)


@commands.command("io")
@trace_command
@click.option("--sort", type=click.Choice(get_args(IoSort)), default="bytes")
@click.option("--limit", type=_COUNT, default=30, metavar="N")
@click.option("--file", type=int, metavar="ID", help="Show the processes and stacks of this file only.")
def file_io(session: Session, chosen: Filter, sort: IoSort, limit: int, file: int | None) -> Json:
    """File and disk I/O by file and by process."""
    return session.io(chosen, sort=sort, limit=limit, file=file)


@commands.command()
def prepare() -> None:
    """Compile the readers now, rather than while the first trace opens."""
    compile_kernels(click.echo)


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        commands(prog_name="hotlens")
    except HotlensError as error:
        click.echo(f"hotlens: {printable(str(error))}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
