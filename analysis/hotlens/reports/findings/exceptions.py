"""Lines that throw so often that it must be part of their ordinary work."""

from hotlens.reports.findings.blame import Suspect
from hotlens.reports.findings.case import Case, Draft, location_of
from hotlens.reports.findings.words import main_tag, place_text, sentence, time_text, type_text

_FEWEST = 100
_LEAST_RATE = 20  # a second
_MOST_LINES = 3
_USUAL_COST_NS = 20_000  # of a throw and its catch; only for ranking


def exceptions(case: Case) -> list[Draft]:
    if (whole := case.samples("exceptions")) is None:
        return []
    least = max(_FEWEST, _LEAST_RATE * case.length_ns / 1e9)
    # Each await that an exception passes throws it again.
    is_rethrow = case.blame.below(whole, lambda each: "ExceptionDispatchInfo.Throw(" in each.name)
    origins = case.blame.by_line(whole.where(~is_rethrow), least)[:_MOST_LINES]
    if origins:
        return [_draft(case, suspect) for suspect in origins]
    passed = case.blame.by_line(whole.where(is_rethrow), least)  # from a library, on no stack of the user's
    return [_draft(case, min(passed, key=lambda each: each.samples.rows[0]))] if passed else []


def _draft(case: Case, suspect: Suspect) -> Draft:
    count, tag = suspect.samples.weight, main_tag(suspect.samples)
    rate = f", {count * 1e9 / case.length_ns:,.0f} a second" if case.length_ns else ""
    summary = f"{sentence(place_text(case, suspect))} threw {count:,} exceptions{rate}"
    summary += f", mostly {type_text(tag)}." if tag else "."
    cpu = case.samples("cpu")
    if cpu_ns := case.blame.weight_at(cpu, suspect) if cpu and suspect.line else 0:
        summary += f" It caused {time_text(cpu_ns)} of CPU time."
    return Draft(
        "exceptions",
        f"{case.name(suspect.function)} throws {count:,} exceptions",
        summary,
        "Test for the case instead of catching it, as with TryParse or TryGetValue, or return a result "
        "that says that it failed.",
        cpu_ns or None,
        case.selecting(metric="exceptions"),
        "flame",
        "callers",
        suspect.function,
        location_of(suspect),
        rank_ns=max(cpu_ns, count * _USUAL_COST_NS),
        arguments=[str(suspect.function)],
    )
