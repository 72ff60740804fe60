"""The source index's questions, answered for any language that has a description.

description   what a language must tell; c, go, java, python and rust each do
names         the form that recorded and declared names are compared in
outline       the declarations of a text, and what they become in an edit
files         which local files a recorded path or name can mean
mentions      which of many files can declare a name
matching      which declarations in one file a function can be
anchoring     which one it is
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.checkpoints import kept_property, with_checkpoints
from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.source.binder import UNPARSED, Binder, Placed, as_bindings, filled_in
from hotlens.source.edits import shift_bindings
from hotlens.source.languages.named.anchoring import Anchor, Anchors, is_ambiguous
from hotlens.source.languages.named.c import C
from hotlens.source.languages.named.description import Declaration, Language
from hotlens.source.languages.named.files import is_system_module
from hotlens.source.languages.named.go import GO
from hotlens.source.languages.named.java import JAVA
from hotlens.source.languages.named.matching import Sampled
from hotlens.source.languages.named.names import LAMBDA, key_of
from hotlens.source.languages.named.outline import Outline, follow
from hotlens.source.languages.named.python import PYTHON
from hotlens.source.languages.named.rust import RUST
from hotlens.source.lines import followed_lines, on_code
from hotlens.source.outline import Binding, CodePlace, Explanation, Position, Target, Unmatched
from hotlens.source.paths import recorded_name
from hotlens.source.text import SourceText
from hotlens.source.workspace import Version, Workspace

LANGUAGES = (C, PYTHON, GO, RUST, JAVA)

_INSTALLED = frozenset({"site-packages", "dist-packages", "vendor"})


class NamedBinder(Binder):
    def __init__(
        self,
        workspace: Workspace,
        trace_path: Path,
        functions: Sequence[Function],
        modules: Sequence[Module],
        language: Language,
    ) -> None:
        super().__init__(workspace, trace_path, functions, modules)
        self._description, self.language, self.suffixes = language, language.name, tuple(language.grammars)
        self._bindings: dict[Path, tuple[SourceText, int, list[Binding]]] = {}

    @cached_property
    def _candidates(self) -> Longs:
        """The functions whose file, if they name one, is of this language."""
        needs_file = self._description.needs_file
        is_ours = [
            recorded_name(file).endswith(self.suffixes) if file else not needs_file
            for file in self._functions.files
        ]
        return np.flatnonzero(np.array([*is_ours, False])[self._functions.file])

    def _may_bind(self) -> bool:
        """Where no file is of this language, the names need not be read."""
        has_files = (self._workspace.files.sources(suffix) for suffix in self.suffixes)
        return len(self._candidates) > 0 and (bool(self._bindings) or any(has_files))

    @kept_property
    def _sampled(self) -> dict[int, Sampled]:
        found = {}
        for index in with_checkpoints(self._candidates.tolist()):
            function = self._functions[index]
            origin = function.origin
            if origin and not self._is_of_system(function) and (name := self._description.read(origin.name)):
                found[index] = Sampled(index, name, origin, function.module)
        return found

    @kept_property
    def _anchors(self) -> Anchors:
        return Anchors(self._description, self._workspace, list(self._sampled.values()))

    def bindings(self, path: Path) -> list[Binding]:
        if not self._sampled:
            return []
        version, revision = self._workspace.current(path), self._workspace.disk_revision
        last = self._bindings.get(path)
        if last is None or last[:2] != (version.text, revision):
            found = self._bind(path, version)
            if last and self._anchors.outline(path, version).root.has_error and last[0] is not version.text:
                shifted = shift_bindings(last[2], last[0], version.text)
                found = filled_in(found, (each._replace(stale=True) for each in shifted))
            self._bindings[path] = version.text, revision, found
        return list(self._bindings[path][2])

    def files_of(self, function: int) -> list[Path]:
        return [anchor.path] if self._may_bind() and (anchor := self._anchor(function)) else []

    def own_functions(self) -> frozenset[int]:
        return frozenset(filter(self.is_own, with_checkpoints(self._sampled)) if self._may_bind() else ())

    def is_own(self, function: int) -> bool:
        paths = self.files_of(function)
        return any(self._workspace.contains(path) and _INSTALLED.isdisjoint(path.parts) for path in paths)

    def at(self, path: Path, position: Position) -> Target | None:
        if (declared := self._declared_at(path, position)) or not self._sampled:
            return declared
        outline = self._live(path)
        call = outline.called_at(outline.text.offset(position))
        if call is None:
            return None
        namesakes = (each.number for each in self._sampled.values() if each.name.path[-1] == call[0])
        candidates = dict.fromkeys(each.functions for one in namesakes for _, each in self._bindings_of(one))
        # Without types, a name does not prove which function a call means.
        return Target(outline.text.span(call[1]), tuple(candidates), certain=False) if candidates else None

    def explain(self, path: Path, position: Position) -> Explanation:
        bindings = self.bindings(path)
        if not self._sampled:
            return Explanation(
                (), f"The trace names no sampled function that can be placed in a {self.language} file."
            )
        outline = self._live(path)
        declaration = outline.enclosing(outline.text.offset(position))
        if declaration is None and outline.root.has_error:
            return UNPARSED
        if declaration is None or declaration.label is None:
            return Explanation((), "This is outside any function, so it has no lens.")
        if found := [each for each in bindings if each.name_span == outline.text.span(declaration.label)]:
            return Explanation(found[0].functions, "")
        return self._reason(path, declaration, bindings)

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]:
        text, spans = self._workspace.current(path).text, self._spans(path)
        found: dict[CodePlace, int] = {}
        for place in places:
            anchor = self._anchor(place.function) if place.function in spans else None
            if anchor and not anchor.is_stale and place.position in anchor.declaration.lines:
                ran = anchor.outline.text
                both = ran.span(anchor.declaration.extent), spans[place.function]
                found |= followed_lines([(place, place.position - 1)], ran, text, both)
        return on_code(found, text, is_python=self._description is PYTHON)

    def _is_of_system(self, function: Function) -> bool:
        has_only_module = function.module != NO_MODULE and not (function.origin and function.origin.file)
        return has_only_module and is_system_module(self._modules[function.module].path)

    def _live(self, path: Path) -> Outline:
        return self._anchors.outline(path, self._workspace.current(path))

    def _anchor(self, function: int) -> Anchor | None:
        found = self._anchors.of(self._sampled[function]) if function in self._sampled else []
        return found[0] if found and not is_ambiguous(found) and found[0].declaration.label else None

    def _bind(self, path: Path, version: Version) -> list[Binding]:
        functions, offsets, is_stale = [], [], []
        for function in self._anchors.functions_near(path):
            anchor = self._anchor(function.number)
            if anchor and anchor.path == path:
                now = follow(anchor.declaration, anchor.outline, self._live(path))
                if now and now.label:
                    functions.append(function.number)
                    offsets.append((*now.label, *now.extent))
                    is_stale.append(anchor.is_stale or anchor.outline.text.data != version.text.data)
        return as_bindings(
            [Placed(functions, np.array(offsets), is_stale)] if functions else [], version.text
        )

    def _reason(self, path: Path, declaration: Declaration, bindings: Sequence[Binding]) -> Explanation:
        key = key_of(declaration.name.path)
        for function in self._anchors.functions_near(path):
            anchors = self._anchors.of(function)
            is_here = any(each.path == path and each.declaration.name == declaration.name for each in anchors)
            if is_here and is_ambiguous(anchors):
                shown = self._functions[function.number].short_name
                if len({each.path for each in anchors}) > 1 and function.origin.file:
                    doubt = f"The sampled {shown} fits several files named {path.name}."
                    return Explanation((), f"{doubt} Set pathMap.")
                doubt = f"The profile does not tell whether {shown} is this function or another."
                return Explanation((), f"{doubt} {self._description.for_lines}")
        namesakes = (each for each in self._functions if each.origin and each.origin.name == key)
        can_be_meant = len(declaration.name.path) == 1 and not self._description.needs_file
        if can_be_meant and any(map(self._is_of_system, namesakes)):
            whose = "a library's or the kernel's, not this one"
            return Explanation((), f"The stacks or the module show the sampled {key} to be {whose}.")
        advice = "" if bindings else "If it was built elsewhere, set pathMap."
        return Explanation((), advice, Unmatched("" if declaration.name.path[-1] == LAMBDA else key))
