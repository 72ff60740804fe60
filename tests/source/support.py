"""Copies of the fixtures to edit, and ways to point at their text."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hotlens.model.code import ClrMethod, Function, Module
from hotlens.source.index import SourceIndex
from hotlens.source.outline import Position
from hotlens.source.workspace import Workspace
from hotlens.store.loading import load_trace
from tests.support.paths import FIXTURES, ORDERS

SHAPES = FIXTURES / "shapes"
ORDERS_TRACE = ORDERS / "cpu-gc.nettrace"
RELEASE_TRACE = SHAPES / "release.nettrace"
DEBUG_TRACE = SHAPES / "debug.nettrace"


@cache
def code_of(trace: Path) -> tuple[Sequence[Function], Sequence[Module]]:
    loaded = load_trace(trace)
    return loaded.functions, loaded.modules


@dataclass
class Opened:
    root: Path
    workspace: Workspace
    index: SourceIndex
    functions: Sequence[Function]

    def text(self, file: str) -> str:
        return self.workspace.text(self.root / file)

    def edit(self, file: str, old: str, new: str) -> None:
        assert old in self.text(file)
        self.workspace.set_buffer(self.root / file, self.text(file).replace(old, new, 1))

    def position(self, file: str, marked: str) -> Position:
        """`marked` is a piece of the file, with `§` at the position."""
        text = self.text(file)
        before = text[: text.index(marked.replace("§", "")) + marked.index("§")]
        return Position(before.count("\n"), len(before.rpartition("\n")[2]))

    def lenses(self, file: str) -> dict[str, str]:
        """Each bound function's short name, and the text from its lens to the end of that line."""
        lines = self.text(file).splitlines()
        return {
            self.functions[function].short_name: lines[start.line][start.column :]
            for binding in self.index.bindings(self.root / file)
            for start in [binding.name_span.start]
            for function in binding.functions
        }

    def stale(self, file: str) -> set[bool]:
        return {binding.stale for binding in self.index.bindings(self.root / file)}

    def why(self, file: str, marked: str) -> str:
        explanation = self.index.explain(self.root / file, self.position(file, marked))
        assert explanation.functions == ()
        return explanation.reason

    def callees(self, file: str, marked: str) -> tuple[list[str], bool] | None:
        target = self.index.at(self.root / file, self.position(file, marked))
        if target is None:
            return None
        return sorted(self.functions[each[0]].short_name for each in target.candidates), target.certain


def open_index(root: Path, trace: Path, symbols: Sequence[Path] = (), path_map=None) -> Opened:
    functions, modules = code_of(trace)
    workspace = Workspace([root], symbols, path_map or {})
    return Opened(root, workspace, SourceIndex(workspace, trace, functions, modules), functions)


def open_methods(root: Path, *methods: tuple[str, str, str]) -> Opened:
    """An index of made-up methods of the module App, each named after its method."""
    functions = [Function(method[1], method[1], 0, (ClrMethod(*method, 0),)) for method in methods]
    workspace = Workspace([root])
    return Opened(root, workspace, SourceIndex(workspace, root / "t", functions, [Module("App")]), functions)


def copy_source(fixture: Path, to: Path, project: str | None = None) -> Path:
    shutil.copytree(fixture / "src", to)
    if project:
        next(to.glob("*.csproj")).rename(to / f"{project}.csproj")
    return to


def rewrite(path: Path, old: str, new: str) -> None:
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode(), 1))
