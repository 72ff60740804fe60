"""Fills in the fields that many results share."""

from hotlens.binary.columns import Longs
from hotlens.errors import UsageError
from hotlens.model.code import NO_MODULE
from hotlens.model.notes import Note
from hotlens.model.trace import Metric, Trace
from hotlens.query.profile import Cost, Profile
from hotlens.reports.results import CostFields, FunctionName, NoteFields, Totals
from hotlens.wording import phrases
from hotlens.wording.units import value_of


def totals(profile: Profile) -> Totals:
    metric = profile.scope.metric
    whole = phrases.whole_label(profile)
    return {
        "metric": metric.id if metric else None,
        "unit": metric.unit if metric else None,
        "estimated": metric.estimated if metric else False,
        "samples": profile.whole.samples,
        "total": value_of(metric, profile.whole.weight) if metric else None,
        "summary": f"{whole[0].upper()}{whole[1:]}. {phrases.load_label(profile) or ''}".strip(),
    }


def metric_with_functions(profile: Profile) -> Metric:
    """For a question about one function."""
    if profile.scope.metric is None:
        raise UsageError(f"The trace has {phrases.NO_SAMPLES}, and so no functions")
    return profile.scope.metric


def function_name(trace: Trace, function: int) -> FunctionName:
    found = trace.functions[function]
    module = None if found.module == NO_MODULE else trace.modules[found.module].name
    return {"id": function, "name": found.name, "shortName": found.short_name, "module": module}


def cost_fields(metric: Metric, cost: Cost) -> CostFields:
    return {
        "self": value_of(metric, cost.self.weight),
        "total": value_of(metric, cost.total.weight),
        "selfSamples": cost.self.samples,
        "totalSamples": cost.total.samples,
    }


def compact_values(metric: Metric | None, weights: Longs) -> list[float]:
    """Most of a long column may be zeros, and 0 is shorter in JSON than 0.0."""
    return [value_of(metric, weight) if metric and weight else 0 for weight in weights.tolist()]


def note_fields(note: Note) -> NoteFields:
    return NoteFields(
        code=note.code, severity=note.severity, message=note.message, remedy=note.remedy, count=note.count
    )
