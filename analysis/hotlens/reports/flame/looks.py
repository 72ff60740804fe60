"""A trace as the views show it. The last few are remembered, since they stay while the selection moves."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from hotlens.binary.columns import Flags
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter, scope_of
from hotlens.query.narrowing import narrowed
from hotlens.query.profile import Profile
from hotlens.query.shortening import shortened
from hotlens.query.views import View, Viewed, apply_view

_REMEMBERED = 3
_Look = Callable[[Filter, View], tuple[Viewed, Profile]]


class Looks:
    def __init__(self, trace: Trace, own: Flags, profile_of: Callable[[Filter], Profile]) -> None:
        self.whole = whole = _look_at(trace, own, profile_of)
        """Of whole stacks, for the figures of functions, which must agree with the lenses."""

        @lru_cache(2)
        def of_short_stacks(keeps_start_up: bool) -> _Look:
            short = shortened(trace, own, keeps_start_up)
            return (
                whole
                if short is trace
                else _look_at(short, own, lambda chosen: Profile(scope_of(short, chosen)))
            )

        self._of_short_stacks = of_short_stacks

    def drawn(self, chosen: Filter, view: View) -> tuple[Viewed, Profile]:
        """Of the stacks that a graph shows. Ids are the same in both."""
        look = self.whole if _is_drawn_whole(chosen, view) else self._of_short_stacks(view.focus is not None)
        return look(chosen, view)


def _is_drawn_whole(chosen: Filter, view: View) -> bool:
    """The user's code and what it calls directly have nothing to shorten."""
    return chosen.raw_stacks or view.only_mine


def _look_at(trace: Trace, own: Flags, profile_of: Callable[[Filter], Profile]) -> _Look:
    view_of = lru_cache(_REMEMBERED)(lambda raw, view: apply_view(trace, raw, view, own))

    narrow = lru_cache(_REMEMBERED)(lambda part, view: narrowed(view_of(part.raw_stacks, view).trace, part))

    @lru_cache(_REMEMBERED)
    def look(chosen: Filter, view: View) -> tuple[Viewed, Profile]:
        viewed, at_any_time = view_of(chosen.raw_stacks, view), replace(chosen, from_ms=None, to_ms=None)
        if chosen != at_any_time and (part := narrow(at_any_time, view)) is not viewed.trace:
            return viewed, Profile(scope_of(part, chosen))
        return viewed, profile_of(chosen) if view == View() else Profile(scope_of(viewed.trace, chosen))

    return look
