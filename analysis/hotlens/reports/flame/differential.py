"""How each frame of a flame graph differs from the same stack in a baseline."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.model.trace import Trace
from hotlens.query.profile import Amounts, Profile
from hotlens.query.views import View, Viewed, groups
from hotlens.reports.compare.comparison import Change, Comparison
from hotlens.reports.compare.matching import UNMATCHED
from hotlens.reports.compare.noise import discoveries
from hotlens.reports.flame.graph import Flame
from hotlens.reports.flame.looks import Looks


def baseline_view(
    comparison: Comparison, view: View, own: Flags, looks_at: Callable[[Trace, Flags], Looks]
) -> tuple[Viewed, Profile, Longs]:
    """The baseline as seen through the trace's view, and for each of its functions the trace's, or -1."""
    before, after = comparison.before.scope, comparison.after.scope
    in_baseline = comparison.matching.in_baseline
    own_before = np.zeros(len(before.trace.functions), np.bool_)
    own_before[in_baseline[own & (in_baseline != UNMATCHED)]] = True
    count = len(own_before)
    if view.is_grouped:
        old, new = (groups(scope.trace, view.group)[0] for scope in (before, after))
        rows = {name: row for row, name in enumerate(old)}
        in_baseline, count = np.array([rows.get(name, UNMATCHED) for name in new], np.int64), len(old)
    in_baseline = np.append(in_baseline, count)  # what a view leaves over
    match = np.full(count + 1, UNMATCHED)
    match[in_baseline[in_baseline != UNMATCHED]] = np.flatnonzero(in_baseline != UNMATCHED)

    def there(function: int) -> int:
        """No stack holds the id `count`, so it stands for a function that the baseline lacks."""
        return count if in_baseline[function] == UNMATCHED else int(in_baseline[function])

    focus = None if view.focus is None else there(view.focus)
    translated = replace(view, fold=tuple(map(there, view.fold)), focus=focus)
    return *looks_at(before.trace, own_before).drawn(before.filter, translated), match


def frame_changes(comparison: Comparison, viewed: Viewed, graph: Flame, before: Amounts) -> list[Change]:
    """A frame's change is significant only if its function's is too, as the lens says: a frame's own
    samples are tested as if independent, which alone would call too much a change."""
    if not comparison.is_possible or comparison.samplers_differ:
        return [Change(None, after, None, False) for after in graph.total.weight.tolist()]
    moved, doubtful = _functions_that_moved(comparison, viewed, graph)
    expected, after = before.weight * comparison.scale, graph.total.weight
    squares = [
        side.weight.astype(np.float64) ** 2 / np.maximum(side.samples, 1) for side in (before, graph.total)
    ]
    variance = squares[0] * comparison.scale**2 + squares[1] + (comparison.drift * expected) ** 2
    significant = moved[graph.function] & (variance > 0)
    scores = (after - expected)[significant] / np.sqrt(variance[significant])
    significant[significant] = discoveries(scores)
    unknown = doubtful[graph.function]
    for row in range(1, len(unknown)):
        unknown[row] |= unknown[graph.parent[row]]
    return [
        Change(None, now, None, False)
        if is_unknown
        else Change(was, now, now / (was * comparison.scale) - 1 if was else None, stands_out)
        for was, now, stands_out, is_unknown in zip(
            before.weight.tolist(), after.tolist(), significant.tolist(), unknown.tolist(), strict=True
        )
    ]


def _functions_that_moved(comparison: Comparison, viewed: Viewed, graph: Flame) -> tuple[Flags, Flags]:
    """Those of the view that changed beyond noise, and those whose match is in doubt. The root is last."""
    count = len(viewed.trace.functions)
    moved, doubtful = np.zeros(count + 1, np.bool_), np.zeros(count + 1, np.bool_)
    sampled = np.flatnonzero(comparison.after.function_total.samples)
    shown = sampled if viewed.group_of is None else viewed.group_of[sampled]
    drawn = np.isin(shown, graph.function)
    for function, shown_as in zip(sampled[drawn].tolist(), shown[drawn].tolist(), strict=True):
        change = comparison.of([function])
        moved[shown_as] |= change.significant
        doubtful[shown_as] |= not change.is_judged
    if viewed.group_of is None:
        doubtful[np.flatnonzero(comparison.matching.doubtful)] = True
    moved[-1] = comparison.whole.significant
    return moved, doubtful
