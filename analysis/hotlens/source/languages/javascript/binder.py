"""The source index's questions, answered for JavaScript and TypeScript.

    files       which local file a recorded URL is
    scripts     which text of it the functions are placed in   (the log's copy, the map's, the file's)
    mapping     where a generated function was declared
    placement   which declaration a position is
    edits       where that declaration is in the buffer

Every answer comes from `bindings`, so that lenses, hovers and navigation cannot disagree.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hotlens.model.code import NO_MODULE, Function, Module, ScriptFunction
from hotlens.source.languages.javascript.calls import call_at
from hotlens.source.languages.javascript.edits import follow
from hotlens.source.languages.javascript.files import Files
from hotlens.source.languages.javascript.outline import SUFFIXES, Declaration, Outline, outliner_for
from hotlens.source.languages.javascript.placement import checkable_name
from hotlens.source.languages.javascript.scripts import Link, Script, Site, is_top_level
from hotlens.source.lines import follow_line
from hotlens.source.outline import Binding, CodePlace, Explanation, Location, Position, Target, Unmatched
from hotlens.source.shift import shift_bindings
from hotlens.source.workspace import Version, Workspace

_BUILT_IN = ("node:", "native ", "ext:")


class JavaScriptBinder:
    language = "JavaScript and TypeScript"
    suffixes: tuple[str, ...] = SUFFIXES

    def __init__(
        self, workspace: Workspace, trace_path: Path, functions: Sequence[Function], modules: Sequence[Module]
    ) -> None:
        self._workspace, self._functions, self._modules = workspace, functions, modules
        self._files = Files(workspace, trace_path)
        self._sampled: dict[int, dict[int, ScriptFunction]] = defaultdict(dict)
        for index, function in enumerate(functions):
            if (
                function.script
                and function.module != NO_MODULE
                and not modules[function.module].path.startswith(_BUILT_IN)
            ):
                self._sampled[function.module][index] = function.script
        self._first_seen: dict[Path, Version] = {}
        self._scripts: dict[int, Script] = {}
        self._links: dict[Path, list[Link]] = {}
        self._linked_at: int | None = None
        self._bindings: dict[Path, tuple[Version, list[Binding]]] = {}
        self._last_clean: dict[Path, Version] = {}

    def bindings(self, path: Path) -> list[Binding]:
        if not self._sampled:
            return []
        version = self._workspace.current(path)
        if self._files.meet(path):
            self._linked_at = None
        self._link()
        if path not in self._bindings or self._bindings[path][0] is not version:
            found = self._bind_live(path, version) if path in self._links else []
            self._bindings[path] = version, sorted(found, key=lambda binding: binding.name_span)
        return list(self._bindings[path][1])

    def locate(self, function: int) -> Location | None:
        module = self._functions[function].module
        if function not in self._sampled.get(module, ()):
            return None
        self._link()
        for link in self._scripts[module].links:
            with suppress(OSError):
                if function in self._scripts[module].functions_of(link):
                    for binding in self.bindings(link.path):
                        if function in binding.functions:
                            return Location(link.path, binding.name_span)
        return None

    def own_functions(self) -> frozenset[int]:
        self._link()
        return frozenset(
            function
            for script in self._scripts.values()
            for link in script.own_links()
            if self._is_own(link.path)
            for function in script.functions_of(link)
        )

    def functions_in(self, path: Path) -> list[int]:
        """Top-level code has no lens, but it has lines."""
        bound = [function for binding in self.bindings(path) for function in binding.functions]
        links = self._links.get(path, ())
        return bound + [
            function
            for script in self._scripts.values()
            if any(link.path == path for link in script.links if links)
            for function, each in script.functions.items()
            if is_top_level(each)
        ]

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]:
        text, found = self._workspace.current(path).text, {}
        spans = {function: binding.span for binding in self.bindings(path) for function in binding.functions}
        for link, site in self._sites(path):
            ran = site.outline.text
            for place in () if site.is_stale or not site.has_lines else places:
                script = self._scripts[self._functions[place.function].module]
                line = script.line_in(link, place.position - 1) if link in script.links else None
                if line is None:
                    continue
                both = None
                if not is_top_level(script.functions[place.function]):
                    if place.function not in site.declarations or place.function not in spans:
                        continue
                    both = ran.span(site.declarations[place.function].extent), spans[place.function]
                    # V8 may give a function the lines of what it inlined, even from another script.
                    if not both[0].start.line <= line <= both[0].end.line:
                        continue
                if (now := follow_line(line, ran, text, both)) is not None:
                    found[place] = now
        return found

    def notes(self) -> list[tuple[str, str]]:
        self._link()
        for script in self._scripts.values():
            script.check_map()
        problems = dict.fromkeys(script.problem for script in self._scripts.values())
        return [("bad-source-map", problem) for problem in problems if problem]

    def at(self, path: Path, position: Position) -> Target | None:
        bindings = self.bindings(path)
        if named := [each for each in bindings if each.name_span.start <= position < each.name_span.end]:
            return Target(named[-1].name_span, (named[-1].functions,), certain=True)
        if not self._sampled:
            return None
        outline = self._outline(path)
        call = call_at(outline, outline.text.offset(position))
        if call is None:
            return None
        if call.declaration:
            label = outline.text.span(call.declaration.label)
            candidates = [each.functions for each in bindings if each.name_span == label]
        else:
            labels = {outline.text.span(each.label) for each in outline.by_name.get(call.name, ())}
            here = [each.functions for each in bindings if each.name_span in labels]
            candidates = list(dict.fromkeys([*here, *self._declared_as(call.name)]))
        span = outline.text.span(call.extent)
        return Target(span, tuple(candidates), certain=call.declaration is not None) if candidates else None

    def explain(self, path: Path, position: Position) -> Explanation:
        bindings, outline = self.bindings(path), self._outline(path)
        if not self._sampled:
            return Explanation(
                (), "The trace names no sampled function with its JavaScript or TypeScript file."
            )
        declaration = outline.enclosing(outline.text.offset(position))
        label = declaration and outline.text.span(declaration.label)
        if binding := next((each for each in bindings if each.name_span == label), None):
            return Explanation(binding.functions, "")
        advice = ""
        if not bindings:
            problems = " ".join(problem for _, problem in self.notes()[:3])
            advice = problems or (
                "If it is compiled or bundled, build with source maps. If it ran elsewhere, set pathMap."
            )
        if declaration:
            return Explanation((), advice, Unmatched(declaration.name))
        if outline.root.has_error:
            return Explanation((), "No function was found here, but part of this file could not be parsed.")
        return Explanation((), f"This is top-level code, which has no lens. {advice}".strip())

    def _declared_as(self, name: str) -> Iterator[tuple[int, ...]]:
        for functions in self._sampled.values():
            for function, script in functions.items():
                if checkable_name(script.name) == name and (location := self.locate(function)):
                    yield from (
                        each.functions for each in self.bindings(location.path) if function in each.functions
                    )

    def _outline(self, path: Path) -> Outline:
        return self._workspace.current(path).derive(outliner_for(path.name))

    def _is_own(self, path: Path) -> bool:
        return "node_modules" not in path.parts and (
            self._workspace.contains(path) or self._workspace.is_copy(path)
        )

    def _saved(self, path: Path) -> Version:
        if path not in self._first_seen:
            self._first_seen[path] = self._workspace.saved(path)
        return self._first_seen[path]

    def _link(self) -> None:
        if self._linked_at == self._workspace.disk_revision:
            return
        self._linked_at = self._workspace.disk_revision
        for module, functions in self._sampled.items():
            known = self._scripts.get(module)
            if known is None or known.has_new_files():
                for path in known.build_outputs if known and known.problem else ():
                    self._first_seen.pop(path, None)
                self._scripts[module] = Script(self._modules[module], functions, self._files, self._saved)
        self._links, self._bindings = defaultdict(list), {}
        for script in self._scripts.values():
            for link in script.links:
                self._links[link.path].append(link)

    def _bind_live(self, path: Path, version: Version) -> list[Binding]:
        outline = version.derive(outliner_for(path.name))
        found = self._bind(path, outline)
        if not outline.root.has_error:
            self._last_clean[path] = version
            return found
        # Half-typed code can hide the declarations after it.
        clean = self._last_clean.get(path) or self._saved(path)
        before = self._bind(
            path, clean.derive(outliner_for(path.name)), is_edited=clean.text.data != version.text.data
        )
        shifted = list(shift_bindings(before, clean.text, version.text))
        kept = {function for binding in shifted for function in binding.functions}
        return shifted + [binding for binding in found if kept.isdisjoint(binding.functions)]

    def _bind(self, path: Path, outline: Outline, is_edited: bool = False) -> list[Binding]:
        functions: dict[Declaration, set[int]] = defaultdict(set)
        stale: set[Declaration] = set()
        for _, site in self._sites(path):
            for function, declaration in site.declarations.items():
                if now := follow(declaration, site.outline, outline):
                    functions[now].add(function)
                    if is_edited or site.is_stale or site.outline.text.data != outline.text.data:
                        stale.add(now)
        span = outline.text.span
        return [
            Binding(tuple(sorted(found)), span(each.label), span(each.extent), each in stale)
            for each, found in functions.items()
        ]

    def _sites(self, path: Path) -> Iterator[tuple[Link, Site]]:
        """Where paths leave a doubt about which script a file is, its content must settle it."""
        links = self._links[path]
        fits = {link.recorded: self._files.fit(link.recorded, path) for link in links}
        best = [recorded for recorded, fit in fits.items() if fit == max(fits.values())]
        for link in links:
            site = link.site()
            if link.is_sole and best == [link.recorded]:
                if not site.is_recorded or fits[link.recorded] > 1 or self._resembles(site, path):
                    yield link, site
            elif site.is_confirmed and not site.is_stale and not site.is_recorded:
                yield link, site

    def _resembles(self, site: Site, path: Path) -> bool:
        local = self._saved(path).derive(outliner_for(path.name))
        known = site.outline.declarations
        return 2 * sum(follow(each, site.outline, local) is not None for each in known) >= len(known)
