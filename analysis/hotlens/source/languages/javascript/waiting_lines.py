"""The lines of local scripts that call `Atomics.wait`."""

import re
from functools import cache
from pathlib import Path

from hotlens.source.languages.javascript.files import Files, path_of
from hotlens.source.workspace import Workspace

_WAIT = re.compile(rb"\bAtomics\s*\.\s*wait\s*\(")
_LONGEST_LINE = 300  # a minified one holds other code too


class WaitingLines:
    def __init__(self, workspace: Workspace, trace_path: Path) -> None:
        self._workspace, self._files = workspace, Files(workspace, trace_path)
        self.of = cache(self._read)

    def _read(self, url: str) -> frozenset[int]:
        """From 1. Empty unless one local file is that script."""
        paths = [] if url.startswith("node:") else self._files.find(path_of(url))
        try:
            text = self._workspace.saved(paths[0]).text.data if len(paths) == 1 else b""
        except OSError:
            return frozenset()
        return frozenset(
            number
            for number, line in enumerate(text.split(b"\n") if _WAIT.search(text) else (), 1)
            if len(line) <= _LONGEST_LINE and _WAIT.search(line.partition(b"//")[0])
        )
