"""Decides which of the files that declare a type went into the module that ran.

A trace names a module and a type, such as App and `Common.Money`, but no file. If App/Money.cs and
Admin/Money.cs both declare that type, the first gets the lenses, since its project builds an assembly named
App. Were neither named so, and there were no other evidence, neither would get any.

1. The catalog lists the files that may declare the type.
2. `_evidence` ranks their projects. A tie is refused.
3. `_compiled` drops the winner's files that its build left out.
4. `_objection` drops those that are plainly another module's, even if they had no rival.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hotlens.runtimes.clr.mangling import TypeName
from hotlens.source.grouping import best_by, grouped_by
from hotlens.source.languages.csharp.build import Build
from hotlens.source.languages.csharp.catalog import Catalog, Project
from hotlens.source.languages.csharp.outliner import PROGRAM, outline_of
from hotlens.source.languages.csharp.sampled import as_declared
from hotlens.source.listing import holds_no_source
from hotlens.source.paths import is_within, recorded_name, recorded_parts, shared_tail
from hotlens.source.workspace import Workspace

_FRAMEWORK = re.compile(r"(?:System|mscorlib|netstandard|Microsoft\.(?:AspNetCore|Extensions))(?:\..*)?")
_DOCUMENTS_COMPARED = 16
_REMEDY = "If it is the same code, supply the build's PDB or map its source folder with the path map setting."


@dataclass(frozen=True)
class Attribution:
    paths: tuple[Path, ...] = ()
    rejected: Mapping[Path, str] = field(default_factory=dict)  # why each other file is not among them


class _Evidence(NamedTuple):
    """That a project built the module. Each kind outweighs all those below it."""

    is_in_path_map: bool
    has_most_built_files: bool
    has_assembly_name: bool
    is_being_looked_at: bool
    has_recorded_folder: bool
    has_a_built_file: bool  # low, because once the real file is edited, an old copy of it would win
    holds_the_pdb: bool
    is_a_project: bool


class Attributor:
    """For one module."""

    def __init__(
        self, workspace: Workspace, build: Build, types: Sequence[TypeName], other_modules: frozenset[str]
    ) -> None:
        self._workspace, self._build = workspace, build
        self._catalog = workspace.shared(Catalog)
        self._types, self._other_modules = types, other_modules
        self._module = build.module.name
        self._known: dict[object, Attribution] = {}
        self._is_built = cache(self._has_most_built_files)
        self._revision = workspace.disk_revision

    def attribute(self, name: TypeName, near: Path | None = None) -> Attribution:
        """`near` is a file outside the roots that is being looked at."""
        if self._revision != self._workspace.disk_revision:
            self._revision = self._workspace.disk_revision
            self._known.clear()
            self._is_built.cache_clear()
        files = self._catalog.files_declaring(name, near)
        if not files:
            return Attribution()
        key = name, near, tuple(files)
        if key not in self._known:
            self._known[key] = self._decide(name, files, near)
        return self._known[key]

    def is_own(self, path: Path) -> bool:
        """Whether the module may have been built from this file's project, even with its types renamed."""
        project = self._catalog.project_of(path)
        if self._is_named(project) or self._build.documents_named(path):
            return True
        if _FRAMEWORK.fullmatch(self._module):
            return False
        files = [each for name in self._types for each in self.attribute(name).paths]
        return any(self._catalog.project_of(each) == project for each in files)

    def _decide(self, name: TypeName, files: list[Path], near: Path | None) -> Attribution:
        if name.file:
            files = [path for path in files if re.sub(r"\W", "_", path.stem, flags=re.ASCII) == name.file]
        # Skimming cannot tell a nested type from an outer one, which matters only in these cases.
        if not name.namespace or len(grouped_by(files, self._catalog.project_of)) > 1:
            files = [path for path in files if self._declares(path, name)]
        projects = grouped_by(files, self._catalog.project_of)
        if not projects:
            return Attribution()
        best = list(projects)
        if len(best) > 1:
            best = best_by(projects, lambda project: self._evidence(project, projects[project], near))
        if len(best) > 1:
            labels = " and ".join(str(project.folder / project.label) for project in best[:2] if project)
            reason = f"{labels} both declare this type, and nothing tells which one built {self._module}. "
            return Attribution((), dict.fromkeys(files, reason + _REMEDY))

        rejected = dict.fromkeys(
            files, f"The sampled type of this name in {self._module} is in another file."
        )
        chosen = []
        for path in self._compiled(projects[best[0]], near):
            if objection := self._objection(name, path, near):
                rejected[path] = f"{objection} {_REMEDY}"
            else:
                chosen.append(path)
        # A part of a partial type can be linked in from outside the project's folder.
        taken = {path.name for path in projects[best[0]]}
        linked = [path for path in files if chosen and path.name not in taken and self._build.is_built(path)]
        chosen += linked
        return Attribution(tuple(chosen), {path: why for path, why in rejected.items() if path not in chosen})

    def _declares(self, path: Path, name: TypeName) -> bool:
        try:
            outline = self._workspace.current(path).derive(outline_of)
        except OSError:
            return False
        return outline.has_errors or any(part.name == as_declared(name) for part in outline.types)

    def _evidence(self, project: Project | None, paths: Sequence[Path], near: Path | None) -> _Evidence:
        pdb_path, has_a_built_file = self._build.search.path, any(map(self._build.is_built, paths))
        return _Evidence(
            is_in_path_map=any(map(self._is_mapped, paths)),
            has_most_built_files=self._is_built(project) if project else has_a_built_file,
            has_assembly_name=self._is_named(project),
            is_being_looked_at=near in paths,
            has_recorded_folder=any(self._has_recorded_folder(project, path) for path in paths),
            has_a_built_file=has_a_built_file,
            holds_the_pdb=bool(project and pdb_path and is_within(pdb_path, project.folder)),
            is_a_project=project is not None,
        )

    def _compiled(self, paths: Sequence[Path], near: Path | None) -> list[Path]:
        """Leaves out a project's files that the build excluded, such as those of another platform."""
        if len(paths) == 1:
            return list(paths)
        listed = [path for path in paths if self._build.documents_named(path) or self._build.is_built(path)]
        if not listed:
            return list(paths)

        def rank(path: Path) -> tuple[int, ...]:
            documents = self._build.documents_named(path)
            tail = shared_tail(documents[0].path, path) if documents else 0
            return self._is_mapped(path), path == near, tail, self._build.is_built(path)

        by_document = grouped_by(listed, lambda path: next(iter(self._build.documents_named(path)), path))
        return [path for rivals in by_document.values() for path in best_by(rivals, rank)]

    def _objection(self, name: TypeName, path: Path, near: Path | None) -> str:
        project = self._catalog.project_of(path)
        if self._is_named(project) or self._is_mapped(path) or self._build.is_built(path):
            return ""
        if project and self._is_built(project):
            return ""
        where = f"this file belongs to {project.label}" if project else "this file is in no project"
        # A file in no project may be shared source that the module's project links to.
        is_anothers = project is not None and (
            self._catalog.has_project_named(self._module) or bool(project.assemblies & self._other_modules)
        )
        if is_anothers or _FRAMEWORK.fullmatch(self._module):
            return f"The sampled type of this name is in {self._module}, and {where}."
        is_anyones = not name.namespace and name.nesting[0] == PROGRAM.nesting[0]
        if is_anyones and not self._is_related(project, path, near):
            return f"The sampled Program is that of {self._module}, and {where}."
        return ""

    def _is_related(self, project: Project | None, path: Path, near: Path | None) -> bool:
        """Nearly every application has a `Program`, so the name alone is no evidence."""
        if project is None and self._module.casefold() in (path.stem.casefold(), path.parent.name.casefold()):
            return True
        return any(
            self._catalog.project_of(other) == project and (project or is_within(other, path.parent))
            for name in self._types
            if name.namespace
            for other in self.attribute(name, near).paths
        )

    def _is_named(self, project: Project | None) -> bool:
        return project is not None and self._module.casefold() in project.assemblies

    def _is_mapped(self, path: Path) -> bool:
        path_map, module = self._workspace.path_map, self._build.module
        for document in self._build.documents_named(path):
            if (mapped := path_map.apply(document.path)) and is_within(mapped, path):
                return True
        # Without the PDB, the trace still tells where the build wrote it: under the project's folder.
        output = path_map.apply(module.pdb.path) if module.pdb and not self._build.pdb else None
        if output is None:
            return False
        project = self._catalog.project_of(path)
        return project == self._catalog.project_of(output) if project else is_within(output, path.parent)

    def _has_recorded_folder(self, project: Project | None, path: Path) -> bool:
        """Whether the build's paths name the project's folder too, not only what is in it."""
        if project is None:
            return False
        inside = len(path.parts) - len(project.folder.parts)
        if self._build.pdb or self._build.module.pdb is None:
            return any(shared_tail(each.path, path) > inside for each in self._build.documents_named(path))
        recorded = [part.casefold() for part in recorded_parts(self._build.module.pdb.path)]
        return (project.folder.name.casefold(), "obj") in pairwise(recorded)

    def _has_most_built_files(self, project: Project) -> bool:
        """Whether the project has at least half of the PDB's files, unchanged."""
        documents = [
            document
            for document in (self._build.pdb.documents if self._build.pdb else ())
            if document.has_checksum and not holds_no_source(recorded_parts(document.path)[-5:-1])
        ][:_DOCUMENTS_COMPARED]
        found = 0
        for document in documents:
            namesakes = self._workspace.listing([project.folder]).named(recorded_name(document.path))
            own = (path for path in namesakes if self._catalog.project_of(path) == project)
            found += any(map(self._build.is_built, own))
        return found > 0 and 2 * found >= len(documents)
