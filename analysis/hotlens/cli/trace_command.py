"""Makes a command of a request: the filter flags, its own options, opening the trace and printing."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args, get_origin

import click

from hotlens.cli.progress_bar import progress_bar
from hotlens.query.filter import Filter
from hotlens.reports.results import NoteFields
from hotlens.session.native_symbols import checked_servers
from hotlens.session.requests import Param, Request, checked, choices_of
from hotlens.session.session import Session, open_in_workspace
from hotlens.source.workspace import Workspace
from hotlens.store.cache_file import borrowing_entries
from hotlens.wording.text import printable

FILE = click.Path(readable=False, path_type=Path)

_REGRESSION_STATUS = 3
_BASELINE = "hotlens.baseline"
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def option(*names: str, **details: Any) -> click.Option:
    return click.Option(names, **details)


SHARED_OPTIONS = (
    option("--metric", metavar="ID", help="What to measure, such as cpu or wall. `info` lists them."),
    option("--process", metavar="PID|NAME", help="Only this process."),
    option("--thread", type=int, metavar="TID", help="Only this thread."),
    option("--from", "from_ms", type=float, metavar="MS", help="From this time in the trace."),
    option("--to", "to_ms", type=float, metavar="MS", help="Up to this time, and without it."),
    option("--route", metavar="TEXT", help="Only the work of this route's requests."),
    option("--request", type=int, metavar="ID", help="Only the work of this request. `requests` lists them."),
    option("--raw-stacks", is_flag=True, help="Stacks as recorded: nothing folded, added or moved."),
    option("--workspace", type=_FOLDER, default=".", metavar="DIR", help="Where the source is."),
    option("--symbols", type=_FOLDER, multiple=True, metavar="DIR", help="Also look for symbol files here."),
    option("--symbol-server", multiple=True, metavar="URL", help="Fetch missing PDBs from this server."),
    option(
        "--path-map", multiple=True, metavar="PREFIX=DIR", help="Where a recorded path is on this machine."
    ),
    option("--addresses", is_flag=True, help="Show the address of each frame that has no name."),
    option("--json", "as_json", is_flag=True, help="Print JSON."),
)


def trace_command(
    entry: Request,
    extra: Sequence[click.Parameter] = (),
    ask: Callable[..., Any] | None = None,
    show: Callable[[Any, Session], None] | None = None,
) -> click.Command:
    """Its keyword-only params become options, and the others arguments after TRACE, unless `extra` has
    them. `ask(session, filter=…, **params)` takes the place of the request's own function, and
    `show(result, session)` that of its table."""
    given = {each.name for each in extra}
    own = [param for name, param in entry.params.items() if name not in (*given, "filter", "baseline_filter")]

    def run(trace: Path, as_json: bool, **values: Any) -> None:
        for param in own:  # before a long wait for the trace
            if param.is_option:
                checked(f"--{param.name.replace('_', '-')}", values[param.name], param.type)
        params = {name: values[name] for name in (*(param.name for param in own), *given) if name}
        if "filter" in entry.params:
            params["filter"] = Filter(**{name: values[name] for name in Filter.__dataclass_fields__})
        with borrowing_entries():
            session = _open(trace)
            result = (ask or entry.function)(session, **params)
        if as_json:
            click.echo(json.dumps(result, allow_nan=False))
        elif show:
            show(result, session)
        else:
            from hotlens.cli.tables import print_result  # rich is slow to import

            print_result(str(entry.command), result, session)
        _warn(session, result, as_json)
        if result.get("failed"):
            click.get_current_context().exit(_REGRESSION_STATUS)

    first = [each for each in extra if isinstance(each, click.Argument)]
    parameters = [
        *first,
        click.Argument(["trace"], type=FILE),
        *map(_parameter, own),
        *extra[len(first) :],
        *SHARED_OPTIONS,
    ]
    summary = entry.description.partition("\n\n")[0]
    return click.Command(entry.command, callback=run, params=parameters, help=without_links(summary))


def _parameter(param: Param) -> click.Parameter:
    kinds = _plain_types(param.type)
    if not param.is_option:
        return click.Argument([param.name], type=FILE if param.name == "file" else str)
    flag, details = (
        f"--{param.name.replace('_', '-')}",
        {"default": param.default, "help": without_links(param.help)},
    )
    if bool in kinds:
        return option(flag, is_flag=True, **details)
    if choices := choices_of(param.type):
        return option(flag, type=click.Choice(choices), **details)
    kind = next(each for each in (int, float, str) if each in kinds)
    is_repeated = get_origin(param.type) is Sequence
    return option(flag, type=kind, multiple=is_repeated, metavar="TEXT" if kind is str else "N", **details)


def _plain_types(hint: Any) -> list[Any]:
    return [hint, *(kind for each in get_args(hint) for kind in _plain_types(each))]


def without_links(markdown: str) -> str:
    return re.sub(r"\[(.*?)\]\(.*?\)", r"\1", " ".join(markdown.split()))


def path_map_of(pairs: Sequence[str]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter("write it as PREFIX=DIR", param_hint="--path-map")
    parts = (pair.partition("=") for pair in pairs)
    return {prefix: str(Path(folder).absolute()) for prefix, _, folder in parts}


def _open(path: Path) -> Session:
    context = click.get_current_context()
    given = context.params
    files = Workspace(
        [Path(given["workspace"]).absolute()],
        [folder.absolute() for folder in given["symbols"]],
        path_map_of(given["path_map"]),
        lists_roots=context.command.name != "info",  # a first look at a trace, often from the home folder
    )
    with progress_bar() as progress:
        servers = checked_servers(given["symbol_server"])
        return open_in_workspace(path, files, servers, given["addresses"], progress)


def open_baseline(path: Path, session: Session) -> Session:
    """A command's second trace, opened with the options of the first. Its warnings are printed too."""
    context = click.get_current_context()
    if path.exists() and path.samefile(context.params["trace"]):
        return session
    context.meta[_BASELINE] = baseline = _open(path)
    return baseline


def _warn(session: Session, result: Mapping[str, Any], as_json: bool) -> None:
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
        from hotlens.cli.tables.printing import notes

        notes(warnings, stderr=True)
    for warning in result.get("warnings", ()) if as_json else ():
        click.echo(f"warning: {printable(warning)}", err=True)
