"""What a language must offer to stand behind the source index."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from hotlens.source.outline import Binding, CodePlace, Explanation, Location, Position, Target


class Binder(Protocol):
    """Binds one trace's functions to one language's files.

    Paths are canonical (see Workspace.canonical). Methods that take one raise OSError if it is unreadable.
    """

    language: str
    suffixes: tuple[str, ...]  # lower case, with the dot

    def bindings(self, path: Path) -> list[Binding]: ...

    def locate(self, function: int) -> Location | None: ...

    def own_functions(self) -> frozenset[int]: ...

    def at(self, path: Path, position: Position) -> Target | None: ...

    def explain(self, path: Path, position: Position) -> Explanation: ...

    def functions_in(self, path: Path) -> list[int]: ...

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]: ...

    def notes(self) -> list[tuple[str, str]]: ...
