"""A file that is gone once it is closed and no longer mapped."""

import os
import sys
import tempfile
from pathlib import Path
from typing import IO


def unnamed_file(folder: Path) -> IO[bytes]:
    if sys.platform == "win32":
        # tempfile takes a folder that refuses new files for a clash of names, and tries two billion more.
        path = folder / f"{os.urandom(16).hex()}.partial"
        return open(path, "x+b", opener=lambda name, flags: os.open(name, flags | os.O_TEMPORARY))
    return tempfile.TemporaryFile(dir=folder)
