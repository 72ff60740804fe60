"""The functions of a V8 profile: one for each place in a script, however often it was compiled."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.code import NO_MODULE, Deoptimization, Function, Module, ScriptFunction

GARBAGE_COLLECTOR = "(garbage collector)"
IDLE = "(idle)"
PROGRAM = "(program)"

_LONGEST_NAME = 300  # a regular expression or a data: URL can be of any length


class CallFrame(NamedTuple):
    """A function as V8 tells of it."""

    name: str
    url: str
    line: int  # from 1; 0 if unknown
    column: int


class Functions:
    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self._scripts: dict[tuple[int, ScriptFunction], int] = {}
        self._others: dict[tuple[int, str], int] = {}
        self._file_names: dict[int, str] = {}

    def module(self, url: str, source: bytes | None = None) -> int:
        if not url:
            return NO_MODULE
        name = _clipped(file_name(url))
        module = self._builder.module(Module(name, url, source=source))
        self._file_names[module] = name
        return module

    def in_script(self, module: int, name: str, line: int, column: int) -> int:
        """Lines and columns count from 1, and are 0 if unknown. `finish` names the function."""
        return self._of_script(module, ScriptFunction(_clipped(name), line, column))

    def running_at(self, module: int, name: str, places: Sequence[tuple[int, int]]) -> int:
        """A function that is known only by the statements that ran in it, which may be none."""
        line, column = places[0] if places else (0, 0)
        return self._of_script(module, ScriptFunction(_clipped(name), line, column, running=tuple(places)))

    def _of_script(self, module: int, script: ScriptFunction) -> int:
        if (module, script) not in self._scripts:
            self._scripts[module, script] = self._builder.add_function(
                Function("", "", module, script=script)
            )
        return self._scripts[module, script]

    def without_source(self, name: str, module: int = NO_MODULE) -> int:
        if (module, name) not in self._others:
            shown = _clipped(name)
            self._others[module, name] = self._builder.add_function(Function(shown, shown, module))
        return self._others[module, name]

    def are_scripts(self) -> Flags:
        return np.array([function.script is not None for function in self._builder.functions], np.bool_)

    def finish(self, deoptimizations: Mapping[int, tuple[Deoptimization, ...]]) -> None:
        """A name that does not single out its function gets the function's place."""
        names = Counter(script.name for _, script in self._scripts)
        lines = Counter((module, script.name, script.line) for module, script in self._scripts)
        for (module, script), function in self._scripts.items():
            name, file = script.name, self._file_names.get(module, "")
            if (
                not name
                and (script.line, script.column) in ((0, 0), (1, 1))
                and script.running is None
                and file
            ):
                name = f"(top level) ({file})"
            elif not name or names[name] > 1:
                column = script.column if lines[module, name, script.line] > 1 else 0
                place = ":".join(str(part) for part in (file, script.line, column) if part)
                place = place if file or not place else f"line {place}"
                name = f"{name or '(anonymous)'} ({place})" if place else name or "(anonymous)"
            script = replace(script, deoptimizations=deoptimizations.get(function, ()))
            self._builder.functions[function] = Function(name, name, module, script=script)


def file_name(url: str) -> str:
    if url.startswith(("node:", "ext:", "internal/", "native ", "data:")):
        return url
    if re.match(r"[a-z][\w+.-]+://", url):
        url = unquote(re.split(r"[?#]", url)[0])
    return re.split(r"[\\/]", url.rstrip("/"))[-1] or url


def _clipped(text: str) -> str:
    # JSON and V8's escapes can both spell half of a surrogate pair.
    text = text if text.isascii() else text.encode("utf-8", "replace").decode()
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"
