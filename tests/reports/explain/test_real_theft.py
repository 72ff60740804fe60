"""A real server GC on Linux, one of whose CPUs a busy process held during one of its collections."""

import json
import statistics

import pytest

from hotlens.reports.explain.document import pause_document
from tests.support.paths import FIXTURES
from tests.support.sessions import session_of


def recording(name):
    session = session_of(FIXTURES / f"stolen/{name}.nettrace.gz")
    planted = json.loads((FIXTURES / f"stolen/{name}.json").read_text())
    undisturbed = [session.explain(gc=number) for number in range(3, 9) if number != planted["gc"]]
    return session.explain(gc=planted["gc"]), undisturbed, planted


def test_the_thief_is_named_and_its_delay_is_what_the_pause_grew_by():
    result, undisturbed, planted = recording("root")
    assert (result["cause"], result["slowestHeap"], result["estimatedFromSamples"]) == (
        "stolen-cpu",
        1,
        False,
    )
    assert (result["culprits"][0]["process"], result["culprits"][0]["pid"]) == ("xz", planted["busyPid"])
    assert "xz" in result["summary"] and "Run xz" in result["advice"][0]
    grown_ms = result["pauseMs"] - statistics.median(each["pauseMs"] for each in undisturbed)
    delay_ms = sum(each["delayMs"] for each in result["culprits"] if each["process"] == "xz")
    assert delay_ms == pytest.approx(grown_ms, rel=0.2)
    assert {each["cause"] for each in undisturbed} == {"work"}
    assert "PerfView" not in pause_document(result).text


def test_without_privileges_the_theft_is_found_and_nobody_is_wrongly_blamed():
    result, undisturbed, _ = recording("user")
    assert (result["cause"], result["slowestHeap"]) == ("stolen-cpu", 1)
    # The JIT's thread may really have had a turn too.
    assert sum(each["delayMs"] for each in result["culprits"]) < 0.1 * result["stolenMs"]
    assert "another process" in result["summary"] and "CAP_PERFMON" in result["summary"]
    assert {each["cause"] for each in undisturbed} == {"work"}
