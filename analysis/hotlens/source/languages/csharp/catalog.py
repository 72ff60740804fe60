"""Which files declare which types, and in which projects. It skims few files and parses none."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hotlens.checkpoints import with_checkpoints
from hotlens.ingest.decoding import decode
from hotlens.runtimes.clr.mangling import TypeName
from hotlens.runtimes.clr.signatures import TypeRef
from hotlens.source.grouping import grouped_by
from hotlens.source.languages.csharp.outliner import outline_of
from hotlens.source.languages.csharp.projects import Project, read_project
from hotlens.source.languages.csharp.skimming import ANY_TYPE, GLOBAL_USINGS, Skim, pick, skim
from hotlens.source.listing import Stamp, holds_no_source, stamp_of
from hotlens.source.text import SourceText
from hotlens.source.word_index import WordIndex
from hotlens.source.workspace import Workspace

SUFFIX = ".cs"

_PROJECT_SUFFIX = ".csproj"


@dataclass
class GlobalUsings:
    aliases: dict[str, TypeRef] = field(default_factory=dict)
    namespaces: list[str] = field(default_factory=list)
    statics: list[TypeRef] = field(default_factory=list)


class Catalog:
    """One for a workspace. `near` is a file outside the roots, whose own project then counts too."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._revision = workspace.disk_revision
        self._indexes: dict[Path | None, _Index] = {}
        self._project_files: dict[Path, dict[str, Stamp | None]] = {}
        self._projects: dict[Path, Project | None] = {}  # by folder
        self._owners: dict[Path, Project | None] = {}  # by file
        self._has_project: dict[str, bool] = {}
        self._usings: dict[tuple[str, ...], GlobalUsings] = {}
        self._layout = 0  # rises when a project changes

    def files_naming(self, type_name: str, near: Path | None = None) -> dict[Path, Skim]:
        """Files that may declare a type of this simple name, on disk or in a buffer."""
        found = dict(self._index(near).naming(type_name))
        for path, buffer in self._workspace.buffers(SUFFIX).items():
            skimmed = buffer.derive(skim)
            if type_name in skimmed.type_names and (path == near or self._workspace.contains(path)):
                found[path] = skimmed
        return found

    def files_declaring(self, name: TypeName, near: Path | None = None) -> list[Path]:
        """On disk or in a buffer. The disk is asked first, so that typing in such a file skims nothing."""
        on_disk = self._index(near).declaring(name)
        return [
            *on_disk,
            *(
                path
                for path, buffer in self._workspace.buffers(SUFFIX).items()
                if path not in on_disk
                and buffer.derive(skim).may_declare(name)
                and (path == near or self._workspace.contains(path))
            ),
        ]

    def project_of(self, path: Path) -> Project | None:
        self._refresh()
        if path not in self._owners:
            self._owners[path] = self._project_in(path.parent)
        return self._owners[path]

    def has_project_named(self, assembly: str) -> bool:
        """One without any source of its own does not count."""
        paths = self._index(None).paths
        if assembly not in self._has_project:
            one_of_each_folder = {path.rpartition(os.sep)[0]: path for path in paths}.values()
            projects = (self.project_of(Path(path)) for path in with_checkpoints(one_of_each_folder))
            self._has_project[assembly] = any(
                each and assembly.casefold() in each.assemblies for each in projects
            )
        return self._has_project[assembly]

    def is_copy(self, path: Path) -> bool:
        if self._workspace.contains(path):
            return False
        project = self.project_of(path)
        below_project = path.relative_to(project.folder).parts[:-1] if project else ()
        return self._workspace.is_copy(path) or holds_no_source(below_project)

    def global_usings(self, path: Path) -> GlobalUsings:
        index = self._index(None if self._workspace.contains(path) else path)
        if index.usings is None:
            skims = index.skims_with(GLOBAL_USINGS)
            groups = grouped_by((each for each in skims if skims[each].global_usings), self.project_of)
            index.usings = {
                key: [skims[each].global_usings for each in group] for key, group in groups.items()
            }
        project = self.project_of(path)
        lines = (*index.usings.get(project, ()), project.global_usings if project else "")
        if lines not in self._usings:
            outline = outline_of(SourceText("\n".join(lines)))
            self._usings[lines] = GlobalUsings(outline.aliases, outline.usings, outline.static_usings)
        return self._usings[lines]

    def changes(self, near: Path | None) -> tuple[int, Sequence[str]]:
        """A number that rises when files come or go or a project changes, and a log of the files written."""
        index = self._index(near)
        return self._layout, index.words.read

    def _refresh(self) -> None:
        if self._revision != self._workspace.disk_revision:
            changed = [each for each, was in list(self._project_files.items()) if was != self._files_in(each)]
            if changed:
                self._project_files, self._projects, self._owners, self._has_project = {}, {}, {}, {}
                self._layout += 1
                for index in self._indexes.values():
                    index.usings = None
            self._revision = self._workspace.disk_revision

    def _index(self, near: Path | None) -> "_Index":
        self._refresh()
        project = self.project_of(near) if near else None
        folder = project.folder if project else near.parent if near else None
        index = self._indexes.get(folder) or self._indexes.setdefault(folder, _Index())
        if index.revision != self._revision:
            paths = self._workspace.files.sources(SUFFIX)
            if folder:
                more = self._workspace.listing([folder], recursive=project is not None).sources(SUFFIX)
                paths = list(dict.fromkeys((*paths, *more)))
            if paths != index.paths:
                self._layout, self._has_project = self._layout + 1, {}
            index.update(paths)
            index.revision = self._revision
        return index

    def _project_in(self, folder: Path) -> Project | None:
        if folder not in self._projects:
            files = self._project_files[folder] = self._files_in(folder)
            above = None if files or folder.parent == folder else self._project_in(folder.parent)
            self._projects.setdefault(
                folder, read_project(folder, list(map(Path, files))) if files else above
            )
        return self._projects[folder]

    def _files_in(self, folder: Path) -> dict[str, Stamp | None]:
        listed = self._workspace.listing([folder], recursive=False).sources(_PROJECT_SUFFIX)
        return {path: stamp_of(path) for path in listed}


class _Index:
    """The types in some files on disk."""

    def __init__(self) -> None:
        self.revision: int | None = None
        self.paths: Sequence[str] = ()
        self.words = WordIndex(pick)
        self.usings: dict[Project | None, list[str]] | None = None
        self._read = 0  # how much of the log of `words` is taken into account
        self._skims: dict[str, tuple[Path, Skim]] = {}
        self._by_type: dict[str, dict[Path, Skim]] = {}
        self._by_namespace: dict[str, dict[str, dict[Path, Skim]]] = {}  # by type, then by its last part

    def update(self, paths: Sequence[str]) -> None:
        self.words.update(paths)
        written, self._read = self.words.read[self._read :], len(self.words.read)
        if written or paths != self.paths:
            self.paths, self._by_type, self._by_namespace, self.usings = paths, {}, {}, None
            for path in written:
                self._skims.pop(path, None)

    def naming(self, type_name: str) -> dict[Path, Skim]:
        if type_name not in self._by_type:
            found = self.skims_with(type_name, ANY_TYPE).items()
            self._by_type[type_name] = {path: each for path, each in found if type_name in each.type_names}
        return self._by_type[type_name]

    def declaring(self, name: TypeName) -> dict[Path, Skim]:
        naming = self.naming(type_name := name.nesting[0][0])
        if not name.namespace:
            return naming
        if type_name not in self._by_namespace:
            groups = self._by_namespace[type_name] = {}
            for path, skimmed in naming.items():
                for namespace in skimmed.namespaces:
                    groups.setdefault(namespace.rpartition(".")[2], {})[path] = skimmed
        near = self._by_namespace[type_name].get(name.namespace.rpartition(".")[2], {})
        return {path: skimmed for path, skimmed in near.items() if skimmed.may_declare(name)}

    def skims_with(self, *words: str) -> dict[Path, Skim]:
        paths = self.words.files_with(*words)
        for path in with_checkpoints([path for path in paths if path not in self._skims]):
            with suppress(OSError):
                self._skims[path] = (file := Path(path)), skim(SourceText(decode(file.read_bytes())))
        return dict(self._skims[path] for path in paths if path in self._skims)
