"""The mcp command."""

from copy import copy
from pathlib import Path

import click

from hotlens.cli.trace_command import SHARED_OPTIONS, path_map_of
from hotlens.errors import HotlensError, UsageError

_OPTIONS = ("workspace", "symbols", "path_map")
_NO_SDK = 'The MCP server needs version 2 of the package mcp. Install it with: pip install "hotlens[mcp]"'


@click.command(params=[copy(each) for each in SHARED_OPTIONS if each.name in _OPTIONS])
def mcp(workspace: Path, symbols: tuple[Path, ...], path_map: tuple[str, ...]) -> None:
    """Serves coding agents the Model Context Protocol on standard input and output."""
    try:
        from hotlens.cli.agents.server import serve
    except ImportError:
        raise HotlensError(_NO_SDK) from None
    from hotlens.cli.agents.traces import ConfinedWorkspace, OpenTraces

    root = workspace.resolve()
    # Some clients start their servers in such a folder, which would open all of the user's source to them.
    if Path.home().resolve().is_relative_to(root) or root == root.parent:
        raise UsageError(f"{root} is too wide for a workspace. Give the project's folder as --workspace")
    serve(OpenTraces(ConfinedWorkspace(root, [each.absolute() for each in symbols], path_map_of(path_map))))
