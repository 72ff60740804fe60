"""What holds of the answers about any trace that opens, however damaged its file was."""

import json

import pytest

from hotlens import Filter
from hotlens.session.requests import checked

ALL = 10**6
"""As a limit."""


def sendable(answer):
    """Raises for what an editor cannot be sent: NaN, a numpy value, half of a character."""
    json.dumps(answer, allow_nan=False, ensure_ascii=False).encode()
    return answer


def check_samples(session, chosen):
    """Every view divides up the same total. Returns all the functions."""
    top = sendable(session.top(chosen, limit=ALL))
    rows, total = top["functions"], pytest.approx(top["total"] or 0)
    assert sum(row["self"] for row in rows) == total
    assert sum(row["selfSamples"] for row in rows) == top["samples"]
    for row in rows:
        assert 0 <= row["selfSamples"] <= row["totalSamples"] <= top["samples"]
        assert 0 <= row["self"] <= row["total"] <= top["total"]
    assert sum(stack["value"] for stack in session.stacks(chosen, limit=ALL)["stacks"]) == total
    assert sum(node["total"] for node in session.tree(chosen, depth=1, limit=ALL)["nodes"]) == total
    values = sendable(session.timeline(chosen, buckets=17))["values"]
    if top["samples"]:
        assert (values is not None) == session.trace.has_times
    assert values is None or sum(values) == total
    return top


def check_collections(session):
    """The total is the sum of the pauses listed. Returns those."""
    report = sendable(session.gc(limit=ALL))
    assert len(report["collections"]) == (report["count"] or 0)
    rows = [*report["collections"], *report["otherPauses"]]
    pauses = [row["pauseMs"] for row in rows if row["pauseMs"] is not None]
    assert min(pauses, default=0) >= 0
    assert sum(pauses) == pytest.approx(report["totalPauseMs"] or 0)
    return rows


def check_main_answers(session):
    default_metric = sendable(session.info())["metrics"][:1]
    assert check_samples(session, Filter())["samples"] <= sum(metric["samples"] for metric in default_metric)
    check_collections(session)


def check_findings(session, *arguments):
    """Each is whole, and its filter selects something."""
    report = sendable(session.report(*arguments))
    assert len(report["findings"]) <= 10
    for finding in report["findings"]:
        assert finding["kind"] in report["checked"]
        assert finding["title"] and finding["summary"] and finding["advice"]
        assert (finding["place"] is None) == (finding["location"] is None)
        evidence = session.top(checked("filter", finding["filter"], Filter), limit=1)
        if finding["view"] == "flame" and "metric" in finding["filter"]:
            assert evidence["samples"], finding
    return report
