"""The questions that the trace view asks of a session."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from hotlens.binary.columns import Flags
from hotlens.errors import UsageError
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter, scope_of
from hotlens.query.profile import Profile
from hotlens.query.views import View, Viewed
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.fields import metric_with_functions
from hotlens.reports.flame import flame_report
from hotlens.reports.flame.differential import baseline_view, frame_changes
from hotlens.reports.flame.graph import flame, frame_cost, same_frames
from hotlens.reports.flame.looks import Looks
from hotlens.reports.flame.results import FlameGraph, FunctionTable, StackContextResult
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.timeline import tracks
from hotlens.reports.timeline.results import Tracks

_PLAIN = View()


class Explorer:
    def __init__(self, trace: Trace, sources: Sources, profile_of: Callable[[Filter], Profile]) -> None:
        self._trace, self.sources, self._profile_of = trace, sources, profile_of
        self._own: frozenset[int] = frozenset()
        self._looks = Looks(trace, self._own_flags(), profile_of)
        self._baseline: tuple[Trace, Flags, Looks] | None = None

    def tracks(self, filter: Filter, *, buckets: Annotated[int, Meta(ge=1, le=2000)] = 500) -> Tracks:
        return tracks.tracks(scope_of(self._trace, filter), buckets)

    def flame_graph(
        self,
        chosen: Filter,
        view: View,
        *,
        path: Sequence[int] = (),
        inverted: bool = False,
        width: int = 2000,
        search: str = "",
        comparison: Comparison | None = None,
    ) -> FlameGraph:
        """Frames of less than one part in `width` of the path's last are left out."""
        viewed, profile = self._current_looks().drawn(chosen, view)
        graph = flame(
            profile, inverted, _path(viewed, path), 1 / width, flame_report.MOST_FRAMES, viewed.hidden
        )
        result = flame_report.flame_graph(
            profile, viewed, graph, _matches(viewed, search) if search else None
        )
        if comparison:
            old, before, match = baseline_view(comparison, view, self._own_flags(), self._looks_at_baseline)
            same = same_frames(graph, before, inverted, old.hidden, match)
            found = frame_changes(comparison, viewed, graph, same)
            flame_report.add_changes(result["frames"], comparison, found)
        return result

    def function_table(
        self,
        filter: Filter,
        view: View = _PLAIN,
        *,
        sort: Literal["self", "total", "name"] = "self",
        reverse: bool = False,
        search: str = "",
        limit: Annotated[int, Meta(ge=1, le=500)] = 200,
    ) -> FunctionTable:
        viewed, profile = self._look(filter, view)
        listed = (profile.function_total.samples > 0) & _matches(viewed, search)
        ranked = profile.ranked("total" if sort == "total" else "self")
        functions: list[int] = ranked[listed[ranked]].tolist()
        if sort == "name":
            functions.sort(key=lambda function: viewed.trace.functions[function].short_name.casefold())
        if reverse:
            functions.reverse()
        return flame_report.function_table(profile, viewed, functions[:limit], len(functions))

    def stack_context(
        self,
        filter: Filter,
        view: View = _PLAIN,
        *,
        path: Sequence[int] = (),
        function: int | None = None,
        inverted: bool = False,
    ) -> StackContextResult:
        """Of a function, or of the frame at the end of a path."""
        viewed, profile = self._look(filter, view)
        named = _path(viewed, path if function is None else [function])
        if not named:
            raise UsageError("Give a function or a path")
        metric_with_functions(profile)  # refuses before anything is looked up
        sources, subject = self.sources, named[-1]
        is_code = not view.is_grouped and subject < len(self._trace.functions)
        functions = sources.declared_with(subject) if is_code else (subject,)
        drawn = self._current_looks().drawn(filter, view)[1]
        frame = frame_cost(drawn, inverted, path) if function is None else None
        starts_threads = drawn.cost(functions).total != profile.cost(functions).total
        is_outside = view.focus is not None and not profile.cost(functions).total.samples
        if view.focus in functions or is_outside:
            # A focus cuts off its own callers, and all of a function that never ran under it.
            profile, view = self._look(filter, replace(view, focus=None))[1], replace(view, focus=None)
        location = sources.locations([subject])[0] if is_code else None
        return flame_report.stack_context(
            profile, view, functions, frame, location, is_outside, starts_threads
        )

    def _own_flags(self) -> Flags:
        own = np.zeros(len(self._trace.functions), np.bool_)
        own[list(self._own)] = True
        return own

    def forget_baseline(self) -> None:
        self._baseline = None

    def _look(self, chosen: Filter, view: View) -> tuple[Viewed, Profile]:
        return self._current_looks().whole(chosen, view)

    def _looks_at_baseline(self, trace: Trace, own: Flags) -> Looks:
        known = self._baseline
        if known is None or known[0] is not trace or not np.array_equal(known[1], own):
            known = self._baseline = (
                trace,
                own,
                Looks(trace, own, lambda part: Profile(scope_of(trace, part))),
            )
        return known[2]

    def _current_looks(self) -> Looks:
        own = self.sources.index.own_functions()
        if own != self._own:
            self._own = own
            self._looks = Looks(self._trace, self._own_flags(), self._profile_of)
        return self._looks


def _matches(viewed: Viewed, search: str) -> Flags:
    """The functions whose name holds every word."""
    functions, words = viewed.trace.functions, search.casefold().split()
    matches = np.ones(len(functions), np.bool_)
    for word in words:
        matches &= [word in function.name.casefold() for function in functions]
    if viewed.hidden is not None:
        matches[viewed.hidden] = False
    return matches


def _path(viewed: Viewed, path: Sequence[int]) -> Sequence[int]:
    for function in path:
        if not 0 <= function < len(viewed.trace.functions):
            raise UsageError(f"The view has no function with the id {function}")
    return path
