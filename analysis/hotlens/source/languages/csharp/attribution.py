"""Decides which of the files that declare a type went into the module that ran.

A trace names a module and a type, such as App and `Common.Money`, but no file. If App/Money.cs and
Admin/Money.cs both declare that type, the first gets the lenses, since its project builds an assembly named
App. Were neither named so, and there were no other evidence, neither would get any.

1. The catalog lists the files that may declare the type.
2. `_likeliest` ranks their projects by `_evidence`. A tie is refused.
3. `_compiled` drops the winner's files that its build left out.
4. `_objection` drops those that are plainly another module's, even if they had no rival.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from hotlens.checkpoints import with_checkpoints
from hotlens.runtimes.clr.mangling import TypeName
from hotlens.source.grouping import best_by, grouped_by
from hotlens.source.languages.csharp.build import Build
from hotlens.source.languages.csharp.catalog import Catalog
from hotlens.source.languages.csharp.outliner import PROGRAM, outline_of
from hotlens.source.languages.csharp.projects import Project
from hotlens.source.languages.csharp.sampled import as_declared
from hotlens.source.listing import holds_no_source
from hotlens.source.paths import is_within, recorded_name, recorded_parts, shared_tail
from hotlens.source.workspace import Workspace

_FRAMEWORK = re.compile(r"(?:System|mscorlib|netstandard|Microsoft\.(?:AspNetCore|Extensions))(?:\..*)?")
_DOCUMENTS_COMPARED = 16
_REMEDY = "If it is the same code, supply the build's PDB or map its source folder with the path map setting."
_REMEDY_FOR_A_TIE = (
    "Open only the folder of the one that ran, or map its source folder with the path map setting."
)


@dataclass(frozen=True)
class Attribution:
    paths: tuple[Path, ...] = ()
    rejected: Mapping[Path, str] = field(default_factory=dict)  # why each other file is not among them


_Evidence = Callable[[Project | None, Sequence[Path]], bool]
"""That a project, with these files of the type, built the module."""


class _Decided(NamedTuple):
    attribution: Attribution
    files: list[Path]
    state: object  # the catalog's layout, and the PDB
    written: int  # how much of the catalog's log was known


class Attributor:
    """For one module."""

    def __init__(
        self, workspace: Workspace, build: Build, types: Sequence[TypeName], other_modules: frozenset[str]
    ) -> None:
        self._workspace, self._build = workspace, build
        self._catalog = workspace.shared(Catalog)
        self._types, self._other_modules = types, other_modules
        self._module = build.module.name
        self._known: dict[tuple[TypeName, Path | None], _Decided] = {}
        self._is_built = cache(self._has_most_built_files)
        self._revision = workspace.disk_revision

    def attribute(self, name: TypeName, near: Path | None = None) -> Attribution:
        """`near` is a file outside the roots that is being looked at."""
        if self._revision != self._workspace.disk_revision:
            self._revision = self._workspace.disk_revision
            self._is_built.cache_clear()
        files = self._catalog.files_declaring(name, near)
        if not files:
            return Attribution()
        layout, log = self._catalog.changes(near)
        known, state = self._known.get((name, near)), (layout, self._build.pdb)
        is_same = known is not None and (known.files, known.state) == (files, state)
        if (
            known is None
            or not is_same
            or any(self._bears_on(Path(each), files) for each in log[known.written :])
        ):
            known = _Decided(self._decide(name, files, near), files, state, len(log))
        self._known[name, near] = known._replace(written=len(log))
        return known.attribution

    def is_own(self, path: Path) -> bool:
        """Whether the module may have been built from this file's project, even with its types renamed."""
        project = self._catalog.project_of(path)
        if self._is_named(project) or self._build.documents_named(path):
            return True
        if _FRAMEWORK.fullmatch(self._module):
            return False
        files = [each for name in self._types for each in self.attribute(name).paths]
        return any(self._catalog.project_of(each) == project for each in files)

    def _bears_on(self, written: Path, files: Sequence[Path]) -> bool:
        """Whether a new text of this file may change which of the files is chosen."""
        return written in files or bool(self._build.documents_named(written))

    def _decide(self, name: TypeName, files: list[Path], near: Path | None) -> Attribution:
        if name.file:
            files = [path for path in files if re.sub(r"\W", "_", path.stem, flags=re.ASCII) == name.file]
        projects = grouped_by(files, self._catalog.project_of)
        # Skimming cannot tell a nested type from an outer one, which matters only in these cases.
        is_doubtful = not name.namespace or len(projects) > 1

        @cache
        def declaring(project: Project | None) -> list[Path]:
            return [path for path in projects[project] if not is_doubtful or self._declares(path, name)]

        best = self._likeliest(projects, declaring, near)
        if not best:
            return Attribution()
        if len(best) > 1:
            labels = " and ".join(str(project.folder / project.label) for project in best if project)
            reason = f"{labels} both declare this type, and nothing tells which one built {self._module}. "
            return Attribution((), dict.fromkeys(files, reason + _REMEDY_FOR_A_TIE))

        rejected = dict.fromkeys(
            files, f"The sampled type of this name in {self._module} is in another file."
        )
        chosen = []
        for path in self._compiled(declaring(best[0]), near):
            if objection := self._objection(name, path, near):
                rejected[path] = f"{objection} {_REMEDY}"
            else:
                chosen.append(path)
        # A part of a partial type can be linked in from outside the project's folder.
        taken = {path.name for path in declaring(best[0])}
        linked = [path for path in files if chosen and path.name not in taken and self._build.is_built(path)]
        chosen += [path for path in linked if path in declaring(self._catalog.project_of(path))]
        return Attribution(tuple(chosen), {path: why for path, why in rejected.items() if path not in chosen})

    def _declares(self, path: Path, name: TypeName) -> bool:
        try:
            outline = self._workspace.current(path).derive(outline_of)
        except OSError:
            return False
        return outline.has_errors or any(part.name == as_declared(name) for part in outline.types)

    def _likeliest(
        self,
        projects: Mapping[Project | None, Sequence[Path]],
        declaring: Callable[[Project | None], Sequence[Path]],
        near: Path | None,
    ) -> list[Project | None]:
        """One, or two that tie. Every project has a Program.cs, so only those that lead are parsed."""
        best = list(projects)
        for speaks_for in self._evidence(near):
            if len(best) > 1:
                leading = (each for each in with_checkpoints(best) if speaks_for(each, projects[each]))
                best = [
                    each for each in leading if (paths := declaring(each)) and speaks_for(each, paths)
                ] or best
        return list(islice(filter(declaring, best), 2))

    def _evidence(self, near: Path | None) -> list[_Evidence]:
        """Each kind outweighs all those after it."""
        pdb, pdb_path, path_map = self._build.pdb, self._build.search.path, self._workspace.path_map

        def has_a_built_file(_: Project | None, paths: Sequence[Path]) -> bool:
            return pdb is not None and any(map(self._build.is_built, paths))

        def has_most_built_files(project: Project | None, paths: Sequence[Path]) -> bool:
            return pdb is not None and self._is_built(project) if project else has_a_built_file(None, paths)

        return [
            lambda _, paths: bool(path_map) and any(map(self._is_mapped, paths)),
            has_most_built_files,
            lambda project, _: self._is_named(project),
            lambda _, paths: near in paths,
            lambda project, paths: any(self._has_recorded_folder(project, path) for path in paths),
            has_a_built_file,  # late, because once the real file is edited, an old copy of it would win
            lambda project, _: bool(project and pdb_path and is_within(pdb_path, project.folder)),
            lambda project, _: project is not None,
        ]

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
