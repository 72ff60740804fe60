"""A function's stack context, as the Markdown of a hover."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hotlens.model.trace import Metric
from hotlens.query import calls
from hotlens.query.profile import Profile
from hotlens.reports.breakdowns import breakdown_of_functions
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.compare.labels import hover_paragraph
from hotlens.reports.lenses.asynchrony import routes_of, unfollowed_awaits
from hotlens.reports.lenses.caveats import sampling_caveats
from hotlens.reports.lenses.compilation import compilation
from hotlens.reports.lenses.lens import STALE
from hotlens.wording import phrases
from hotlens.wording.text import markdown_code, markdown_list

Linker = Callable[[int], str | None]
"""A function's source as a percent-encoded URI with a line fragment."""

_NEIGHBOURS = 4
_FRAMES_AT_EACH_END = 3
_FRAMES_AROUND = 3
_ALTERNATIVES = 6


@dataclass(frozen=True)
class StackContext:
    profile: Profile
    metric: Metric
    trace_name: str
    link: Linker
    comparison: Comparison | None = None

    def of(self, functions: Sequence[int], stale: bool = False) -> str:
        profile = self.profile
        name = markdown_code(profile.scope.trace.functions[functions[0]].name)
        parts = [f"{name}  \n**{phrases.cost_label(profile, self.metric, functions)}**", self._basis()]
        if self.comparison:
            parts.append(hover_paragraph(self.comparison, self.metric, functions))
        if stale:
            parts.append("**Stale:** its file has changed since the traced build.")
        parts += compilation(profile, self.metric, functions)
        found = calls.neighbours(profile, functions)
        if found.is_recursive:
            parts.append("Recursive: each sample counts once, so callers and callees may exceed 100%.")
        parts += self._breakdown(functions)
        parts += routes_of(profile, self.metric, functions)
        parts += self._neighbours("Callers", found.callers, functions)
        parts += self._neighbours("Callees", found.callees, functions)
        if stack := calls.hottest_stack_through(profile, functions):
            share = phrases.amount_label(self.metric, stack.amount, profile.cost(functions).total)
            parts += [
                f"**Hottest stack** · {share} · innermost first",
                self._stack(stack.functions, functions),
            ]
        parts += unfollowed_awaits(profile.scope.trace, functions)
        parts += sampling_caveats(profile.scope.trace, self.metric, functions)
        return "\n\n".join(parts)

    def of_alternatives(self, candidates: Sequence[Sequence[int]], is_stale: Callable[[int], bool]) -> str:
        """For a call whose target the source alone does not settle."""
        rows = [
            f"{self._frame(functions[0])} · {phrases.cost_label(self.profile, self.metric, functions)}"
            + (f" · {STALE}" if is_stale(functions[0]) else "")
            for functions in candidates[:_ALTERNATIVES]
        ]
        heading = "The source alone does not tell what this calls. Sampled functions that would fit:"
        return "\n\n".join([heading, markdown_list(rows, len(candidates)), self._basis()])

    def _basis(self) -> str:
        whole = phrases.whole_label(self.profile)
        load = phrases.load_label(self.profile) or ""
        return f"100% is {whole}, from {markdown_code(self.trace_name)}. {load}".strip()

    def _breakdown(self, functions: Sequence[int]) -> list[str]:
        found = breakdown_of_functions(self.profile, functions, _NEIGHBOURS)
        if found is None:
            return []
        rows = [f"{markdown_code(row['name'])} · {row['label']}" for row in found["rows"]]
        return [f"**{found['title']}**", markdown_list(rows, found["count"])]

    def _neighbours(self, title: str, side: list[calls.Neighbour], functions: Sequence[int]) -> list[str]:
        if not side:
            return []
        whole = self.profile.cost(functions).total
        rows = [
            f"{self._frame(function)} · {phrases.amount_label(self.metric, amount, whole)}"
            for function, amount in side[:_NEIGHBOURS]
        ]
        return [f"**{title}**", markdown_list(rows, len(side))]

    def _stack(self, outermost_first: list[int], functions: Sequence[int]) -> str:
        frames = outermost_first[::-1]
        own = next(level for level, function in enumerate(frames) if function in functions)
        rows = []
        hidden = 0
        for level, function in enumerate(frames):
            at_end = min(level, len(frames) - 1 - level) < _FRAMES_AT_EACH_END
            if not at_end and abs(level - own) > _FRAMES_AROUND:
                hidden += 1
                continue
            if hidden:
                rows.append(f"… {hidden} more" if hidden > 1 else self._frame(frames[level - 1]))
                hidden = 0
            rows.append(f"**{self._frame(function)}**" if level == own else self._frame(function))
        return markdown_list(rows)

    def _frame(self, function: int) -> str:
        name = markdown_code(self.profile.scope.trace.functions[function].short_name)
        target = self.link(function)
        return f"[{name}]({target})" if target else name
