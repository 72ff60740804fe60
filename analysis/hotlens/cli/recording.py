"""The commands that come before there is a trace."""

import json
import shlex
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import click

from hotlens.cli.progress_bar import progress_bar
from hotlens.errors import HotlensError, UsageError
from hotlens.recipes.tools import GOALS, TOOLS, Wish
from hotlens.record.samplers import SAMPLERS
from hotlens.reports.recipe.recipe_report import recipes, recipes_text
from hotlens.session.session import open_trace
from hotlens.store.cache_file import borrowing_entries
from hotlens.wording.text import printable
from hotlens.wording.units import format_bytes

_providers = click.option(
    "--provider",
    "providers",
    multiple=True,
    metavar="NAME[:KEYWORDS[:LEVEL]]",
    help="Also record this EventSource: all its events, or those of these keywords (in hex) and level.",
)
_buffer = click.option("--buffer-mb", type=int, metavar="MB", help="Raise it if events were lost.")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@click.argument("goal", type=click.Choice(list(GOALS)), default="general")
@click.option("--tool", type=click.Choice(list(TOOLS)), help="Only this tool.")
@_providers
@_buffer
@click.option("--process-id", type=int, metavar="PID", help="The process for dotnet-trace.")
@_json
def recipe(
    goal: str,
    tool: str | None,
    providers: tuple[str, ...],
    buffer_mb: int | None,
    process_id: int | None,
    as_json: bool,
) -> None:
    """The commands that record a trace for a goal, and what it cannot tell."""
    result = recipes(Wish(goal, providers, buffer_mb, process_id), tool)
    click.echo(json.dumps(result) if as_json else recipes_text(result).rstrip())


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1)
@click.option(
    "--pid", type=click.IntRange(1), metavar="PID", help="Record this running .NET or Node process instead."
)
@click.option(
    "--duration",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="With --pid: for this long.",
)
@click.option(
    "--sampler",
    type=click.Choice(SAMPLERS),
    default="auto",
    help="For .NET. auto takes the kernel's if it may.",
)
@click.option("--goal", type=click.Choice(list(GOALS)), default="general", help="As for recipe, but not io.")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder for the traces.  [default: hotlens-DATE-TIME]",
)
@click.option("--build-tools", is_flag=True, help="Also record npm, tsc, MSBuild and the like.")
@_providers
@_buffer
@_json
def record(
    command: tuple[str, ...],
    pid: int | None,
    duration: float | None,
    sampler: str,
    goal: str,
    output: Path | None,
    build_tools: bool,
    providers: tuple[str, ...],
    buffer_mb: int | None,
    as_json: bool,
) -> None:
    """Runs COMMAND, and records each .NET and Node program that it starts. Ctrl+C ends it."""

    def tell(message: str) -> None:
        click.echo(printable(message), err=True)

    if bool(command) == (pid is not None):
        raise UsageError("Give either a command to run, or the --pid of a running process")
    if duration is not None and pid is None:
        raise UsageError("--duration goes with --pid. A command is recorded until it ends, or until Ctrl+C")
    # Here, because it loads much that no other command needs.
    from hotlens.record import run

    tell_once = cache(tell)
    options = run.Options(Wish(goal, providers, buffer_mb), sampler, output, duration, tell_once)
    if pid is None:
        result = run.record_command(command, options, build_tools=build_tools, output_to_stderr=as_json)
    else:
        result = run.record_process(pid, options)
    for warning in result["warnings"]:
        tell_once(warning)
    if result["exitStatus"]:
        tell(f"The command ended with status {result['exitStatus']}.")
    if as_json:
        click.echo(json.dumps(result))
        return
    for trace in result["traces"]:
        tell(f"Recorded {trace['command']} ({format_bytes(trace['bytes'])}):")
        tell(f"  {trace['path']}")
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    _tell_findings(Path(result["folder"]), tell)
    tell(f"Open the folder in your editor, or with: {join(['hotlens', 'report', result['folder']])}")


def _tell_findings(folder: Path, tell: Callable[[str], None]) -> None:
    """The recording is whole by now, so nothing that happens here may fail the command."""
    from hotlens.cli.tables.findings import print_findings  # rich is slow to import

    try:
        with borrowing_entries():
            with progress_bar() as progress:
                session = open_trace(folder, progress=progress)
            result = session.report()
    except HotlensError as error:
        tell(f"The recording could not be examined: {error}")
    except KeyboardInterrupt:
        tell("The recording is saved, and was not examined.")
    else:
        tell("")
        print_findings(result, stderr=True)
        tell("")
