"""What all commands on a trace share: the filter flags, opening it, and printing the result."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hotlens.cli.progress_bar import progress_bar
from hotlens.query.filter import Filter
from hotlens.reports.results import Json, NoteFields
from hotlens.session.session import Session, open_trace
from hotlens.store.cache_file import borrowing_entries
from hotlens.wording.text import printable

_REGRESSION_STATUS = 3
_BASELINE = "hotlens.baseline"
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

_FILTER_OPTIONS = (
    click.option("--metric", metavar="ID", help="What to measure, such as cpu or wall. `info` lists them."),
    click.option("--process", metavar="PID|NAME", help="Only this process."),
    click.option("--thread", type=int, metavar="TID", help="Only this thread."),
    click.option("--from", "from_ms", type=float, metavar="MS", help="From this time in the trace."),
    click.option("--to", "to_ms", type=float, metavar="MS", help="Up to this time."),
    click.option("--raw-stacks", is_flag=True, help="Stacks as recorded: nothing folded or moved."),
)
_OTHER_OPTIONS = (
    click.option("--workspace", type=_FOLDER, default=".", metavar="DIR", help="Where the source is."),
    click.option("--symbols", type=_FOLDER, multiple=True, metavar="DIR", help="Also look for PDBs here."),
    click.option(
        "--symbol-server", multiple=True, metavar="URL", help="Fetch missing PDBs from this server."
    ),
    click.option(
        "--path-map", multiple=True, metavar="PREFIX=DIR", help="Where a recorded path is on this machine."
    ),
    click.option("--addresses", is_flag=True, help="Show the address of each frame that has no name."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)


def trace_command(ask: Callable[..., Json]) -> Callable[..., None]:
    """Wraps `ask(session, filter, **own_options)`. Its result is printed by the function of the same
    name in `tables`."""

    @functools.wraps(ask)
    def run(
        trace: Path,
        workspace: Path,
        symbols: list[Path],
        symbol_server: list[str],
        path_map: list[str],
        addresses: bool,
        as_json: bool,
        **options: Any,
    ) -> None:
        if any("=" not in pair for pair in path_map):
            raise click.BadParameter("write it as PREFIX=DIR", param_hint="--path-map")
        mapped = {prefix: str(Path(to).absolute()) for prefix, _, to in (p.partition("=") for p in path_map)}
        chosen = Filter(**{name: options.pop(name) for name in Filter.__dataclass_fields__})
        with borrowing_entries():
            with progress_bar() as progress:
                session = open_trace(
                    trace,
                    workspace=workspace,
                    symbol_paths=symbols,
                    symbol_servers=symbol_server,
                    path_map=mapped,
                    addresses=addresses,
                    progress=progress,
                )
            result = ask(session, chosen, **options)
        show(result, as_json)
        _warn(session, result, as_json)
        if result.get("failed"):
            click.get_current_context().exit(_REGRESSION_STATUS)

    def show(result: Json, as_json: bool) -> None:
        if as_json:
            click.echo(json.dumps(result, allow_nan=False))
            return
        from hotlens.cli import tables

        getattr(tables, ask.__name__)(result)

    own_parameters = getattr(ask, "__click_params__", [])
    run.__dict__["__click_params__"] = []
    for option in reversed((*_FILTER_OPTIONS, *_OTHER_OPTIONS)):
        option(run)
    run.__dict__["__click_params__"] += own_parameters
    return click.argument("trace", type=click.Path(readable=False, path_type=Path))(run)


def open_baseline(path: Path, session: Session) -> Session:
    """A command's second trace, opened with the options of the first. Its warnings are printed too."""
    context = click.get_current_context()
    given = context.params
    if path.exists() and path.samefile(given["trace"]):
        return session
    with progress_bar() as progress:
        baseline = open_trace(
            path,
            workspace=given["workspace"],
            symbol_paths=given["symbols"],
            symbol_servers=given["symbol_server"],
            addresses=given["addresses"],
            progress=progress,
        )
    context.meta[_BASELINE] = baseline
    return baseline


def _warn(session: Session, result: Json, as_json: bool) -> None:
    """On standard error, each warning that no table has shown."""
    shown = [] if as_json else result.get("notes", [])
    baseline: Session | None = click.get_current_context().meta.get(_BASELINE)
    sides = {"Baseline: ": baseline, "Trace: ": session} if baseline else {"": session}
    warnings: list[NoteFields] = [
        {**note, "message": side + note["message"]}
        for side, each in sides.items()
        for note in each.info()["notes"]
        if note["severity"] != "info" and note not in shown
    ]
    if warnings:
        from hotlens.cli.tables.printing import notes  # rich is slow to import

        notes(warnings, stderr=True)
    for warning in result.get("warnings", ()) if as_json else ():
        click.echo(f"warning: {printable(warning)}", err=True)
