"""Where a trace's sampled functions are in the user's source, in whichever language."""

from collections.abc import Sequence
from pathlib import Path

from hotlens.model.code import Function, Module
from hotlens.source.language import Binder
from hotlens.source.languages.csharp.binder import CSharpBinder
from hotlens.source.languages.javascript.binder import JavaScriptBinder
from hotlens.source.languages.named.binder import LANGUAGES, NamedBinder
from hotlens.source.outline import Binding, CodePlace, Explanation, Location, Position, Target
from hotlens.source.workspace import Workspace

__all__ = ["Binding", "Explanation", "Location", "SourceIndex", "Target"]


class SourceIndex:
    """Functions are named by their index in `functions`. Nothing is read until it is asked for.

    Call it from one thread at a time.
    """

    def __init__(
        self, workspace: Workspace, trace_path: Path, functions: Sequence[Function], modules: Sequence[Module]
    ) -> None:
        self._workspace = workspace
        self._own = -1, frozenset[int]()
        self._binders: list[Binder] = [
            binder(workspace, trace_path, functions, modules) for binder in (CSharpBinder, JavaScriptBinder)
        ]
        self._binders += [NamedBinder(language, workspace, functions, modules) for language in LANGUAGES]

    def bindings(self, path: Path) -> list[Binding]:
        """One for each declaration with samples, in file order."""
        binder = self._binder_of(path)
        try:
            return binder.bindings(self._workspace.canonical(path)) if binder else []
        except OSError:
            return []

    def locate(self, function: int) -> Location | None:
        for binder in self._binders:
            if location := binder.locate(function):
                return Location(self._workspace.as_given(location.path), location.span)
        return None

    def own_functions(self) -> frozenset[int]:
        """The functions of types that the workspace declares."""
        if self._own[0] != self._workspace.revision:
            own = frozenset[int]().union(*(binder.own_functions() for binder in self._binders))
            self._own = self._workspace.revision, own
        return self._own[1]

    def at(self, path: Path, position: Position) -> Target | None:
        """What the name at this position declares or calls, if that has samples."""
        binder = self._binder_of(path)
        try:
            return binder.at(self._workspace.canonical(path), position) if binder else None
        except OSError:
            return None

    def explain(self, path: Path, position: Position) -> Explanation:
        """The functions of the declaration around this position, or why it has none."""
        binder = self._binder_of(path)
        if binder is None:
            languages = ", ".join(f"{each.language} ({', '.join(each.suffixes)})" for each in self._binders)
            return Explanation((), f"{path.name} is not in a supported language. Lenses show in {languages}.")
        try:
            return binder.explain(self._workspace.canonical(path), position)
        except OSError as error:
            return Explanation((), f"{path.name} cannot be read: {error.strerror or error}.")

    def functions_in(self, path: Path) -> list[int]:
        """Those that may have lines in the file."""
        binder = self._binder_of(path)
        try:
            return binder.functions_in(self._workspace.canonical(path)) if binder else []
        except OSError:
            return []

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]:
        """The line that each place is on now, from 0. A place whose line is in doubt is left out."""
        binder = self._binder_of(path)
        try:
            return binder.lines(self._workspace.canonical(path), places) if binder else {}
        except OSError:
            return {}

    def notes(self) -> list[tuple[str, str]]:
        """The code and detail of each symbol file that was found but not used."""
        return [note for binder in self._binders for note in binder.notes()]

    def _binder_of(self, path: Path) -> Binder | None:
        return next((binder for binder in self._binders if path.suffix.lower() in binder.suffixes), None)
