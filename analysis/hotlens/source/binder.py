"""What a language must offer to stand behind the source index, and what all of them do alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import itemgetter
from pathlib import Path

from hotlens.model.code import Function, Module
from hotlens.model.function_table import FunctionTable
from hotlens.source.outline import Binding, CodePlace, Explanation, Location, Position, Span, Target
from hotlens.source.salvage import Place
from hotlens.source.strays import Suspect, suspects_by_name
from hotlens.source.text import SourceText
from hotlens.source.workspace import Workspace

UNPARSED = Explanation((), "No function was found here, but part of this file could not be parsed.")

Placed = tuple[int, Place, bool]
"""A function, the name and the whole of its declaration, and whether the file differs from the built one."""


class Binder(ABC):
    """Binds one trace's functions to one language's files. SourceIndex describes the questions.

    Every answer comes from `bindings`, so that lenses, hovers and navigation cannot disagree.
    Paths are canonical (see Workspace.canonical). Methods that take one raise OSError if it is unreadable.
    """

    language: str
    suffixes: tuple[str, ...]  # lower case, with the dot

    def __init__(
        self, workspace: Workspace, trace_path: Path, functions: Sequence[Function], modules: Sequence[Module]
    ) -> None:
        self._workspace, self._trace_path = workspace, trace_path
        self._functions, self._modules = FunctionTable.of(functions), modules

    @abstractmethod
    def bindings(self, path: Path) -> list[Binding]: ...

    @abstractmethod
    def files_of(self, function: int) -> Iterable[Path]:
        """Those that may declare it, the likeliest first."""

    @abstractmethod
    def own_functions(self) -> frozenset[int]: ...

    @abstractmethod
    def at(self, path: Path, position: Position) -> Target | None: ...

    @abstractmethod
    def explain(self, path: Path, position: Position) -> Explanation: ...

    @abstractmethod
    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]: ...

    def locate(self, function: int) -> Location | None:
        return next((Location(path, each.name_span) for path, each in self._bindings_of(function)), None)

    def own_files_of(self, function: int) -> Iterable[Path]:
        """Those of `files_of` that the user writes."""
        return self.files_of(function)

    def functions_in(self, path: Path) -> list[int]:
        return list(self._spans(path))

    def suspects(self, path: Path, name: str) -> list[Suspect]:
        return suspects_by_name(self._functions, self._modules, path, name, list(self._spans(path)))

    def notes(self) -> list[tuple[str, str]]:
        return []

    def _bindings_of(self, function: int) -> Iterable[tuple[Path, Binding]]:
        for path in self.files_of(function):
            with suppress(OSError):
                yield from [(path, each) for each in self.bindings(path) if function in each.functions]

    def _spans(self, path: Path) -> dict[int, Span]:
        return {function: each.span for each in self.bindings(path) for function in each.functions}

    def _declared_at(self, path: Path, position: Position) -> Target | None:
        for each in reversed(self.bindings(path)):
            if each.name_span.start <= position < each.name_span.end:
                return Target(each.name_span, (each.functions,), certain=True)
        return None


def as_bindings(placed: Iterable[Placed], text: SourceText) -> list[Binding]:
    functions: dict[Place, tuple[int, ...]] = {}
    stale = set()
    for function, place, is_stale in placed:
        others = functions.get(place)
        functions[place] = tuple(sorted({*others, function})) if others else (function,)
        if is_stale:
            stale.add(place)
    places = sorted(functions, key=itemgetter(0))
    names, wholes = (text.spans([place[part] for place in places]) for part in (0, 1))
    return list(
        map(Binding, map(functions.__getitem__, places), names, wholes, map(stale.__contains__, places))
    )


def filled_in(trusted: list[Binding], spare: Iterable[Binding]) -> list[Binding]:
    """With each spare binding whose functions and place are still free."""
    bound, taken = {one for each in trusted for one in each.functions}, {each.name_span for each in trusted}
    free = [each for each in spare if bound.isdisjoint(each.functions) and each.name_span not in taken]
    return sorted(trusted + free, key=lambda each: each.name_span)
