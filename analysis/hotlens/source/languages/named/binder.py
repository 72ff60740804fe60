"""The source index's questions, answered for any language that has a description.

    description   what a language must tell; c, go, java, python and rust each do
    outline       the declarations of a text, and what they become in an edit
    files         which local files a recorded path or name can mean
    matching      which declarations in one file a function can be
    anchoring     which one it is

Every answer comes from `bindings`, so that lenses, hovers and navigation cannot disagree.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.source.languages.named.anchoring import Anchor, Anchors
from hotlens.source.languages.named.c import C
from hotlens.source.languages.named.description import LAMBDA, Declaration, Language
from hotlens.source.languages.named.files import is_system_module
from hotlens.source.languages.named.go import GO
from hotlens.source.languages.named.java import JAVA
from hotlens.source.languages.named.matching import Sampled
from hotlens.source.languages.named.outline import Outline, key_of
from hotlens.source.languages.named.python import PYTHON
from hotlens.source.languages.named.rust import RUST
from hotlens.source.lines import follow_line
from hotlens.source.outline import Binding, CodePlace, Explanation, Location, Position, Target, Unmatched
from hotlens.source.paths import recorded_name
from hotlens.source.shift import shift_bindings
from hotlens.source.workspace import Version, Workspace

LANGUAGES = (C, PYTHON, GO, RUST, JAVA)

_INSTALLED = frozenset({"site-packages", "dist-packages", "vendor"})


class NamedBinder:
    def __init__(
        self,
        language: Language,
        workspace: Workspace,
        functions: Sequence[Function],
        modules: Sequence[Module],
    ) -> None:
        self.language, self.suffixes = language.name, tuple(language.grammars)
        self._description, self._workspace = language, workspace
        self._functions, self._modules = functions, modules
        self._bindings: dict[Path, tuple[Version, int, list[Binding]]] = {}

    @cached_property
    def _sampled(self) -> dict[int, Sampled]:
        found = {}
        for index, function in enumerate(self._functions):
            origin, module = function.origin, function.module
            if origin is None:
                continue
            if origin.file:
                is_ours = recorded_name(origin.file).endswith(self.suffixes)
            else:
                is_system = module != NO_MODULE and is_system_module(self._modules[module].path)
                is_ours = not (self._description.needs_file or is_system)
            if is_ours and (name := self._description.read(origin.name)):
                found[index] = Sampled(index, name, origin, module)
        return found

    @cached_property
    def _library_names(self) -> frozenset[str]:
        return frozenset(
            each.origin.name
            for each in self._functions
            if each.origin
            and not each.origin.file
            and each.module != NO_MODULE
            and is_system_module(self._modules[each.module].path)
            and not self._description.needs_file
        )

    @cached_property
    def _anchors(self) -> Anchors:
        return Anchors(self._description, self._workspace, list(self._sampled.values()))

    def bindings(self, path: Path) -> list[Binding]:
        if not self._sampled:
            return []
        version, revision = self._workspace.current(path), self._workspace.disk_revision
        last = self._bindings.get(path)
        if last is None or last[:2] != (version, revision):
            found = self._bind(path, version)
            if last and self._anchors.outline(path, version).root.has_error and last[0] is not version:
                # Half-typed code can hide the declarations after it.
                bound = {function for binding in found for function in binding.functions}
                taken = {binding.name_span for binding in found}
                found += [
                    replace(each, stale=True)
                    for each in shift_bindings(last[2], last[0].text, version.text)
                    if bound.isdisjoint(each.functions) and each.name_span not in taken
                ]
            self._bindings[path] = version, revision, sorted(found, key=lambda binding: binding.name_span)
        return list(self._bindings[path][2])

    def locate(self, function: int) -> Location | None:
        with suppress(OSError):
            if (anchor := self._anchor(function)) and (binding := self._binding(anchor.path, function)):
                return Location(anchor.path, binding.name_span)
        return None

    def own_functions(self) -> frozenset[int]:
        return frozenset(
            function
            for function in self._sampled
            if (anchor := self._anchor(function))
            and self._workspace.contains(anchor.path)
            and _INSTALLED.isdisjoint(anchor.path.parts)
        )

    def at(self, path: Path, position: Position) -> Target | None:
        if named := [
            each for each in self.bindings(path) if each.name_span.start <= position < each.name_span.end
        ]:
            return Target(named[-1].name_span, (named[-1].functions,), certain=True)
        outline = self._live(path) if self._sampled else None
        call = outline.called_at(outline.text.offset(position)) if outline else None
        if outline is None or call is None:
            return None
        candidates = []
        for function in self._sampled.values():
            if function.name.path[-1] == call[0] and (anchor := self._anchor(function.number)):
                with suppress(OSError):
                    binding = self._binding(anchor.path, function.number)
                    candidates += [binding.functions] if binding else []
        # Without types, a name does not prove which function a call means.
        return (
            Target(outline.text.span(call[1]), tuple(dict.fromkeys(candidates)), False)
            if candidates
            else None
        )

    def explain(self, path: Path, position: Position) -> Explanation:
        bindings = self.bindings(path)
        if not self._sampled:
            return Explanation(
                (), f"The trace names no sampled function that can be placed in a {self.language} file."
            )
        outline = self._live(path)
        declaration = outline.enclosing(outline.text.offset(position))
        if declaration is None and outline.root.has_error:
            return Explanation((), "No function was found here, but part of this file could not be parsed.")
        if declaration is None or declaration.label is None:
            return Explanation((), "This is outside any function, so it has no lens.")
        if found := [each for each in bindings if each.name_span == outline.text.span(declaration.label)]:
            return Explanation(found[0].functions, "")
        return self._reason(path, declaration, bindings)

    def functions_in(self, path: Path) -> list[int]:
        return [function for binding in self.bindings(path) for function in binding.functions]

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]:
        text, found = self._workspace.current(path).text, {}
        spans = {function: binding.span for binding in self.bindings(path) for function in binding.functions}
        for place in places:
            anchor = self._anchor(place.function) if place.function in spans else None
            if anchor and not anchor.is_stale and place.position in anchor.declaration.lines:
                ran = anchor.outline.text
                both = ran.span(anchor.declaration.extent), spans[place.function]
                if (now := follow_line(place.position - 1, ran, text, both)) is not None:
                    found[place] = now
        return found

    def notes(self) -> list[tuple[str, str]]:
        return []

    def _live(self, path: Path) -> Outline:
        return self._anchors.outline(path, self._workspace.current(path))

    def _anchor(self, function: int) -> Anchor | None:
        found = self._anchors.of(self._sampled[function]) if function in self._sampled else []
        return found[0] if len(found) == 1 and found[0].declaration.label else None

    def _binding(self, path: Path, function: int) -> Binding | None:
        return next((each for each in self.bindings(path) if function in each.functions), None)

    def _bind(self, path: Path, version: Version) -> list[Binding]:
        functions: dict[Declaration, list[int]] = defaultdict(list)
        stale = set()
        for function in self._anchors.functions_near(path):
            anchor = self._anchor(function.number)
            if anchor is None or anchor.path != path:
                continue
            if now := self._live(path).successor(anchor.declaration, anchor.outline):
                functions[now].append(function.number)
                if anchor.is_stale or anchor.outline.text.data != version.text.data:
                    stale.add(now)
        span = version.text.span
        return [
            Binding(tuple(sorted(found)), span(each.label), span(each.extent), each in stale)
            for each, found in functions.items()
            if each.label
        ]

    def _reason(self, path: Path, declaration: Declaration, bindings: Sequence[Binding]) -> Explanation:
        key = key_of(declaration.name.path)
        for function in self._anchors.functions_near(path):
            anchors = self._anchors.of(function)
            if (
                any(each.path == path and each.declaration.name == declaration.name for each in anchors)
                and len(anchors) > 1
            ):
                shown = self._functions[function.number].short_name
                if len({each.path for each in anchors}) > 1 and function.origin.file:
                    return Explanation(
                        (), f"The sampled {shown} fits several files named {path.name}. Set pathMap."
                    )
                return Explanation(
                    (),
                    f"The profile does not tell whether {shown} is this function or another. "
                    f"{self._description.for_lines}",
                )
        if len(declaration.name.path) == 1 and key in self._library_names:
            return Explanation(
                (),
                f"The stacks or the module show the sampled {key} to be a library's or the kernel's, not "
                "this one.",
            )
        advice = "" if bindings else "If it was built elsewhere, set pathMap."
        return Explanation((), advice, Unmatched("" if declaration.name.path[-1] == LAMBDA else key))
