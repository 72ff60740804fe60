"""Where a trace's sampled functions are in the user's source, in whichever language."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from hotlens.checkpoints import checkpoint
from hotlens.model.code import Function, Module
from hotlens.model.function_table import FunctionTable
from hotlens.model.trace import Trace
from hotlens.source.binder import Binder
from hotlens.source.languages.csharp.binder import CSharpBinder
from hotlens.source.languages.javascript.binder import JavaScriptBinder
from hotlens.source.languages.named.binder import LANGUAGES, NamedBinder
from hotlens.source.outline import Authored, Binding, CodePlace, Explanation, Location, Position, Target
from hotlens.source.strays import Suspect, likeliest
from hotlens.source.workspace import Workspace

_Answer = TypeVar("_Answer")


class SourceIndex:
    """Functions are named by their index in `functions`. Nothing is read until it is asked for.

    Call it from one thread at a time.
    """

    def __init__(
        self,
        workspace: Workspace,
        trace_path: Path,
        functions: Sequence[Function],
        modules: Sequence[Module],
        trace: Trace | None = None,
    ) -> None:
        """The stacks of `trace` help to place JavaScript whose positions are not those of its source."""
        self._workspace = workspace
        self._own = -1, frozenset[int]()
        given = workspace, trace_path, FunctionTable.of(functions), modules
        self._csharp = CSharpBinder(*given)
        self._javascript = JavaScriptBinder(*given, trace)
        self._binders: list[Binder] = [self._csharp, self._javascript]
        self._binders += [NamedBinder(*given, language) for language in LANGUAGES]

    def bindings(self, path: Path) -> list[Binding]:
        """One for each declaration with samples, in file order."""
        return self._ask(path, lambda binder, file: binder.bindings(file), [])

    def state_of(self, path: Path) -> object:
        """Equal as long as the answers about this file are. It keeps no text alive."""
        try:
            return self._workspace.revision, weakref.ref(
                self._workspace.current(self._workspace.canonical(path))
            )
        except OSError:
            return object()

    def locate(self, function: int) -> Location | None:
        checkpoint()
        for binder in self._binders:
            if location := binder.locate(function):
                return Location(self._workspace.as_given(location.path), location.span)
        return None

    def authored(self) -> Mapping[int, Authored]:
        """Of the functions that ran as compiled or bundled JavaScript."""
        return self._javascript.authored()

    def own_functions(self) -> frozenset[int]:
        """The functions of types that the workspace declares."""
        if self._own[0] != self._workspace.revision:
            own = frozenset[int]().union(*(binder.own_functions() for binder in self._binders))
            self._own = self._workspace.revision, own
        return self._own[1]

    def is_own(self, function: int) -> bool:
        """Whether it is one of `own_functions`, which takes far longer for all of them."""
        return any(binder.is_own(function) for binder in self._binders)

    def own_files_of(self, function: int) -> list[Path]:
        """The files that may hold the lines of one of `own_functions`. Unlike `locate`, this binds none."""
        paths = (path for binder in self._binders for path in binder.own_files_of(function))
        return [self._workspace.as_given(path) for path in dict.fromkeys(paths)]

    def at(self, path: Path, position: Position) -> Target | None:
        """What the name at this position declares or calls, if that has samples."""
        return self._ask(path, lambda binder, file: binder.at(file, position), None)

    def explain(self, path: Path, position: Position) -> Explanation:
        """The functions of the declaration around this position, or why it has none."""
        binder = self._binder_of(path)
        if binder is None:
            return Explanation((), self._unsupported(path))
        try:
            return binder.explain(self._workspace.canonical(path), position)
        except OSError as error:
            return Explanation((), f"{path.name} cannot be read: {error.strerror or error}.")

    def why_unsupported(self, path: Path) -> str | None:
        return None if self._binder_of(path) else self._unsupported(path)

    def why_refused(self, path: Path) -> str:
        return self._ask(path, lambda binder, file: binder.why_refused(file), "")

    def strays(self, path: Path, name: str = "") -> list[int]:
        """Functions without a declaration that may have been in this file, or have been called `name`."""
        suspects: list[Suspect] = self._ask(path, lambda binder, file: binder.suspects(file, name), [])
        return likeliest(suspects, self._workspace.canonical(path), self.locate)

    def missing_pdb(self, functions: Sequence[int]) -> tuple[str, list[str]] | None:
        """The module of one of these that lacks its portable PDB, and what was wrong with those found."""
        return self._csharp.missing_pdb(functions)

    def functions_in(self, path: Path) -> list[int]:
        """Those that may have lines in the file."""
        return self._ask(path, lambda binder, file: binder.functions_in(file), [])

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]:
        """The line that each place is on now, from 0. A place whose line is in doubt is left out.

        One that is known to be in another file may have the line ELSEWHERE.
        """
        return self._ask(path, lambda binder, file: binder.lines(file, places), {})

    def notes(self) -> list[tuple[str, str]]:
        """The code and detail of each symbol file that was found but not used."""
        return [note for binder in self._binders for note in binder.notes()]

    def _ask(self, path: Path, question: Callable[[Binder, Path], _Answer], otherwise: _Answer) -> _Answer:
        checkpoint()
        binder = self._binder_of(path)
        try:
            return question(binder, self._workspace.canonical(path)) if binder else otherwise
        except OSError:
            return otherwise

    def _unsupported(self, path: Path) -> str:
        languages = "; ".join(each.language for each in self._binders)
        kind = f"{path.suffix} files" if path.suffix else "files without a suffix"
        return (
            f"{path.name} is not in a supported language: {kind} get no lenses or line heat, "
            f"whatever samples they have. These do: {languages}."
        )

    def _binder_of(self, path: Path) -> Binder | None:
        return next((binder for binder in self._binders if path.suffix.lower() in binder.suffixes), None)
