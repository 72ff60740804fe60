"""The entry point. A trace's reader takes as long to import as the commands do, so both start at once."""

import gc
import sys
from contextlib import suppress
from pathlib import Path

from hotlens.store.children import one_child

_WORTH_A_HEAD_START_BYTES = 2**20
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # most of ours last to the end


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with one_child(start_now=any(map(_is_large_file, sys.argv[2:]))):
        try:
            from hotlens.cli.main import run
        except KeyboardInterrupt:
            sys.exit("Aborted!")  # as click says once it runs
        gc.freeze()  # or the interpreter searches all modules for cycles as it ends
        run()


def _is_large_file(argument: str) -> bool:
    with suppress(OSError, ValueError):
        return sys.argv[1] != "record" and Path(argument).stat().st_size >= _WORTH_A_HEAD_START_BYTES
    return False
