"""Why a declaration or a file has no lens.

That no sampled function matches a declaration does not show that its code has no samples: it may have run
under another name, inside its callers, or in frames without a name.
"""

from collections.abc import Sequence
from dataclasses import replace

from hotlens.model.trace import Trace
from hotlens.query.filter import Filter, scope_of
from hotlens.query.profile import Profile
from hotlens.recipes.remedies import record_inlining
from hotlens.wording import phrases
from hotlens.wording.inlining import is_hidden

_LISTED = 3
_UNNAMED = ("no-rundown", "unresolved-frames")


def without_samples(trace: Trace, title: str) -> str:
    remedies = [note.remedy for note in trace.notes if note.code == "no-samples"]
    return " ".join([f"{title} has {phrases.NO_SAMPLES}.", *remedies])


def lacking_names(trace: Trace) -> str:
    """Why no .NET method is named, if none is."""
    if trace.functions.is_managed.any():
        return ""
    return " ".join(note.message for note in trace.notes if note.code == "no-rundown")


def unmatched(trace: Trace, subject: str, is_as_built: bool, is_managed: bool) -> str:
    causes = (
        "did not run, or ran too briefly" if is_managed else "did not run, ran too briefly, or was inlined"
    )
    finding = "The trace has no samples that match" if is_as_built else "No sampled function matches"
    parts = [f"{finding} {subject}. Either it {causes}."]
    if not is_as_built:
        parts.append("Or it has been renamed or moved since the recording.")
    if is_managed:
        parts.append(_maybe_inlined(trace))
    if unnamed := [note.message for note in trace.notes if note.code in _UNNAMED]:
        parts.append(f"Or it is among the code without a name: {unnamed[0]}")
    return " ".join(parts)


def _maybe_inlined(trace: Trace) -> str:
    if trace.has_note("no-inline-data"):
        return (
            "Or the JIT inlined it, and its cost hides in the self cost of its callers: this trace does not "
            f"say what was inlined. {record_inlining(trace)}"
        )
    return (
        "Or the JIT inlined it and left no code of its own, as with one short expression. Its cost is then "
        "on the lines that call it."
    )


def maybe_renamed(profile: Profile, subject: str, strays: Sequence[int]) -> str:
    return (
        f"No sampled function matches {subject} as it is declared now. {strays_text(profile, strays)} "
        "If this code was renamed, moved or given other parameters, undo that or record again. "
        "Otherwise it may not have run, or may have been inlined."
    )


def strays_text(profile: Profile, strays: Sequence[int]) -> str:
    """Names the hottest, since the cost that lost its lens is what the user is looking for."""
    metric, total = profile.scope.metric, profile.function_total
    assert metric is not None
    names = []
    for function in sorted(strays, key=lambda each: -int(total.weight[each]))[:_LISTED]:
        name, weight = profile.scope.trace.functions[function].short_name, int(total.weight[function])
        names.append(f"{name} ({phrases.weight_text(metric, weight)})" if weight else name)
    more = f" and {len(strays) - _LISTED:,} more" if len(strays) > _LISTED else ""
    return f"No single declaration fits the sampled {', '.join(names)}{more}."


def not_selected(profile: Profile, subject: str, functions: Sequence[int]) -> str:
    """For functions that are bound, and that the selection does not show."""
    scope, metric = profile.scope, profile.scope.metric
    assert metric is not None
    trace, where = scope.trace, phrases.scope_label(scope)
    parts = [f"The trace shows no {metric.id} samples of {subject} in {where}."]

    def has_cost(chosen: Filter) -> bool:
        return bool(Profile(scope_of(trace, chosen)).cost(functions).total.samples)

    whole = Filter(metric=metric.id, raw_stacks=scope.filter.raw_stacks)
    if has_cost(whole):
        parts.append("There are some outside this selection.")
    elif others := [each.id for each in trace.metrics if has_cost(replace(whole, metric=each.id))]:
        parts.append(f"Choose another metric: {', '.join(others)}.")
    elif has_cost(replace(whole, raw_stacks=not whole.raw_stacks)):
        parts.append(f"There are some with raw stacks {'off' if whole.raw_stacks else 'on'}.")
    if is_hidden(trace, functions):
        parts.append("The JIT inlined it, and those copies count as the self cost of its callers.")
    return " ".join(parts)
