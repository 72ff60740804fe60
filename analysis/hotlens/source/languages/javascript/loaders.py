"""Loaders and test runners, which run text that they made in memory under the name of its source."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hotlens.model.code import Module
from hotlens.source.languages.javascript.files import is_of_bundler, path_of

NEEDS_COMPILING = (".ts", ".mts", ".cts", ".tsx", ".jsx")
JEST_WRAPPER = "Object.<anonymous>"

_OF_ALL_FILES = frozenset({"jest-runtime", "vitest", "vite-node", "@babel/register", "append-transform"})
_OF_TYPESCRIPT = frozenset(
    {"tsx", "ts-node", "jiti", "esbuild-register", "@swc-node/register", "@swc/register"}
)
_DENO = "ext:"
# What opens each, what closes it, and how often V8's columns on the first line may count the opening.
_WRAPPERS = (
    # Jest up to 29, which from some version on also gives its length to V8 as a column offset.
    (re.compile(r'\(\{"Object\.<anonymous>":function\([^()]*\)\{'), "\n}});", (2, 1)),
    # Vitest gives V8 the negative of its length.
    (re.compile(r"'use strict';async \([^()]*\)=>\{\{"), "\n}}", (0,)),
    (
        re.compile(r"\(function \(exports, require, module, __filename, __dirname\) \{ "),
        "\n});",
        (1,),
    ),  # Node 10
)


class Unwrapped(NamedTuple):
    """A script without the function that was put around it. This is the text that its map describes."""

    text: str
    opening: int = 0  # the length of what stood before it
    shifts: tuple[int, ...] = (
        0,
    )  # by one of these, the columns of functions on the first line are too large


def unwrapped(script: str) -> Unwrapped:
    for opening, closing, times in _WRAPPERS:
        if (found := opening.match(script)) and script.endswith(closing):
            length = found.end()
            return Unwrapped(script[length : -len(closing)], length, tuple(length * each for each in times))
    return Unwrapped(script)


class Loaders:
    """Those whose own code is in a trace."""

    def __init__(self, modules: Iterable[Module]) -> None:
        names = {_DENO if module.name.startswith(_DENO) else module.name for module in modules}
        self._of_all_files = not names.isdisjoint(_OF_ALL_FILES)
        self._of_typescript = _DENO in names or not names.isdisjoint(_OF_TYPESCRIPT)

    def compile(self, url: str) -> bool:
        if "node_modules" in url:
            return False
        return (
            self._of_all_files
            or is_of_bundler(url)
            or (self._of_typescript and path_of(url).lower().endswith(NEEDS_COMPILING))
        )
