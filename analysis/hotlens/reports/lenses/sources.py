"""One trace's costs as they show in source files."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from hotlens.model.code import Function, Module
from hotlens.model.notes import Note
from hotlens.model.trace import Trace
from hotlens.query.profile import Profile
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.lenses import no_lens
from hotlens.reports.lenses.hover import StackContext
from hotlens.reports.lenses.lens import Lens, is_seen, lenses_of
from hotlens.reports.results import Location
from hotlens.source.columns import Columns, split_lines
from hotlens.source.index import SourceIndex
from hotlens.source.outline import Binding, Position, Span, Unmatched
from hotlens.source.workspace import Workspace
from hotlens.store.recordings import as_file, title_of
from hotlens.wording import phrases
from hotlens.wording.text import printable

_PDB_REMEDY = "Put the PDB of the traced build beside the trace, in the workspace or under symbolPaths."
_MAP_REMEDY = "Put the map of the traced build beside its script, or under symbolPaths."


class Sources:
    """`encoding` is the unit of the columns in JSON ranges."""

    def __init__(
        self, trace: Trace, trace_path: Path, workspace: Workspace, encoding: str = "utf-16"
    ) -> None:
        self.workspace = workspace
        self.trace_path, self.title = as_file(trace_path), title_of(trace_path)
        self._encoding = encoding
        self.index = SourceIndex(workspace, self.trace_path, trace.functions, trace.modules, trace)

    def columns(self, path: Path) -> Columns:
        try:
            return Columns(split_lines(self.workspace.text(path)), self._encoding)
        except OSError:
            return Columns([], self._encoding)

    def lenses(self, profile: Profile, path: Path, comparison: Comparison | None = None) -> list[Lens]:
        return lenses_of(profile, self.index.bindings(path), comparison)

    def hover(
        self, profile: Profile, path: Path, position: Position, comparison: Comparison | None = None
    ) -> tuple[str, Span] | None:
        target, context = self.index.at(path, position), self._context(profile, comparison)
        if target is None or context is None:
            return None
        candidates = [functions for functions in target.candidates if is_seen(profile, functions)]
        if not candidates:
            return None
        if not target.certain:
            return context.of_alternatives(candidates, self._is_stale), target.span
        return self._describe(context, candidates[0]), target.span

    def hover_of(self, profile: Profile, function: int) -> str | None:
        context, functions = self._context(profile), self.declared_with(function)
        return self._describe(context, functions) if context and is_seen(profile, functions) else None

    def why_no_lens(self, profile: Profile, path: Path, position: Position) -> str:
        trace, metric = profile.scope.trace, profile.scope.metric
        if metric is None:
            return self.index.why_unsupported(path) or no_lens.without_samples(trace, self.title)
        explanation = self.index.explain(path, position)
        functions = explanation.functions
        if explanation.unmatched:
            reason = f"{self._why_unmatched(profile, path, explanation.unmatched)} {explanation.reason}"
        elif not functions:
            reason = f"{explanation.reason} {no_lens.lacking_names(trace)}"
        elif is_seen(profile, functions):
            name, label = (
                trace.functions[functions[0]].short_name,
                phrases.cost_label(profile, metric, functions),
            )
            reason = f"{name} has a lens: {label}. If it does not show, turn on code lenses in the editor."
        else:
            reason = no_lens.not_selected(profile, trace.functions[functions[0]].short_name, functions)
        return printable(reason.strip())

    def notice(self, profile: Profile, path: Path) -> str | None:
        """Why a file has no lenses, or which of its functions have lost theirs."""
        if unsupported := self.index.why_unsupported(path):
            return printable(unsupported)
        if profile.scope.metric is None:
            return printable(no_lens.without_samples(profile.scope.trace, self.title))
        bound = [function for binding in self.index.bindings(path) for function in binding.functions]
        strays = [function for function in self.index.strays(path) if is_seen(profile, [function])]
        parts = []
        if not bound:
            parts.append("No declaration in this file could be matched with a sampled function.")
            parts.append(self.index.why_refused(path))
        elif not is_seen(profile, bound):
            parts.append(no_lens.not_selected(profile, "this file's functions", bound))
        if strays:
            parts.append(no_lens.strays_text(profile, strays))
        return printable(" ".join(filter(None, parts))) or None

    def locations(self, functions: Sequence[int]) -> list[Location | None]:
        return self._locations(self.index, functions)

    def locations_of_others(
        self, functions: Sequence[Function], modules: Sequence[Module]
    ) -> list[Location | None]:
        """Of functions that the trace names outside its stacks."""
        index = SourceIndex(self.workspace, self.trace_path, functions, modules)
        return self._locations(index, range(len(functions)))

    def _locations(self, index: SourceIndex, functions: Sequence[int]) -> list[Location | None]:
        found = [index.locate(function) for function in functions]
        columns = {path: self.columns(path) for path in {location.path for location in found if location}}
        return [
            {"uri": location.path.as_uri(), "range": columns[location.path].range(location.span)}
            if location
            else None
            for location in found
        ]

    def place(self, location: Location | None) -> str | None:
        """Such as `src/app.js:12`."""
        if location is None:
            return None
        return f"{self.workspace.relative(path_of(location))}:{location['range']['start']['line'] + 1}"

    def declared_with(self, function: int) -> tuple[int, ...]:
        """All the functions whose cost is on this one's lens."""
        binding = self._binding(function)
        return binding.functions if binding else (function,)

    def notes(self) -> list[Note]:
        return [
            Note(code, detail, _MAP_REMEDY if code == "bad-source-map" else _PDB_REMEDY)
            for code, detail in self.index.notes()
        ]

    def _why_unmatched(self, profile: Profile, path: Path, unmatched: Unmatched) -> str:
        subject = unmatched.description or unmatched.name or "this function"
        if not unmatched.is_as_built and (strays := self.index.strays(path, unmatched.name)):
            return no_lens.maybe_renamed(profile, subject, strays)
        return no_lens.unmatched(profile.scope.trace, subject, unmatched.is_as_built, unmatched.is_managed)

    def _is_stale(self, function: int) -> bool:
        binding = self._binding(function)
        return binding is not None and binding.stale

    def _binding(self, function: int) -> Binding | None:
        location = self.index.locate(function)
        bindings = self.index.bindings(location.path) if location else []
        return next((binding for binding in bindings if function in binding.functions), None)

    def _describe(self, context: StackContext, functions: Sequence[int]) -> str:
        return context.of(functions, stale=self._is_stale(functions[0]))

    def _context(self, profile: Profile, comparison: Comparison | None = None) -> StackContext | None:
        metric = profile.scope.metric
        return StackContext(profile, metric, self.title, self._link, comparison) if metric else None

    def _link(self, function: int) -> str | None:
        location = self.index.locate(function)
        return f"{location.path.as_uri()}#L{location.span.start.line + 1}" if location else None


def path_of(location: Location) -> Path:
    address = urlsplit(location["uri"])
    path = os.fsdecode(unquote_to_bytes(address.path))
    if address.netloc:
        return Path(f"//{address.netloc}{path}")
    return Path(path.removeprefix("/") if os.name == "nt" else path)
