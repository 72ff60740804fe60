"""`hotlens-lsp`: serves LSP on standard input and output."""

import gc
import logging
import os
import sys

import click

from hotlens.session.editing import remove_temporary_folders
from hotlens_lsp.app import create_server

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_SWITCH_SECONDS = 0.001


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # many clients pass it
@click.option("--expect-trace", is_flag=True, hidden=True, expose_value=False)  # see __main__.py
@click.option("--clientProcessId", hidden=True, expose_value=False)
@click.version_option(package_name="hotlens", prog_name="hotlens-lsp")
def main() -> None:
    """The hotlens language server. An editor starts it, and speaks LSP on standard input and output."""
    logging.basicConfig(level=logging.WARNING, stream=sys.stderr)
    # pygls logs a traceback for every error reply, though most only tell the user of a mistake.
    logging.getLogger("pygls.protocol.json_rpc").setLevel(logging.CRITICAL)
    server = create_server()
    # A trace has objects by the hundred thousand, and each look for cycles among them holds up a request.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # A message passes between threads several times, and each time waits this long for one that is busy.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Under PYTHONUNBUFFERED, sys.stdout drops the rest of a write that a signal cuts short.
    server.start_io(stdout=os.fdopen(sys.stdout.fileno(), "wb", closefd=False))
    remove_temporary_folders()
    sys.stderr.flush()
    # Waiting for a thread that is still busy would keep the editor waiting too.
    os._exit(0 if server.was_shut_down else 1)
