"""Takes absolute paths out of text, since they tell who ran what on which machine.

A path in the workspace becomes relative, and any other is cut to its last name: `…/orders.db`. A route such
as /orders/{id} looks like a path, and only the trace can tell that it is none.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from hotlens.model.trace import Trace

_NAME = r"""[^\s\\/"'`<>|]"""
# Windows has many folders with a space. Elsewhere one could not tell them from the rest of a sentence.
_WINDOWS = rf"""(?:[A-Za-z]:[\\/]|\\\\|\\Device\\)(?:[^\\/:*?"<>|\n]*[^\\/:*?"<>|\s][\\/]+)*{_NAME}*"""
_POSIX = rf"(?!/\w+:)(?:/{_NAME}+){{2,}}/?"  # /Providers:A/B is an option of a Windows program
_SAME_EVERYWHERE = ("/dev/", "/proc/", "/sys/")


class PrivatePaths:
    def __init__(self, roots: Sequence[Path], folders: Sequence[Path], traces: Iterable[Trace]) -> None:
        """`folders` are others of this machine that the text may name, perhaps with spaces."""
        self._roots = _spellings(roots)
        self._routes = {
            word
            for trace in traces
            if trace.requests
            for route in (*trace.requests.routes, *trace.requests.paths)
            for word in route.split()
        }
        known = "".join(
            rf"{re.escape(each)}(?![\w-])(?:[\\/]{_NAME}*)*|" for each in _spellings([*roots, *folders])
        )
        start = r"(?:file://(?:/(?=[A-Za-z]:))?|(?<![\w/\\.…~})\]*-])(?<!\w:(?=//)))"
        self._path = re.compile(rf"{start}({known}{_WINDOWS}|{_POSIX})")

    def out_of(self, text: str) -> str:
        return self._path.sub(self._shortened, text) if "/" in text or "\\" in text else text

    def _shortened(self, found: re.Match[str]) -> str:
        path = unquote(found[1]) if found[0].startswith("file:") else found[1]
        if path.startswith(_SAME_EVERYWHERE) or {path, path.rstrip(".,:;)")} & self._routes:
            return found[0]
        for root in self._roots:
            if path.startswith((f"{root}/", f"{root}\\")):
                return path[len(root) + 1 :].replace("\\", "/") or "."
        return "…/" + re.split(r"[\\/]", path.rstrip("\\/"))[-1]


def _spellings(folders: Sequence[Path]) -> list[str]:
    """The longest first. The top of a disk holds everything, so it makes no path relative."""
    paths = {each for folder in folders for each in (folder.absolute(), folder.resolve()) if each.name}
    return sorted({text for path in paths for text in (str(path), path.as_posix())}, key=len, reverse=True)
