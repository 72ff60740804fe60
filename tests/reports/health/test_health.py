"""When the health report interrupts, and what it says."""

import pytest

from tests.support.etl_writer import EXE, ROOT, Etl
from tests.support.paths import ORDERS
from tests.support.sessions import note_codes, session_of, session_of_bytes


def sampled(first_us=1000, broken=0, circular=False, lost=0):
    etl = Etl().boot()
    etl.circular, etl.events_lost = circular, lost
    etl.program(0, 100, "App", 11)
    for number in range(100):
        etl.sampled(first_us + 1000 * number, 100, 11, EXE + 4, 0x999 if number < broken else ROOT)
    return etl.bytes()


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ({}, "ok", "Nothing serious"),
        ({"broken": 2}, "ok", "Nothing serious"),
        ({"broken": 20}, "limited", "stacks are broken"),
        ({"lost": 3}, "unreliable", "events were lost"),
        ({"circular": True}, "ok", "Nothing serious"),
        ({"first_us": 60_000_000}, "ok", "Nothing serious"),
        ({"circular": True, "first_us": 60_000_000}, "limited", "overwritten"),
    ],
)
def test_only_what_changes_the_answers_matters(options, status, words, tmp_path):
    session = session_of_bytes(sampled(**options), tmp_path)
    health = session.info()["health"]
    assert (health["status"], health["matters"]) == (status, status != "ok")
    assert bool(health["remedy"]) == health["matters"]
    assert words in health["summary"]
    assert ("wrapped-buffer" in note_codes(session)) == (words == "overwritten")


def test_it_tells_how_to_record_what_is_missing():
    answers = {row["topic"]: row for row in session_of(ORDERS / "gc-only.nettrace").health()["answers"]}
    assert answers["GC pauses"]["available"]
    assert not answers["CPU"]["available"]
    assert "dotnet-trace collect" in answers["CPU"]["label"]
    assert "hotlens recipe io" in answers["File I/O"]["label"]
