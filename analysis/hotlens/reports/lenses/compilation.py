"""How V8 ran a function, as paragraphs of its hover: in which tiers, and why it left the fastest."""

from collections.abc import Sequence

import numpy as np

from hotlens.model.code import TIERS, Tier
from hotlens.model.notes import counted
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric
from hotlens.query.filter import Scope
from hotlens.query.profile import Profile
from hotlens.wording.text import markdown_code, markdown_list
from hotlens.wording.units import format_share

_TIER_NAMES = {
    Tier.UNKNOWN: "unknown",
    Tier.UNOPTIMIZED: "unoptimized",
    Tier.INTERPRETED: "interpreted",
    Tier.BASELINE: "baseline",
    Tier.MAGLEV: "Maglev",
    Tier.OPTIMIZED: "optimized",
    Tier.INLINED: "inlined into callers",
}
_DEOPTIMIZATIONS = 4


def compilation(profile: Profile, metric: Metric, functions: Sequence[int]) -> list[str]:
    scripts = [script for function in functions if (script := profile.scope.trace.functions[function].script)]
    if not scripts:
        return []
    parts = []
    weights = _self_by_tier(profile.scope, metric, functions)
    if weights.keys() - {Tier.UNKNOWN}:
        whole = sum(weights.values())
        shares = (
            f"{_TIER_NAMES[Tier(tier)]} {format_share(weight, whole)}" for tier, weight in weights.items()
        )
        parts.append(f"**Self time by tier** · {' · '.join(shares)}")
    found = sorted(
        (each for script in scripts for each in script.deoptimizations), key=lambda each: -each.count
    )
    if found:
        rows = [
            f"{markdown_code(each.reason)} · {markdown_code(each.kind)} at {markdown_code(each.place)}"
            f" · {counted(each.count, 'time')}"
            for each in found[:_DEOPTIMIZATIONS]
        ]
        times = counted(sum(each.count for each in found), "time")
        parts += [f"**Deoptimized** · {times} in the whole trace", markdown_list(rows, len(found))]
    return parts


def _self_by_tier(scope: Scope, metric: Metric, functions: Sequence[int]) -> dict[int, int]:
    """Weights by Tier, which is the body of a script's frame, heaviest first."""
    stacks, node_of_stack, rows = scope.trace.stacks, scope.tree.node_of_stack, scope.rows(metric)
    is_own = np.isin(scope.tree.function, functions)[node_of_stack[metric.stack[rows]]]
    stack, weight = metric.stack[rows][is_own], metric.weight[rows][is_own]
    # Frames that the view leaves out share their caller's node.
    while (hidden := (stack != ROOT) & (node_of_stack[stacks.parent[stack]] == node_of_stack[stack])).any():
        stack = np.where(hidden, stacks.parent[stack], stack)
    body = scope.trace.frames.body[stacks.frame[stack]] % TIERS
    weights = {each: int(weight[body == each].sum()) for each in np.unique(body).tolist()}
    return dict(sorted(weights.items(), key=lambda item: -item[1]))
