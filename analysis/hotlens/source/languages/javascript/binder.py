"""The source index's questions, answered for JavaScript and TypeScript.

files       which local file a recorded URL is
scripts     which files and which source map a script has
generated   which declaration a function is in the text that ran   (the log's copy, or the file's)
originals   which declaration that was compiled from               (in the map's copy, or the file's)
authored    the name and place that this gives the function
sketch      the declarations of the buffer
edits       which of them that declaration has become
"""

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from pathlib import Path
from weakref import WeakKeyDictionary

from hotlens.checkpoints import with_checkpoints
from hotlens.model.code import TIERS, Function, Module
from hotlens.model.trace import Trace
from hotlens.runtimes.v8.names import file_name
from hotlens.source.binder import UNPARSED, Binder, Placed, as_bindings
from hotlens.source.grouping import best_by, grouped_by
from hotlens.source.languages.javascript.calls import call_at
from hotlens.source.languages.javascript.compiled_placement import is_helper
from hotlens.source.languages.javascript.edits import follow, follow_all
from hotlens.source.languages.javascript.files import Files
from hotlens.source.languages.javascript.generated import Baseline, Surroundings
from hotlens.source.languages.javascript.loaders import Loaders
from hotlens.source.languages.javascript.observed import Observed
from hotlens.source.languages.javascript.outline import SUFFIXES, TOP_LEVEL, Outline, outliner_for
from hotlens.source.languages.javascript.placement import checkable_name
from hotlens.source.languages.javascript.sampled import sampled_by_module
from hotlens.source.languages.javascript.scripts import Link, Script
from hotlens.source.languages.javascript.sketch import Sketch, piecer_for
from hotlens.source.lines import followed_lines, on_code
from hotlens.source.outline import Authored, Binding, CodePlace, Explanation, Position, Target, Unmatched
from hotlens.source.salvage import salvaged_start
from hotlens.source.strays import Suspect
from hotlens.source.trees import WHOLE_START, offsets_of
from hotlens.source.workspace import Version, Workspace


class JavaScriptBinder(Binder):
    language = "JavaScript and TypeScript"
    suffixes = SUFFIXES

    def __init__(
        self,
        workspace: Workspace,
        trace_path: Path,
        functions: Sequence[Function],
        modules: Sequence[Module],
        trace: Trace | None,
    ) -> None:
        super().__init__(workspace, trace_path, functions, modules)
        self._files = Files(workspace, trace_path)
        self._around = Surroundings(self._files, self._saved, Loaders(modules), Observed(trace))
        self._sampled = sampled_by_module(self._functions, modules)
        self._first_seen: dict[Path, Version] = {}
        self._scripts: dict[int, Script] = {}
        self._links: dict[Path, list[Link]] = {}
        self._linked_at: int | None = None
        self._bindings: WeakKeyDictionary[Version, list[Binding]] = WeakKeyDictionary()

    def bindings(self, path: Path) -> list[Binding]:
        if not self._sampled:
            return []
        version = self._workspace.current(path)
        if self._files.meet(path):
            self._linked_at = None
        self._link()
        if version not in self._bindings:
            self._bindings[version] = self._bind(path, version) if path in self._links else []
        return list(self._bindings[version])

    def files_of(self, function: int) -> list[Path]:
        module = self._functions[function].module
        if function not in self._sampled.get(module, ()):
            return []
        self._link()
        script = self._scripts[module]
        return [link.path for link in script.links if function in script.functions_of(link)]

    def own_files_of(self, function: int) -> list[Path]:
        if not self.files_of(function):
            return []
        script = self._scripts[self._functions[function].module]
        links = (link for link in script.own_links() if function in script.functions_of(link))
        return [link.path for link in links if self._is_own(link.path)]

    def own_functions(self) -> frozenset[int]:
        self._link()
        own: set[int] = set()
        for script in with_checkpoints(self._scripts.values()):
            for link in script.own_links():
                if not own.issuperset(functions := script.functions_of(link)) and self._is_own(link.path):
                    own.update(functions)
        return frozenset(own)

    def is_own(self, function: int) -> bool:
        return bool(self.own_files_of(function))

    def authored(self) -> dict[int, Authored]:
        self._link()
        return {key: each for script in self._scripts.values() for key, each in script.authored.items()}

    def functions_in(self, path: Path) -> list[int]:
        bound = super().functions_in(path)
        scripts = [
            script for script in self._scripts.values() if any(link.path == path for link in script.links)
        ]
        return list(
            dict.fromkeys([*bound, *(each for script in scripts for each in script.shared_top_level)])
        )

    def lines(self, path: Path, places: Sequence[CodePlace]) -> dict[CodePlace, int]:
        text, spans = self._workspace.current(path).text, self._spans(path)
        found: dict[CodePlace, int] = {}
        for link, baseline in self._baselines(path):
            if baseline.is_stale or not baseline.has_lines:
                continue
            ran = baseline.outline.text
            for function, own in grouped_by(places, lambda each: each.function + each.body // TIERS).items():
                script = self._scripts[self._functions[function].module]
                was, now = baseline.spans.get(function), spans.get(function)
                both = (was, now) if was and now else None
                if link not in script.links or not (both or function in script.shared_top_level):
                    continue
                lines = script.lines_in(link, function, tuple(own), was if both else None)
                found |= followed_lines(lines, ran, text, both)
        return on_code(found, text, is_python=False)

    def suspects(self, path: Path, name: str) -> list[Suspect]:
        """A map tells a function's file and name better than the script that it ran in."""

        def by_map(suspect: Suspect) -> Suspect:
            script = self._scripts.get(self._functions[suspect.function].module)
            is_here = script.may_be_in(suspect.function, path) if script else None
            if script is None or suspect.function not in script.functions:
                return suspect
            if is_here is None:
                is_made_up = bool(script.authored) and is_helper(script.functions[suspect.function].name)
                return suspect._replace(is_of_its_file=suspect.is_of_its_file and not is_made_up)
            authored = script.authored.get(suspect.function)
            has_name = authored.script.name == name != "" if authored else suspect.has_its_name
            return Suspect(suspect.function, has_name, is_here)

        return list(map(by_map, super().suspects(path, name)))

    def notes(self) -> list[tuple[str, str]]:
        self._link()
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
        label = outline.text.span((declaration or outline.top_level).label)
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
        if self.functions_in(path) != list(self._spans(path)):
            return Explanation(
                (), "This top-level code ran as one function with that of other files in its bundle."
            )
        return Explanation((), advice, Unmatched("", "this file's top-level code"))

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
            self._first_seen.setdefault(path, self._workspace.saved(path))
        return self._first_seen[path]

    def _link(self) -> None:
        if self._linked_at == self._workspace.disk_revision:
            return
        for module, functions in with_checkpoints(self._sampled.items()):
            known = self._scripts.get(module)
            if known is None or known.has_new_files():
                for path in known.build_outputs if known and known.problem else ():
                    self._first_seen.pop(path, None)
                self._scripts[module] = Script(self._modules[module], functions, self._around, known)
        links = [link for script in with_checkpoints(self._scripts.values()) for link in script.links]
        self._links = grouped_by(links, lambda link: link.path)
        self._linked_at = self._workspace.disk_revision
        self._bindings.clear()

    def _bind(self, path: Path, version: Version) -> list[Binding]:
        text, baselines = version.text, [baseline for _, baseline in self._baselines(path)]
        pieced = None
        if all(each.outline.text.data == text.data for each in baselines):
            live: Outline | Sketch = version.derive(outliner_for(path.name))
        else:
            saved = self._workspace.known_of_saved(path, outliner_for(path.name))
            pieced = self._workspace.kept(path, piecer_for(path.name)).of(text, saved)
            live = Sketch(pieced)
        placed: list[Placed] = []
        top_levels: set[int] = set()
        for baseline in baselines:
            ran, declared = baseline.outline, baseline.declarations
            # The top level has no name to be found by, so it goes last.
            whole = [function for function, each in declared.items() if each.kind == TOP_LEVEL]
            functions = [*filterfalse(whole.__contains__, declared), *whole]
            built = [declared[function] for function in functions]
            heirs = follow_all(built, ran, live)
            offsets = (
                pieced.offsets_of(heirs, built[: len(built) - len(whole)]) if pieced else offsets_of(heirs)
            )
            if whole and pieced and pieced.damaged:
                lens = salvaged_start(ran.top_level.label[0], live.top_level.label[0], ran.text, text)
                offsets[-len(whole) :, :WHOLE_START] = lens
            is_stale = baseline.is_stale or ran.text.data != text.data
            placed.append(Placed(functions, offsets, [is_stale] * len(functions)))
            top_levels.update(whole)
        return [
            each._replace(subject=self._subject(each)) if each.functions[0] in top_levels else each
            for each in as_bindings(placed, text)
        ]

    def _subject(self, top_level: Binding) -> str:
        module = self._functions[top_level.functions[0]].module
        is_shared = top_level.functions[0] in self._scripts[module].shared_top_level
        return (
            f"top-level code of all of {file_name(self._modules[module].path)}"
            if is_shared
            else "top-level code"
        )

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
