"""The commands. Exit status: 0 also for a partial read, 1 for unusable input, 2 for wrong usage,
3 for a regression."""

import sys
from collections.abc import Callable
from typing import Any

import click

from hotlens.cli import diff, report, top
from hotlens.cli.agents.command import mcp
from hotlens.cli.cache import cache
from hotlens.cli.recording import recipe, record
from hotlens.cli.streams import prepare_streams
from hotlens.cli.trace_command import FILE, option, trace_command
from hotlens.errors import HotlensError, UsageError
from hotlens.session.requests import REQUESTS
from hotlens.store.warm_up import compile_kernels
from hotlens.wording.text import printable

_EXTRA_PARAMETERS = {
    "diff": diff.PARAMETERS,
    "export": [option("-o", "--output", "file", type=FILE, required=True, metavar="FILE")],
}
_ASKS: dict[str, Callable[..., Any]] = {"diff": diff.ask, "top": top.ask}


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110}
)
@click.version_option(package_name="hotlens", prog_name="hotlens")
def commands() -> None:
    """Opens a performance trace and shows where its cost is."""


for entry in REQUESTS:
    if entry.command == "report":
        commands.add_command(report.command(entry))
    elif name := entry.command:
        commands.add_command(trace_command(entry, _EXTRA_PARAMETERS.get(name, ()), _ASKS.get(name)))
for command in (recipe, record, mcp, cache):
    commands.add_command(command)


@commands.command()
def prepare() -> None:
    """Compile the readers now, rather than while the first trace opens."""
    compile_kernels(click.echo)


def run() -> None:
    prepare_streams()
    try:
        # On Windows click expands wildcards, which in a recorded command are the program's own.
        commands(prog_name="hotlens", windows_expand_args=sys.argv[1:2] != ["record"])
    except HotlensError as error:
        click.echo(f"hotlens: {printable(str(error))}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
