"""What a language must offer to stand behind the source index, and what all of them do alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.code import Function, Module
from hotlens.model.function_table import FunctionTable
from hotlens.source.outline import Binding, CodePlace, Explanation, Location, Position, Span, Target, made
from hotlens.source.strays import Suspect, suspects_by_name
from hotlens.source.text import SourceText
from hotlens.source.trees import LOST, NAME_START, WHOLE_START
from hotlens.source.workspace import Workspace

UNPARSED = Explanation((), "No function was found here, but part of this file could not be parsed.")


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
    def is_own(self, function: int) -> bool: ...

    @abstractmethod
    def at(self, path: Path, position: Position) -> Target | None: ...

    @abstractmethod
    def explain(self, path: Path, position: Position) -> Explanation: ...

    @abstractmethod
    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]: ...

    def why_refused(self, path: Path) -> str:
        """Why the file is not taken for the one that ran, though its names are those sampled."""
        return ""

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


class Placed(NamedTuple):
    functions: Sequence[int]
    offsets: Longs  # a row of Offsets for each, or of LOST
    is_stale: Sequence[bool]  # whether the file differs from the one that each was built from


def as_bindings(placed: Sequence[Placed], text: SourceText) -> list[Binding]:
    if not placed:
        return []
    functions, offsets, is_stale = (np.concatenate(column) for column in zip(*placed, strict=True))
    rows = np.lexsort((functions, *offsets.T[::-1]))
    rows = rows[offsets[rows, NAME_START] != LOST]
    if not len(rows):
        return []
    offsets, numbers = offsets[rows], functions[rows].astype(np.int64).tolist()
    firsts = np.flatnonzero(np.append(True, (offsets[1:] != offsets[:-1]).any(axis=1)))
    groups = [
        (numbers[first],) if end == first + 1 else tuple(dict.fromkeys(numbers[first:end]))
        for first, end in pairwise([*firsts.tolist(), len(rows)])
    ]
    names, wholes = text.spans(offsets[firsts, :WHOLE_START]), text.spans(offsets[firsts, WHOLE_START:])
    stale = np.logical_or.reduceat(is_stale[rows].astype(bool), firsts).tolist()
    return list(made(Binding, groups, names, wholes, stale, repeat("")))


def filled_in(trusted: list[Binding], spare: Iterable[Binding]) -> list[Binding]:
    """With each spare binding whose functions and place are still free."""
    bound, taken = {one for each in trusted for one in each.functions}, {each.name_span for each in trusted}
    free = [each for each in spare if bound.isdisjoint(each.functions) and each.name_span not in taken]
    return sorted(trusted + free, key=lambda each: each.name_span)
