"""A function's stack context, as the Markdown of a hover."""

from collections.abc import Callable, Sequence

from hotlens.model.trace import Metric
from hotlens.query import calls
from hotlens.query.profile import Amount, Profile
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.compare.labels import hover_paragraph
from hotlens.reports.lenses.compilation import compilation
from hotlens.wording import phrases
from hotlens.wording.sampling import sampling_caveats
from hotlens.wording.text import markdown_code

Linker = Callable[[int], str | None]
"""A function's source as a percent-encoded URI with a line fragment."""

_NEIGHBOURS = 4
_FRAMES_AT_EACH_END = 3
_FRAMES_AROUND = 3
_ALTERNATIVES = 6


class StackContext:
    def __init__(
        self,
        profile: Profile,
        metric: Metric,
        trace_name: str,
        link: Linker,
        comparison: Comparison | None = None,
    ) -> None:
        self._comparison = comparison
        self._profile = profile
        self._metric = metric
        self._trace_name = trace_name
        self._link = link

    def of(self, functions: Sequence[int], stale: bool = False) -> str:
        profile = self._profile
        name = markdown_code(profile.scope.trace.functions[functions[0]].name)
        parts = [f"{name}  \n**{phrases.cost_label(profile, self._metric, functions)}**", self._basis()]
        if self._comparison:
            parts.append(hover_paragraph(self._comparison, self._metric, functions))
        if stale:
            parts.append("**Stale:** its file has changed since the traced build.")
        parts += compilation(profile, self._metric, functions)
        found = calls.neighbours(profile, functions)
        if found.is_recursive:
            parts.append("Recursive: each sample counts once, so callers and callees may exceed 100%.")
        parts += self._breakdown(functions)
        parts += self._neighbours("Callers", found.callers, functions)
        parts += self._neighbours("Callees", found.callees, functions)
        if stack := calls.hottest_stack_through(profile, functions):
            share = phrases.amount_label(self._metric, stack.amount, profile.cost(functions).total)
            parts += [
                f"**Hottest stack** · {share} · innermost first",
                self._stack(stack.functions, functions),
            ]
        parts += sampling_caveats(profile.scope.trace, self._metric, functions)
        return "\n\n".join(parts)

    def of_alternatives(self, candidates: Sequence[Sequence[int]], is_stale: Callable[[int], bool]) -> str:
        """For a call whose target the source alone does not settle."""
        rows = [
            f"- {self._frame(functions[0])} · {phrases.cost_label(self._profile, self._metric, functions)}"
            + (f" · {phrases.STALE}" if is_stale(functions[0]) else "")
            for functions in candidates[:_ALTERNATIVES]
        ]
        if len(candidates) > _ALTERNATIVES:
            rows.append(f"- and {len(candidates) - _ALTERNATIVES:,} more")
        heading = "The source alone does not tell what this calls. Sampled functions that would fit:"
        return "\n\n".join([heading, "\n".join(rows), self._basis()])

    def _basis(self) -> str:
        whole = phrases.whole_label(self._profile)
        load = phrases.load_label(self._profile) or ""
        return f"100% is {whole}, from {markdown_code(self._trace_name)}. {load}".strip()

    def _breakdown(self, functions: Sequence[int]) -> list[str]:
        profile, whole = self._profile, self._profile.cost(functions).total
        if profile.breakdown is None:
            return []
        parts, count = profile.breakdown.under(profile.nodes_of(functions), _NEIGHBOURS)
        rows = [
            f"- {markdown_code(name)} · {phrases.amount_label(self._metric, Amount(weight, samples), whole)}"
            for name, weight, samples in parts
        ]
        if count > len(parts):
            rows.append(f"- and {count - len(parts):,} more")
        return [f"**{profile.breakdown.title}**", "\n".join(rows)]

    def _neighbours(self, title: str, side: list[calls.Neighbour], functions: Sequence[int]) -> list[str]:
        if not side:
            return []
        whole = self._profile.cost(functions).total
        rows = [
            f"- {self._frame(function)} · {phrases.amount_label(self._metric, amount, whole)}"
            for function, amount in side[:_NEIGHBOURS]
        ]
        if len(side) > _NEIGHBOURS:
            rows.append(f"- and {len(side) - _NEIGHBOURS:,} more")
        return [f"**{title}**", "\n".join(rows)]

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
                rows.append(f"- … {hidden} more" if hidden > 1 else f"- {self._frame(frames[level - 1])}")
                hidden = 0
            rows.append(f"- **{self._frame(function)}**" if level == own else f"- {self._frame(function)}")
        return "\n".join(rows)

    def _frame(self, function: int) -> str:
        name = markdown_code(self._profile.scope.trace.functions[function].short_name)
        target = self._link(function)
        return f"[{name}]({target})" if target else name
