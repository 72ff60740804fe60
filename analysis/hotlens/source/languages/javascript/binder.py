"""The source index's questions, answered for JavaScript and TypeScript.

files       which local file a recorded URL is
scripts     which text of it the functions are placed in   (the log's copy, the map's, the file's)
mapping     where a generated function was declared
placement   which declaration a position is
edits       where that declaration is in the buffer
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from hotlens.model.code import NO_MODULE, Function, Module, ScriptFunction
from hotlens.source.binder import UNPARSED, Binder, as_bindings, filled_in
from hotlens.source.edits import shift_bindings
from hotlens.source.grouping import best_by, grouped_by
from hotlens.source.languages.javascript.calls import call_at
from hotlens.source.languages.javascript.edits import follow
from hotlens.source.languages.javascript.files import Files
from hotlens.source.languages.javascript.outline import SUFFIXES, Outline, outliner_for
from hotlens.source.languages.javascript.placement import checkable_name
from hotlens.source.languages.javascript.scripts import Baseline, Link, Script, is_top_level
from hotlens.source.lines import follow_line, on_code
from hotlens.source.outline import Binding, CodePlace, Explanation, Position, Target, Unmatched
from hotlens.source.workspace import Version, Workspace

_BUILT_IN = ("node:", "native ", "ext:")


class JavaScriptBinder(Binder):
    language = "JavaScript and TypeScript"
    suffixes = SUFFIXES

    def __init__(
        self, workspace: Workspace, trace_path: Path, functions: Sequence[Function], modules: Sequence[Module]
    ) -> None:
        super().__init__(workspace, trace_path, functions, modules)
        self._files = Files(workspace, trace_path)
        self._sampled: dict[int, dict[int, ScriptFunction]] = defaultdict(dict)
        for index, function in enumerate(functions):
            module = modules[function.module] if function.module != NO_MODULE else None
            if function.script and module and not module.path.startswith(_BUILT_IN):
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
            self._bindings[path] = version, self._bind_live(path, version) if path in self._links else []
        return list(self._bindings[path][1])

    def files_of(self, function: int) -> list[Path]:
        module = self._functions[function].module
        if function not in self._sampled.get(module, ()):
            return []
        self._link()
        script = self._scripts[module]
        return [link.path for link in script.links if function in script.functions_of(link)]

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
        bound, links = super().functions_in(path), self._links.get(path)
        return bound + [
            function
            for script in self._scripts.values()
            if any(link.path == path for link in script.links if links)
            for function, each in script.functions.items()
            if is_top_level(each)
        ]

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]:
        text, spans, found = self._workspace.current(path).text, self._spans(path), {}
        for link, baseline in self._baselines(path):
            ran = baseline.outline.text
            for place in () if baseline.is_stale or not baseline.has_lines else places:
                script = self._scripts[self._functions[place.function].module]
                line = script.line_in(link, place.position - 1) if link in script.links else None
                if line is None:
                    continue
                both = None
                if not is_top_level(script.functions[place.function]):
                    if place.function not in baseline.declarations or place.function not in spans:
                        continue
                    both = ran.span(baseline.declarations[place.function].extent), spans[place.function]
                    # V8 may give a function the lines of what it inlined, even from another script.
                    if not both[0].start.line <= line <= both[0].end.line:
                        continue
                if (now := follow_line(line, ran, text, both)) is not None:
                    found[place] = now
        return on_code(found, text, is_python=False)

    def notes(self) -> list[tuple[str, str]]:
        self._link()
        for script in self._scripts.values():
            script.check_map()
        problems = dict.fromkeys(script.problem for script in self._scripts.values())
        return [("bad-source-map", problem) for problem in problems if problem]

    def at(self, path: Path, position: Position) -> Target | None:
        if (declared := self._declared_at(path, position)) or not self._sampled:
            return declared
        bindings, outline = self.bindings(path), self._outline(path)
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
            return UNPARSED
        return Explanation((), f"This is top-level code, which has no lens. {advice}".strip())

    def _declared_as(self, name: str) -> Iterator[tuple[int, ...]]:
        for functions in self._sampled.values():
            for function, script in functions.items():
                if checkable_name(script.name) == name and (location := self.locate(function)):
                    bindings = self.bindings(location.path)
                    yield from (each.functions for each in bindings if function in each.functions)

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
        links = (link for script in self._scripts.values() for link in script.links)
        self._links, self._bindings = grouped_by(links, lambda link: link.path), {}

    def _bind_live(self, path: Path, version: Version) -> list[Binding]:
        outline = version.derive(outliner_for(path.name))
        found = self._bind(path, outline)
        if not outline.root.has_error:
            self._last_clean[path] = version
            return found
        clean = self._last_clean.get(path) or self._saved(path)
        is_edited = clean.text.data != version.text.data
        before = self._bind(path, clean.derive(outliner_for(path.name)), is_edited)
        return filled_in(list(shift_bindings(before, clean.text, version.text)), found)

    def _bind(self, path: Path, outline: Outline, is_edited: bool = False) -> list[Binding]:
        placed = []
        for _, baseline in self._baselines(path):
            is_stale = is_edited or baseline.is_stale or baseline.outline.text.data != outline.text.data
            for function, declaration in baseline.declarations.items():
                if now := follow(declaration, baseline.outline, outline):
                    placed.append((function, (now.label, now.extent), is_stale))
        return as_bindings(placed, outline.text)

    def _baselines(self, path: Path) -> Iterator[tuple[Link, Baseline]]:
        """Where paths leave a doubt about which script a file is, its content must settle it."""
        links = self._links.get(path, [])
        fits = {link.recorded: self._files.fit(link.recorded, path) for link in links}
        best = best_by(fits, fits.get)
        for link in links:
            baseline = link.baseline()
            if link.is_sole and best == [link.recorded]:
                if not baseline.is_recorded or fits[link.recorded] > 1 or self._resembles(baseline, path):
                    yield link, baseline
            elif baseline.is_confirmed and not baseline.is_stale and not baseline.is_recorded:
                yield link, baseline

    def _resembles(self, baseline: Baseline, path: Path) -> bool:
        local = self._saved(path).derive(outliner_for(path.name))
        known = baseline.outline.declarations
        return 2 * sum(follow(each, baseline.outline, local) is not None for each in known) >= len(known)
