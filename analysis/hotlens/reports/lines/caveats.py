"""How far the cost of lines can be trusted, and why lines are withheld."""

from collections.abc import Mapping, Sequence

from hotlens.model.trace import Metric, Sampler, Trace
from hotlens.query.profile import Profile
from hotlens.recipes.tools import see_recipe
from hotlens.wording.text import printable
from hotlens.wording.units import format_share

NO_MAPS = f"The trace has no IL-to-native maps, so it has no lines. {see_recipe('cpu')}"
NO_TOKENS = (
    "The trace knows these methods only by name, as under collect-linux or perf, so it has no lines. "
    "A recording by hotlens record has them."
)
NO_POSITIONS = "The trace does not tell which lines of these functions ran."
ONLY_CALLS = (
    "The profile tells only a line's own cost, and all the cost of these functions is in their calls."
)
PRECOMPILED = (
    "No sample of these methods has a place in an IL-to-native map. Precompiled (ReadyToRun) code has no "
    "map, and a prolog has no line."
)
CHANGED = (
    "This file has changed since the recording, and lines need the source as it was built or run. "
    "Restore that text, or record again."
)
NO_STATEMENTS = (
    "The samples of these methods cannot be placed on a statement of this file. The JIT may have merged "
    "statements, or the PDB may not prove that this is the text that was built."
)
NO_SCRIPT_LINES = (
    "The lines that V8 recorded do not single out lines of these functions. A .cpuprofile has no columns "
    "and no scripts, so it has no lines for code that is minified, or that a loader compiled: use `hotlens "
    "record`. An edit before the trace was opened does this too."
)
OTHER_LINES = (
    "The lines that were recorded are not code of these functions. They may be those of inlined code, or the "
    "file may have changed since the recording."
)

_NOTABLE_SHARE = 0.05
_NAMED = 3
_OPTIMIZED = "In optimized code, cost may show on a neighbouring line."
_SAFE_POINTS = (
    "EventPipe samples a thread where the runtime can stop it, so lines are biased towards safe points "
    "such as calls, allocations and loop ends."
)
_ONLY_SELF = "The profile tells only a line's own cost, without its calls."
_ONLY_OVERALL = (
    "A .cpuprofile tells only a line's own cost, without its calls, and only for the whole recording: "
    "in a range, a function's cost is divided as it was overall."
)
_FUNCTIONS_INSTEAD = "`hotlens top --sort caused` ranks whole functions, which needs no lines."
_RECORD_LINES = "For .NET and Node, a recording by `hotlens record` has lines."


def without_pdb(module: str, problems: Sequence[str]) -> str:
    found = f"Lines need the source as it was built and {module}.pdb of that build, which was not found."
    remedy = "Put the PDB beside the trace, in the workspace or under symbolPaths."
    return printable(" ".join([found, *(f"{each.removesuffix('.')}." for each in problems[:1]), remedy]))


def caveat(profile: Profile, metric: Metric, without_line: Mapping[int, int], is_stale: bool) -> str:
    """`without_line` has the weight that each of the file's functions has on no line."""
    trace = profile.scope.trace
    parts = _biases(trace, metric)
    whole = (profile.function_self if trace.line_ticks else profile.function_total).weight
    # A function that is all but cold is not worth a warning, however much of it lacks a line.
    least = _NOTABLE_SHARE * max(int(profile.function_self.weight[each]) for each in without_line)
    notable = [each for each, lost in without_line.items() if lost > max(_NOTABLE_SHARE * whole[each], least)]
    if notable:
        notable.sort(key=lambda each: -without_line[each])
        shares = [
            f"{format_share(without_line[each], int(whole[each]))} of {trace.functions[each].short_name}"
            for each in notable[:_NAMED]
        ]
        more = f", and part of {len(notable) - _NAMED:,} more" if len(notable) > _NAMED else ""
        parts.append(
            f"Some cost has no known line, so lines may cost more than shown: {', '.join(shares)}{more}."
        )
        if is_stale:
            parts.append("Lines that were edited since the recording have none.")
    return printable(" ".join(parts))


def of_hot_lines(profile: Profile, metric: Metric, without_line: Mapping[int, int]) -> str:
    """`without_line` has the weight that functions cause on no known line."""
    trace, whole = profile.scope.trace, profile.whole.weight
    parts, lost = _biases(trace, metric), sum(without_line.values())
    if lost > _NOTABLE_SHARE * whole:
        worst = max(without_line, key=lambda each: without_line[each])
        parts.append(
            f"The workspace's code causes another {format_share(lost, whole)} on no known line, "
            f"{format_share(without_line[worst], whole)} in {trace.functions[worst].short_name}. "
            f"{_FUNCTIONS_INSTEAD}"
        )
    return printable(" ".join(parts))


def no_hot_lines(withheld: str | None) -> str:
    """`withheld` is why the file that causes most has no lines, if it has none."""
    if withheld in (None, NO_POSITIONS, ONLY_CALLS):
        withheld = f"{withheld or NO_POSITIONS} {_RECORD_LINES}"
    elif withheld == CHANGED:
        withheld = CHANGED.replace("This file", "The source")
    return f"{withheld} {_FUNCTIONS_INSTEAD}"


def _biases(trace: Trace, metric: Metric) -> list[str]:
    parts = [_SAFE_POINTS] if metric.sampler == Sampler.RUNTIME else []
    only_own = _ONLY_SELF if trace.frames.line.max(initial=0) > 0 else _ONLY_OVERALL
    return [*parts, only_own if trace.line_ticks else _OPTIMIZED]
