"""The functions of a V8 profile: one for each place in a script, however often it was compiled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.code import NO_MODULE, Deoptimization, Function, ScriptFunction
from hotlens.runtimes.v8.names import clipped, script_module, shown_names

GARBAGE_COLLECTOR = "(garbage collector)"
IDLE = "(idle)"
PROGRAM = "(program)"

# A log gives evaluated text no URL, though a bundler or a loader may have named it in a last comment.
_NO_URLS = ("", "<unknown>")
_SOURCE_URL = re.compile(rb"//# sourceURL=(\S+)[\s});]*\Z")
_LONGEST_ENDING = 4096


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
        self._modules: dict[tuple[str, bytes | None, bytes | None], int] = {}
        self._others: dict[tuple[int, str], int] = {}

    def module(self, url: str, source: bytes | None = None, source_map: bytes | None = None) -> int:
        if (key := (url, source, source_map)) not in self._modules:
            self._modules[key] = self._add_module(*key)
        return self._modules[key]

    def _add_module(self, url: str, source: bytes | None, source_map: bytes | None) -> int:
        if source and url in _NO_URLS and (named := _SOURCE_URL.search(source[-_LONGEST_ENDING:])):
            url = named[1].decode("utf-8", "replace")
        return self._builder.module(script_module(url, source, source_map)) if url else NO_MODULE

    def in_script(self, module: int, name: str, line: int, column: int) -> int:
        """Lines and columns count from 1, and are 0 if unknown. `finish` names the function."""
        return self._of_script(module, ScriptFunction(clipped(name), line, column))

    def running_at(self, module: int, name: str, places: Sequence[tuple[int, int]]) -> int:
        """A function that is known only by the statements that ran in it, which may be none."""
        line, column = places[0] if places else (0, 0)
        return self._of_script(module, ScriptFunction(clipped(name), line, column, running=tuple(places)))

    def _of_script(self, module: int, script: ScriptFunction) -> int:
        new = len(self._builder.functions)
        if (function := self._scripts.setdefault((module, script), new)) == new:
            self._builder.add_function(Function("", "", module, script=script))
        return function

    def without_source(self, name: str, module: int = NO_MODULE) -> int:
        if (module, name) not in self._others:
            shown = clipped(name)
            self._others[module, name] = self._builder.add_function(Function(shown, shown, module))
        return self._others[module, name]

    def are_scripts(self) -> Flags:
        return np.array([function.script is not None for function in self._builder.functions], np.bool_)

    def finish(self, deoptimizations: Mapping[int, tuple[Deoptimization, ...]]) -> None:
        modules = self._builder.modules
        placed = [("" if row == NO_MODULE else modules[row].path, script) for row, script in self._scripts]
        for ((module, script), function), name in zip(
            self._scripts.items(), shown_names(placed), strict=True
        ):
            if function in deoptimizations:
                script = replace(script, deoptimizations=deoptimizations[function])
            self._builder.functions[function] = Function(name, name, module, script=script)
