"""Places one module's sampled functions in the text that its files have now."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from hotlens.runtimes.clr.mangling import Role, TypeName
from hotlens.source.languages.csharp.anchoring import Anchoring, Anchors, Doubt
from hotlens.source.languages.csharp.attribution import Attributor
from hotlens.source.languages.csharp.build import Baseline, Build
from hotlens.source.languages.csharp.catalog import Catalog
from hotlens.source.languages.csharp.declarations import Declaration, Kind, Outline
from hotlens.source.languages.csharp.edits import follow, heirs_in
from hotlens.source.languages.csharp.matching import members_named, with_signature
from hotlens.source.languages.csharp.outliner import outline_of
from hotlens.source.languages.csharp.sampled import Sampled, as_declared
from hotlens.source.workspace import Version, Workspace


@dataclass
class Placement:
    """Of one type's functions in one file. Declarations are those of the text that was asked about."""

    functions: dict[Sampled, Declaration] = field(default_factory=dict)
    doubts: dict[Declaration, tuple[Doubt, Sampled]] = field(default_factory=dict)
    built: dict[Sampled, Declaration] = field(default_factory=dict)  # in this file's baseline

    @property
    def lost(self) -> list[Sampled]:
        """Their declarations did not survive the edits."""
        return [function for function in self.built if function not in self.functions]


class Placer:
    def __init__(
        self,
        workspace: Workspace,
        build: Build,
        functions: Mapping[TypeName, Sequence[Sampled]],
        other_modules: frozenset[str],
    ) -> None:
        self.build, self.functions = build, functions
        self._workspace, self._catalog = workspace, workspace.shared(Catalog)
        self.attributor = Attributor(workspace, build, list(functions), other_modules)
        self._anchors: dict[tuple[TypeName, Path | None], tuple[object, Anchors]] = {}

    def place(self, name: TypeName, path: Path, outline: Outline) -> Placement:
        return self.place_all([name], path, outline)[0]

    def place_all(self, names: Sequence[TypeName], path: Path, outline: Outline) -> list[Placement]:
        near = None if self._workspace.contains(path) else path
        baseline_of = cache(self.build.baseline)  # which reads the file
        return [self._place(name, path, near, outline, baseline_of) for name in names]

    def _place(
        self,
        name: TypeName,
        path: Path,
        near: Path | None,
        outline: Outline,
        baseline_of: Callable[[Path], Baseline],
    ) -> Placement:
        paths = self.attributor.attribute(name, near).paths
        placement = Placement()
        if path not in paths:
            return placement
        baselines = []
        for each in paths:
            with suppress(OSError):
                baselines.append(baseline_of(each))
        baseline = baseline_of(path)
        anchors = self._anchored(name, near, baselines)
        built, heirs = baseline.outline, heirs_in(outline, baseline.outline)

        for function, declaration in anchors.bound.items():
            if declaration.owner.outline is built:
                placement.built[function] = declaration
                if followed := heirs.get(declaration):
                    placement.functions[function] = followed
            elif declaration.kind is Kind.IMPLICIT_CONSTRUCTOR and (twin := _twin_in(outline, declaration)):
                placement.functions[function] = twin
        for refusal in anchors.refused:
            for suspect in refusal.suspects:
                if followed := heirs.get(suspect):
                    placement.doubts.setdefault(followed, (refusal.doubt, refusal.function))
        if outline is not built:
            self._place_on_new_members(name, baseline, outline, baselines, anchors, placement)
        return placement

    def staleness(self, path: Path, version: Version, functions: Sequence[Sampled]) -> list[bool]:
        """Whether each is known to have been built from another text than this."""
        pdb = self.build.pdb
        if pdb is None:
            return [self.build.baseline(path).version.text.data != version.text.data] * len(functions)
        if self.build.is_current(path, version):
            return [False] * len(functions)
        if documents := self.build.documents_named(path):
            return [any(document.has_checksum for document in documents)] * len(functions)
        # A file that the PDB does not list was renamed, or took the function from another.
        return [any(point.document.has_checksum for point in each.points(pdb)) for each in functions]

    def _anchored(self, name: TypeName, near: Path | None, baselines: Sequence[Baseline]) -> Anchors:
        pdb, usings = self.build.pdb, self._catalog.global_usings(baselines[0].path)
        inputs = baselines, pdb, usings
        if (name, near) not in self._anchors or self._anchors[name, near][0] != inputs:
            self._anchors[name, near] = inputs, Anchoring(name, self.functions[name], *inputs).run()
        return self._anchors[name, near][1]

    def _place_on_new_members(
        self,
        name: TypeName,
        baseline: Baseline,
        outline: Outline,
        baselines: Sequence[Baseline],
        anchors: Anchors,
        placement: Placement,
    ) -> None:
        """A member that was respelled, or moved here from another part, is found by its signature."""
        ambiguous = {refusal.function for refusal in anchors.refused if refusal.doubt is not Doubt.SIGNATURE}
        unplaced = [
            each for each in self.functions[name] if each not in placement.functions and each not in ambiguous
        ]
        if not unplaced:
            return
        aliases = self._catalog.global_usings(baseline.path).aliases
        parts = outline.parts_named.get(as_declared(name), [])
        for function in unplaced:
            if function.origin.role is not Role.MEMBER or function.signature is None:
                continue
            fitting = with_signature(function, members_named(function, parts, aliases), aliases)
            if len(fitting) != 1 or fitting[0].key in baseline.outline.member_keys:
                continue
            if fitting[0].kind is Kind.IMPLICIT_CONSTRUCTOR:  # a stray brace can hide the written one
                continue
            old = anchors.bound.get(function)
            if old is None or old.owner.outline is baseline.outline or self._has_left(old, baselines):
                placement.functions[function] = fitting[0]

    def _has_left(self, member: Declaration, baselines: Sequence[Baseline]) -> bool:
        home = next(each for each in baselines if each.outline is member.owner.outline)
        try:
            now = self._workspace.current(home.path).derive(outline_of)
        except OSError:
            return True
        return follow(member, now) is None


def _twin_in(outline: Outline, constructor: Declaration) -> Declaration | None:
    """An implicit constructor has its lens in each file whose initializers it runs."""
    twins = (
        member
        for part in outline.parts_named.get(constructor.owner.name, ())
        if part.initializers(constructor.name == ".cctor")
        for member in part.named(constructor.name)
        if member.kind is Kind.IMPLICIT_CONSTRUCTOR
    )
    return next(twins, None)
