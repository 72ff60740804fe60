"""How V8 ran a function, as paragraphs of its hover: in which tiers, and why it left the fastest."""

from collections.abc import Sequence

from hotlens.model.code import Tier
from hotlens.model.notes import counted
from hotlens.model.trace import Metric
from hotlens.query.profile import Profile
from hotlens.reports.lenses.bodies import self_by_body
from hotlens.wording.text import markdown_code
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
    weights = self_by_body(profile.scope, metric, functions)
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
            f"- {markdown_code(each.reason)} · {markdown_code(each.kind)} at {markdown_code(each.place)}"
            f" · {counted(each.count, 'time')}"
            for each in found[:_DEOPTIMIZATIONS]
        ]
        if len(found) > _DEOPTIMIZATIONS:
            rows.append(f"- and {len(found) - _DEOPTIMIZATIONS:,} more")
        times = counted(sum(each.count for each in found), "time")
        parts += [f"**Deoptimized** · {times} in the whole trace", "\n".join(rows)]
    return parts
