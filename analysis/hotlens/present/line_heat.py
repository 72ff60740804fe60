"""The cost of lines, as JSON."""

from hotlens.model.recipes import see_recipe
from hotlens.model.trace import Metric, Sampler, Trace
from hotlens.present import wording
from hotlens.present.reports import Json
from hotlens.present.units import format_share, value_of
from hotlens.query.lines import LineCosts
from hotlens.query.profile import Amount, Profile

NO_MAPS = f"The trace has no IL-to-native maps, so it has no lines. {see_recipe('cpu')}"
NO_TOKENS = "The trace knows these methods only by name, as under collect-linux, so it has no lines."
NO_POSITIONS = "The trace does not tell which lines of these functions ran."
PRECOMPILED = "The trace has no IL-to-native map of these functions; precompiled (ReadyToRun) code has none."
NO_SOURCE = (
    "Lines need the source as it was built or run, with its PDB or source map, and vanish when edited."
)

_MOST_LINES = 4000
_NOTABLE_SHARE = 0.05
_OPTIMIZED = "In optimized code, cost may show on a neighbouring line."
_SAFE_POINTS = (
    "EventPipe samples a thread where the runtime can stop it, so lines are biased towards safe points "
    "such as calls, allocations and loop ends."
)
_ONLY_SELF = (
    "A .cpuprofile tells only a line's own cost, without its calls, and only for the whole recording: "
    "in a range, a function's cost is divided as it was overall."
)


def rows(profile: Profile, metric: Metric, costs: LineCosts) -> list[Json]:
    shown = costs.total or costs.self
    hottest, whole = int(shown.weight.max(initial=0)), profile.whole.weight
    found = []
    for row in sorted((-shown.weight).argsort(kind="stable")[:_MOST_LINES].tolist()):
        own, amount = costs.self.at(row), shown.at(row)
        if amount.weight == 0:
            continue
        share = format_share(amount.weight, whole, metric.estimated)
        label = f"{share} · {wording.weight_text(metric, amount.weight)}"
        found.append(
            {
                "line": int(costs.line[row]),
                "self": value_of(metric, own.weight),
                "total": value_of(metric, amount.weight) if costs.total else None,
                "selfSamples": own.samples,
                "totalSamples": amount.samples if costs.total else None,
                "share": amount.weight / whole,
                "heat": amount.weight / hottest,
                "label": label if costs.total else f"{label} self",
            }
        )
    return found


def caveat(trace: Trace, metric: Metric, without_line: Amount, whole: Amount) -> str:
    parts = [_SAFE_POINTS] if metric.sampler == Sampler.RUNTIME else []
    parts.append(_ONLY_SELF if trace.line_ticks else _OPTIMIZED)
    if without_line.weight > _NOTABLE_SHARE * whole.weight:
        share = format_share(without_line.weight, whole.weight)
        parts.append(
            f"{share} of these functions' cost has no known line, so lines may cost more than shown."
        )
    return " ".join(parts)
