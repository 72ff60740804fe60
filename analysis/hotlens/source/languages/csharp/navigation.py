"""Looks types up in the live text of the workspace, for one question about one file."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from hotlens.source.languages.csharp.catalog import Catalog, GlobalUsings
from hotlens.source.languages.csharp.declarations import Outline, TypeDeclaration
from hotlens.source.languages.csharp.inference import Inference
from hotlens.source.languages.csharp.outliner import outline_of
from hotlens.source.workspace import Workspace


class Navigation:
    def __init__(self, workspace: Workspace, path: Path) -> None:
        self._workspace, self._catalog = workspace, workspace.shared(Catalog)
        self.near = None if workspace.contains(path) else path
        self._outlines: dict[Path, Outline] = {}
        self._paths: dict[Outline, Path] = {}
        self._found: dict[tuple[str, Outline], list[TypeDeclaration]] = {}
        self._usings: dict[Outline, GlobalUsings] = {}
        self.inference = Inference(self._types_named, self._global_usings)

    def outline(self, path: Path) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = self._workspace.current(path).derive(outline_of)
            self._paths[self._outlines[path]] = path
        return self._outlines[path]

    def path_of(self, part: TypeDeclaration) -> Path:
        return self._paths[part.outline]

    def types_in(self, paths: Iterable[Path]) -> list[TypeDeclaration]:
        found = []
        for path in paths:
            with suppress(OSError):
                found += self.outline(path).types
        return found

    def _global_usings(self, context: TypeDeclaration) -> GlobalUsings:
        if context.outline not in self._usings:
            self._usings[context.outline] = self._catalog.global_usings(self.path_of(context))
        return self._usings[context.outline]

    def _types_named(self, name: str, context: TypeDeclaration) -> Sequence[TypeDeclaration]:
        if (name, context.outline) not in self._found:
            files = self._catalog.files_naming(name, self.near)
            namesakes = [part for part in self.types_in(files) if part.name.nesting[-1][0] == name]
            self._found[name, context.outline] = self._visible(namesakes, context)
        return self._found[name, context.outline]

    def _visible(
        self, namesakes: Sequence[TypeDeclaration], context: TypeDeclaration
    ) -> list[TypeDeclaration]:
        """Of a type that several projects declare, only the asking project's own is known to be meant."""
        own = self._catalog.project_of(self.path_of(context))
        projects = {part: self._catalog.project_of(self.path_of(part)) for part in namesakes}
        return [
            part
            for part, project in projects.items()
            if project == own
            or all(each == project for other, each in projects.items() if other.name == part.name)
        ]
