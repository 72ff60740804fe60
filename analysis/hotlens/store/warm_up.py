"""Compiles every reader's kernels by running it, in the usual child process, on a tiny trace."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from hotlens.progress import ignore_progress
from hotlens.store.children import one_child
from hotlens.store.formats import known_formats
from hotlens.store.loading import parse_in_child


def compile_kernels(announce: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="hotlens-") as folder, one_child():
        for each in known_formats():
            announce(f"Compiling the reader for {each.format.description}")
            specimen = Path(folder, "specimen")
            specimen.write_bytes(each.specimen())
            parse_in_child(specimen, Path(folder, "parsed"), ignore_progress, threading.Event())
    announce("Ready")
