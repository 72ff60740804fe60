"""The source index's questions, answered for C#.

attribution   which files went into the module        (projects, PDB documents, the path map)
build         which text of each file to bind to      (the built one if known, else the first seen)
anchoring     which declaration each function is      (names and signatures, PDB positions, numbering)
sketch        the declarations of the buffer
edits         which of them that declaration has become
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain
from operator import attrgetter
from pathlib import Path
from weakref import WeakKeyDictionary

from tree_sitter import Node

from hotlens.checkpoints import kept_property, with_checkpoints
from hotlens.model.code import Function, Module
from hotlens.runtimes.clr.mangling import TOP_LEVEL, Role, TypeName
from hotlens.source.binder import Binder, Placed, as_bindings
from hotlens.source.grouping import grouped_by
from hotlens.source.languages.csharp import reasons
from hotlens.source.languages.csharp.build import Build
from hotlens.source.languages.csharp.calls import Callees, CallResolver
from hotlens.source.languages.csharp.catalog import SUFFIX, Catalog
from hotlens.source.languages.csharp.closure_facts import ClosureFacts
from hotlens.source.languages.csharp.declarations import Declaration, Kind, Outline, TypeDeclaration
from hotlens.source.languages.csharp.edits import follow
from hotlens.source.languages.csharp.lines import BuiltFile
from hotlens.source.languages.csharp.navigation import Navigation
from hotlens.source.languages.csharp.outliner import outline_of
from hotlens.source.languages.csharp.placement import Placer
from hotlens.source.languages.csharp.sampled import Sampled, as_declared, sampled_by_module
from hotlens.source.languages.csharp.sketch import piecer, sketch_of
from hotlens.source.languages.csharp.skimming import skim
from hotlens.source.languages.csharp.strays import suspects_of
from hotlens.source.lines import followed_lines
from hotlens.source.outline import (
    ELSEWHERE,
    Binding,
    CodePlace,
    Explanation,
    Position,
    Target,
    Unmatched,
)
from hotlens.source.pieces import Pieced
from hotlens.source.strays import Suspect
from hotlens.source.trees import covers, extent_of, offsets_of
from hotlens.source.workspace import Version, Workspace

_WITH_ACCESSORS = ("property_declaration", "event_declaration", "indexer_declaration")


class CSharpBinder(Binder):
    language = "C#"
    suffixes = (SUFFIX,)

    def __init__(
        self, workspace: Workspace, trace_path: Path, functions: Sequence[Function], modules: Sequence[Module]
    ) -> None:
        super().__init__(workspace, trace_path, functions, modules)
        self._catalog = workspace.shared(Catalog)
        self._bindings: WeakKeyDictionary[Version, tuple[int, list[Binding]]] = WeakKeyDictionary()
        self._built: dict[tuple[Path, Build], tuple[object, BuiltFile]] = {}
        self._outside: dict[Path, None] = {}  # files beyond the roots that were asked about

    def bindings(self, path: Path) -> list[Binding]:
        version, revision = self._workspace.current(path), self._workspace.revision
        if version not in self._bindings or self._bindings[version][0] != revision:
            has_code = self._has_code(path)
            found = self._bind(path, version, *self._live(path, version)) if has_code else []
            self._bindings[version] = revision, found
            if found and not self._workspace.contains(path):
                self._outside[path] = None
        return list(self._bindings[version][1])

    def files_of(self, function: int) -> list[Path]:
        if (sampled := self._sampled.get(function)) is None:
            return []
        attributor = self._placers[sampled.function.module].attributor
        return [*attributor.attribute(sampled.origin.owner).paths, *self._outside]

    def own_functions(self) -> frozenset[int]:
        return frozenset(
            function.index
            for placer in self._placers.values()
            for name, functions in with_checkpoints(placer.functions.items())
            if placer.attributor.attribute(name).paths
            for function in functions
        )

    def is_own(self, function: int) -> bool:
        if (sampled := self._sampled.get(function)) is None:
            return False
        return bool(self._placers[sampled.function.module].attributor.attribute(sampled.origin.owner).paths)

    def functions_in(self, path: Path) -> list[int]:
        """With the constructors that run this file's initializers, in whichever part they are declared."""
        bound = super().functions_in(path)
        version = self._workspace.current(path)
        outline = self._live(path, version)[0] if self._has_code(path) else None
        partial = [part for part in outline.types if "partial" in part.modifiers] if outline else []
        constructors = [
            function
            for part in partial
            for is_static in (False, True)
            if part.initializers(is_static)
            for function in self._constructors(path, part, is_static)
        ]
        return list(dict.fromkeys([*bound, *constructors]))

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]:
        text, spans = self._workspace.current(path).text, self._spans(path)
        as_built = cache(lambda module: self._as_built(path, self._placers[module].build))
        found: dict[CodePlace, int] = {}
        for index, own in grouped_by(places, attrgetter("function")).items():
            sampled = self._sampled[index]
            built: BuiltFile | None = as_built(sampled.function.module)
            if built is None:
                continue
            was, now = built.spans.get(index), spans.get(index)
            both = (was, now) if was and now else None
            if both is None and not sampled.is_constructor:
                continue
            here, elsewhere = built.lines(sampled, own)
            found |= followed_lines(here, built.text, text, both)
            if elsewhere and sampled.is_constructor:  # in an initializer of another part
                found |= dict.fromkeys(elsewhere, ELSEWHERE)
        return found

    def missing_pdb(self, functions: Sequence[int]) -> tuple[str, list[str]] | None:
        builds = (self._builds[self._functions[each].module] for each in functions if each in self._sampled)
        build = next((each for each in builds if each.pdb is None), None)
        return None if build is None else (build.module.name, [detail for _, detail in build.search.notes])

    def suspects(self, path: Path, name: str) -> list[Suspect]:
        version = self._workspace.current(path)
        own = [placer for placer in self._placers.values() if placer.attributor.is_own(path)]
        if self._catalog.is_copy(path) or any(placer.build.is_current(path, version) for placer in own):
            return []
        return [
            each for placer in own for each in suspects_of(placer, path, version.derive(outline_of), name)
        ]

    def notes(self) -> list[tuple[str, str]]:
        return [note for build in self._builds.values() for note in build.search.notes]

    def at(self, path: Path, position: Position) -> Target | None:
        declared, navigation = self._declared_at(path, position), Navigation(self._workspace, path)
        if declared and self._sampled[declared.candidates[0][0]].name != TOP_LEVEL:
            return declared  # without parsing the whole of an edited text
        outline = navigation.outline(path)
        offset = outline.text.offset(position)
        token = outline.parsed.root.descendant_for_byte_range(offset, offset + 1)
        where = outline.enclosing((offset, offset))
        # The lens of top-level statements stands on their first word, which may itself be a call.
        if token is None or (declared and not (where and where.kind is Kind.TOP_LEVEL)):
            return declared

        def declarations_of(function: Sampled) -> list[TypeDeclaration]:
            name = function.origin.owner
            paths = self._placers[function.function.module].attributor.attribute(name, navigation.near).paths
            return [part for part in navigation.types_in(paths) if part.name == as_declared(name)]

        if accessors := _accessors_named_by(token, outline):
            callees = Callees(accessors, certain=len(accessors) == 1)
        elif where and token.child_count == 0:
            resolver = CallResolver(
                navigation.inference, lambda name: self._members.get(name, ()), declarations_of
            )
            callees = resolver.resolve(token, where)
        else:
            return declared
        bound = (self._binding_of(navigation.path_of(each.owner), each) for each in callees.declarations)
        candidates = [binding.functions for binding in bound if binding]
        candidates += [(function.index,) for function in callees.library]
        if not candidates:
            return declared
        return Target(outline.text.span(extent_of(token)), tuple(candidates), callees.certain)

    def why_refused(self, path: Path) -> str:
        near = None if self._workspace.contains(path) else path
        rejections = (
            placer.attributor.attribute(name, near).rejected.get(path, "")
            for placer, names in self._types_in(path).items()
            for name in names
        )
        return next(filter(None, rejections), "")

    def explain(self, path: Path, position: Position) -> Explanation:
        outline = self._workspace.current(path).derive(outline_of)
        if self._catalog.is_copy(path):
            return Explanation((), reasons.COPY)
        offset = outline.text.offset(position)
        declaration = _meant_at(outline, offset)
        binding = self._binding_of(path, declaration) if declaration else None
        if binding is None and outline.has_errors and (declaration is None or declaration.parent is None):
            around = [each for each in self.bindings(path) if each.span.start <= position <= each.span.end]
            binding = around[-1] if around else None
        if binding:
            return Explanation(binding.functions, reasons.bound(binding.stale))
        if any(covers(branch, (offset, offset)) for branch in outline.parsed.skipped):
            return Explanation((), reasons.SKIPPED_BRANCH)
        if declaration is None:
            return Explanation((), reasons.SYNTAX_ERROR if outline.has_errors else reasons.OUTSIDE)
        if not self._placers:
            return Explanation((), reasons.NO_DOTNET)
        if reason := self._why_not(path, declaration):
            return Explanation((), reason)
        description, is_as_built = reasons.description_of(declaration), self._is_as_built(path, declaration)
        return Explanation((), "", Unmatched(declaration.name, description, is_as_built, is_managed=True))

    @cached_property
    def _builds(self) -> dict[int, Build]:
        rows = dict.fromkeys(self._functions.module[self._functions.is_managed].tolist())
        modules = {at: self._modules[at] if 0 <= at < len(self._modules) else Module("") for at in rows}
        return {at: Build(self._workspace, self._trace_path, module) for at, module in modules.items()}

    @kept_property
    def _placers(self) -> dict[int, Placer]:
        by_module = sampled_by_module(self._functions)
        name_of = {at: self._builds[at].module.name.casefold() for at in by_module}
        names = frozenset(name_of.values())
        return {
            at: Placer(self._workspace, self._builds[at], functions, names - {name_of[at]})
            for at, functions in by_module.items()
        }

    @cached_property
    def _owners(self) -> dict[TypeName, list[tuple[Placer, TypeName]]]:
        """The sampled types, by the name that an outline gives them."""
        owners = ((placer, name) for placer in self._placers.values() for name in placer.functions)
        return grouped_by(owners, lambda owner: as_declared(owner[1]))

    @cached_property
    def _outer_names(self) -> frozenset[str]:
        """Of the sampled types, as skimming finds them."""
        return frozenset(name.nesting[0][0] for name in self._owners)

    @cached_property
    def _sampled(self) -> dict[int, Sampled]:
        groups = (functions for placer in self._placers.values() for functions in placer.functions.values())
        return {function.index: function for functions in groups for function in functions}

    @cached_property
    def _members(self) -> dict[str, list[Sampled]]:
        members = (function for function in self._sampled.values() if function.origin.role is Role.MEMBER)
        return grouped_by(members, lambda function: function.name)

    def _as_built(self, path: Path, build: Build) -> BuiltFile | None:
        """None unless the PDB proves the file's baseline."""
        baseline = build.baseline(path)
        if build.pdb is None or baseline.document is None:
            return None
        state = baseline, self._workspace.disk_revision
        if (path, build) not in self._built or self._built[path, build][0] != state:
            bindings = self._bind(path, baseline.version, baseline.outline, None)
            self._built[path, build] = state, BuiltFile(baseline, build.pdb, bindings)
        return self._built[path, build][1]

    def _has_code(self, path: Path) -> bool:
        return bool(self._placers) and not self._catalog.is_copy(path)

    def _types_in(self, path: Path, outline: Outline | None = None) -> dict[Placer, list[TypeName]]:
        """The sampled types with the name of one in the outline, or in the file on disk."""
        declared = dict(outline.parts_named) if outline else {}
        with suppress(OSError):
            saved = self._workspace.saved(path)
            if not self._outer_names.isdisjoint(saved.derive(skim).type_names):
                declared |= saved.derive(outline_of).parts_named
        found: dict[Placer, list[TypeName]] = {}
        for placer, name in chain.from_iterable(self._owners.get(each, ()) for each in declared):
            found.setdefault(placer, []).append(name)
        return found

    def _live(self, path: Path, version: Version) -> tuple[Outline, Pieced[Outline] | None]:
        """The outline to bind to. That of an edited text is a sketch, and comes with its pieces."""
        near = None if self._workspace.contains(path) else path
        for placer, names in self._types_in(path).items():
            is_its_file = any(path in placer.attributor.attribute(name, near).paths for name in names)
            if (
                is_its_file
                and (baseline := placer.build.baseline(path)).version.text.data == version.text.data
            ):
                return baseline.outline, None
        saved = self._workspace.known_of_saved(path, outline_of)
        pieced = self._workspace.kept(path, piecer).of(version.text, saved)
        return sketch_of(pieced), pieced

    def _bind(
        self, path: Path, version: Version, outline: Outline, pieced: Pieced[Outline] | None
    ) -> list[Binding]:
        placed = []
        for placer, names in self._types_in(path, outline).items():
            built: dict[Sampled, Declaration] = {}
            now: dict[Sampled, Declaration] = {}
            for placement in placer.place_all(names, path, outline):
                built |= placement.built
                now |= placement.functions
            if not (functions := list(built | now)):
                continue
            heirs = list(map(now.get, functions))
            offsets = pieced.offsets_of(heirs, list(built.values())) if pieced else offsets_of(heirs)
            is_stale = placer.staleness(path, version, functions)
            placed.append(Placed([each.index for each in functions], offsets, is_stale))
        return as_bindings(placed, version.text)

    def _binding_of(self, path: Path, declaration: Declaration) -> Binding | None:
        text = declaration.owner.outline.text
        spans = text.span(declaration.name_extent), text.span(declaration.extent)
        return next((each for each in self.bindings(path) if (each.name_span, each.span) == spans), None)

    def _why_not(self, path: Path, declaration: Declaration) -> str | None:
        owner = declaration.owner
        if declaration.kind is Kind.LAMBDA:
            facts = ClosureFacts([owner], self._catalog.global_usings(path))
            if facts.is_expression_tree(declaration):
                return reasons.EXPRESSION_TREE
        near = None if self._workspace.contains(path) else path
        rejection, is_type_sampled = "", False
        for placer, name in self._owners.get(owner.name, ()):
            attribution = placer.attributor.attribute(name, near)
            rejection = rejection or attribution.rejected.get(path, "")
            is_type_sampled |= path in attribution.paths
            placement = placer.place(name, path, owner.outline)
            if declaration in placement.doubts:
                return reasons.doubt(*placement.doubts[declaration], placer.build)
            for function in placement.lost:
                if _is_namesake(function, declaration):
                    return reasons.edited(function)
        if rejection and not is_type_sampled:
            return rejection
        if declaration.member.node.has_error or (owner.node.has_error and not is_type_sampled):
            return reasons.SYNTAX_ERROR
        if declaration.kind in (Kind.INITIALIZER, Kind.IMPLICIT_CONSTRUCTOR):
            constructors = self._constructors(path, owner, "static" in declaration.modifiers)
            if constructors and declaration.kind is Kind.INITIALIZER:
                return reasons.INITIALIZER
            if constructors and (location := self.locate(constructors[0])):
                return reasons.in_another_part(location.path)
        return reasons.without_body(declaration)

    def _constructors(self, path: Path, part: TypeDeclaration, is_static: bool) -> list[int]:
        """The type's sampled constructors that have a lens."""
        near = None if self._workspace.contains(path) else path
        return [
            function.index
            for placer, name in self._owners.get(part.name, ())
            if path in placer.attributor.attribute(name, near).paths
            for function in placer.functions[name]
            if function.origin.role is Role.MEMBER
            and function.name == (".cctor" if is_static else ".ctor")
            and self.locate(function.index)
        ]

    def _is_as_built(self, path: Path, declaration: Declaration) -> bool:
        for build in self._builds.values():
            if build.is_built(path):
                built = build.baseline(path).outline.declarations
                return any(follow(each, declaration.owner.outline) is declaration for each in built)
        return False


def _is_namesake(function: Sampled, declaration: Declaration) -> bool:
    if (function.origin.role is Role.MEMBER) != (declaration.parent is None):
        return False
    is_initializer = declaration.member.kind is Kind.INITIALIZER and function.name.startswith(".")
    is_in_member = function.name == declaration.member.name or is_initializer
    return is_in_member and (declaration.parent is None or function.origin.local_name == declaration.name)


def _accessors_named_by(token: Node, outline: Outline) -> list[Declaration]:
    """A property's accessors, if the token is the name in its declaration."""
    declared = token.parent
    if declared is None or declared.type not in _WITH_ACCESSORS:
        return []
    if token.type != "this" and declared.child_by_field_name("name") != token:
        return []
    inside = extent_of(declared)
    return [
        each for each in outline.declarations if each.kind is Kind.ACCESSOR and covers(inside, each.extent)
    ]


def _meant_at(outline: Outline, offset: int) -> Declaration | None:
    """The declaration around the offset. On the line of a name, that name's declaration counts too."""
    around = outline.enclosing((offset, offset))
    line = outline.text.position(offset).line
    starts = outline.text.line_starts
    end = starts[line + 1] if line + 1 < len(starts) else len(outline.text.data) + 1
    named = [each for each in outline.declarations if starts[line] <= each.name_extent[0] < end]
    if around is None:
        token = outline.parsed.root.descendant_for_byte_range(offset, offset + 1)
        named += _accessors_named_by(token, outline) if token else []
    return around or next(iter(named), None)
