"""Internal. One trace's costs as they show in source files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hotlens.model.notes import Note
from hotlens.model.trace import Trace
from hotlens.present import changes, reports, sampling, wording
from hotlens.present.columns import Columns, split_lines
from hotlens.present.reports import Json
from hotlens.present.stack_context import StackContext
from hotlens.present.text import printable
from hotlens.query.compare import Comparison
from hotlens.query.profile import Profile
from hotlens.source.index import SourceIndex
from hotlens.source.outline import Binding, Position, Span
from hotlens.source.workspace import Workspace
from hotlens.store.recordings import as_file, title_of

_PDB_REMEDY = "Put the PDB of the traced build beside the trace, in the workspace or under symbolPaths."
_MAP_REMEDY = "Put the map of the traced build beside its script, or under symbolPaths."


@dataclass(frozen=True)
class Lens:
    span: Span
    title: str
    data: Json


class Sources:
    """`encoding` is the unit of the columns in JSON ranges."""

    def __init__(
        self, trace: Trace, trace_path: Path, workspace: Workspace, encoding: str = "utf-16"
    ) -> None:
        self.workspace = workspace
        self.trace_path, self.title = as_file(trace_path), title_of(trace_path)
        self._encoding = encoding
        self.index = SourceIndex(workspace, self.trace_path, trace.functions, trace.modules)

    def columns(self, path: Path) -> Columns:
        try:
            return Columns(split_lines(self.workspace.text(path)), self._encoding)
        except OSError:
            return Columns([], self._encoding)

    def lenses(self, profile: Profile, path: Path, comparison: Comparison | None = None) -> list[Lens]:
        metric = profile.scope.metric
        lenses = []
        for binding in self.index.bindings(path):
            if metric and _seen(profile, binding.functions):
                title = wording.cost_label(profile, metric, binding.functions)
                cost = reports.cost_fields(metric, profile.cost(binding.functions))
                data = {"id": binding.functions[0], **cost, "stale": binding.stale}
                data["inlined"] = sampling.is_inlined(profile.scope.trace, binding.functions)
                if comparison:
                    change = comparison.of(binding.functions)
                    data |= changes.change_fields(metric, change)
                    if change.before or change.after:  # a function that only waits has nothing to compare
                        title += f" · {changes.change_label(change)}"
                lenses.append(
                    Lens(binding.name_span, f"{title} · {wording.STALE}" if binding.stale else title, data)
                )
        return lenses

    def hover(
        self, profile: Profile, path: Path, position: Position, comparison: Comparison | None = None
    ) -> tuple[str, Span] | None:
        target, context = self.index.at(path, position), self._context(profile, comparison)
        if target is None or context is None:
            return None
        candidates = [functions for functions in target.candidates if _seen(profile, functions)]
        if not candidates:
            return None
        if not target.certain:
            return context.of_alternatives(candidates), target.span
        return self._describe(context, candidates[0]), target.span

    def hover_of(self, profile: Profile, function: int) -> str | None:
        context, functions = self._context(profile), self.declared_with(function)
        return self._describe(context, functions) if context and _seen(profile, functions) else None

    def why_no_lens(self, profile: Profile, path: Path, position: Position) -> str:
        metric = profile.scope.metric
        if metric is None:
            remedies = [note.remedy for note in profile.scope.trace.notes if note.code == "no-samples"]
            return " ".join([f"{self.title} has {wording.NO_SAMPLES}.", *remedies])
        explanation = self.index.explain(path, position)
        if explanation.unmatched:
            subject = explanation.unmatched.name or "this function"
            return printable(f"No sampled function matches {subject}. {explanation.reason}".strip())
        if not explanation.functions:
            missing = [note.message for note in profile.scope.trace.notes if note.code == "no-rundown"]
            hidden = [sampling.why_unsampled(profile.scope.trace)] * explanation.may_be_inlined
            return printable(" ".join([explanation.reason, *hidden, *missing]))
        name = printable(profile.scope.trace.functions[explanation.functions[0]].short_name)
        if _seen(profile, explanation.functions):
            label = wording.cost_label(profile, metric, explanation.functions)
            return f"{name} has a lens: {label}. If it does not show, turn on code lenses in the editor."
        return (
            f"{name} is in the trace, but has no {metric.id} samples in {wording.scope_label(profile.scope)}."
        )

    def locations(self, functions: Sequence[int]) -> list[Json | None]:
        found = [self.index.locate(function) for function in functions]
        columns = {path: self.columns(path) for path in {location.path for location in found if location}}
        return [
            {"uri": location.path.as_uri(), "range": columns[location.path].range(location.span)}
            if location
            else None
            for location in found
        ]

    def declared_with(self, function: int) -> tuple[int, ...]:
        """All the functions whose cost is on this one's lens."""
        binding = self._binding(function)
        return binding.functions if binding else (function,)

    def notes(self) -> list[Note]:
        return [
            Note(code, detail, _MAP_REMEDY if code == "bad-source-map" else _PDB_REMEDY)
            for code, detail in self.index.notes()
        ]

    def _binding(self, function: int) -> Binding | None:
        location = self.index.locate(function)
        bindings = self.index.bindings(location.path) if location else []
        return next((binding for binding in bindings if function in binding.functions), None)

    def _describe(self, context: StackContext, functions: Sequence[int]) -> str:
        binding = self._binding(functions[0])
        return context.of(functions, stale=binding is not None and binding.stale)

    def _context(self, profile: Profile, comparison: Comparison | None = None) -> StackContext | None:
        metric = profile.scope.metric
        return StackContext(profile, metric, self.title, self._link, comparison) if metric else None

    def _link(self, function: int) -> str | None:
        location = self.index.locate(function)
        return f"{location.path.as_uri()}#L{location.span.start.line + 1}" if location else None


def _seen(profile: Profile, functions: Sequence[int]) -> bool:
    return any(profile.times_seen[function] for function in functions)
