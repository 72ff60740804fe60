"""Which changes a table lists, and in which order: of functions or of groups, all or those searched for."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.model.code import Function
from hotlens.query.filter import scope_of
from hotlens.query.profile import Profile
from hotlens.query.views import Grouping, View, Viewed, apply_view
from hotlens.reports.compare.comparison import Comparison, Row
from hotlens.reports.compare.matching import UNMATCHED, Matching
from hotlens.reports.compare.results import DiffSort


@dataclass(frozen=True)
class Listing:
    group: Grouping = "function"
    own: tuple[Collection[int], Collection[int]] | None = None
    """To list only the workspace's code: its functions in the baseline and in the trace."""
    search: str = ""
    sort: DiffSort = "significance"
    reverse: bool = False


def listed(comparison: Comparison, listing: Listing, leading: Collection[int]) -> tuple[Comparison, Longs]:
    """The rows, and the comparison that they are of."""
    sides = comparison.before, comparison.after
    own = [np.ones(len(side.scope.trace.functions), np.bool_) for side in sides]
    for flags, functions in zip(own, listing.own or (), strict=False):
        flags[:] = np.isin(np.arange(len(flags)), list(functions))
    if listing.group != "function":
        view = View(group=listing.group, only_mine=listing.own is not None)
        views = [
            apply_view(side.scope.trace, side.scope.filter.raw_stacks, view, flags)
            for side, flags in zip(sides, own, strict=True)
        ]
        comparison, own, leading = _of_groups(comparison, *views), [each.own for each in views], ()
    rows = comparison.ranked(leading)
    old, new = comparison.functions_of(rows)
    was_own, is_own = (np.append(flags, False) for flags in own)  # the last is for UNMATCHED
    rows = rows[np.where(new == UNMATCHED, was_own[old], is_own[new])]
    if words := listing.search.casefold().split():
        names = [function.name.casefold() for function in _functions(comparison, rows)]
        rows = rows[np.array([all(word in name for word in words) for name in names], np.bool_)]
    return comparison, _sorted(comparison, rows, listing)


def _of_groups(comparison: Comparison, old: Viewed, new: Viewed) -> Comparison:
    """Groups are matched by name."""
    rows = {group.name: row for row, group in enumerate(old.trace.functions)}
    in_baseline = np.array([rows.get(group.name, UNMATCHED) for group in new.trace.functions], np.int64)
    matching = Matching(in_baseline, *(np.zeros(len(each.trace.functions), np.bool_) for each in (new, old)))
    before = Profile(scope_of(old.trace, comparison.before.scope.filter))
    after = Profile(scope_of(new.trace, comparison.after.scope.filter))
    return comparison.regrouped(before, after, matching, _unjudged_groups(comparison, new))


def _unjudged_groups(comparison: Comparison, new: Viewed) -> Flags:
    """A group cannot be judged if the two sides measured one of its functions in different ways."""
    assert new.group_of is not None
    functions = np.flatnonzero(comparison.unjudged_functions & (comparison.after.function_total.samples > 0))
    return np.isin(np.arange(len(new.trace.functions)), new.group_of[functions])


def _functions(comparison: Comparison, rows: Longs) -> list[Function]:
    before, after = (side.scope.trace.functions for side in (comparison.before, comparison.after))
    old, new = (ids.tolist() for ids in comparison.functions_of(rows))
    return [before[was] if now == UNMATCHED else after[now] for was, now in zip(old, new, strict=True)]


def _sorted(comparison: Comparison, rows: Longs, listing: Listing) -> Longs:
    if listing.sort == "name":
        names = [function.short_name.casefold() for function in _functions(comparison, rows)]
        rows = rows[sorted(range(len(rows)), key=names.__getitem__)]
    if listing.sort in ("significance", "name"):
        return rows[::-1] if listing.reverse else rows
    figures = np.array([_figure(comparison.row(row), listing.sort) for row in rows.tolist()], np.float64)
    # An unknown figure is NaN, which comes last either way.
    return rows[np.argsort(figures if listing.reverse else -figures, kind="stable")]


def _figure(row: Row, sort: DiffSort) -> float | None:
    before, after, change, _, is_judged = row.total
    if sort == "change":
        return np.inf if is_judged and before == 0 and after else change
    return before if sort == "before" else after
