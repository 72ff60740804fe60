"""The hooks' notes may hold anything."""

import random

import pytest

from hotlens import Filter, open_trace
from hotlens.formats.v8log.specimen import note_lines, specimen
from hotlens.store.parsing import parse_trace


def log_with(path, events, **fields):
    note = {
        "version": 1,
        "first": 10,
        "startUs": 1900,
        "events": events,
        "texts": [],
        "frames": "",
        "stacks": "",
    }
    path.write_bytes(
        specimen() + "".join(f"{line}\n" for line in note_lines("tasks", note | fields)).encode()
    )
    return path


@pytest.mark.parametrize(
    "fields", [{"version": 2}, {"first": 99}, {"stacks": "7 7"}, {"frames": "x"}, {"texts": 1}]
)
def test_a_bad_note_costs_only_what_follows(tmp_path, fields):
    session = open_trace(log_with(tmp_path / "v8.log", "11 1 0 1 12 1 1 0", **fields))
    assert session.requests()["count"] == 1
    assert session.trace.has_note("damaged")
    assert session.waterfall(Filter(request=1))["request"]["route"] == "/orders/{id}"


def test_events_in_any_order_make_a_sound_trace(tmp_path):
    for seed in range(60):
        pick = random.Random(seed).randrange
        events = " ".join(f"{pick(17)} {pick(3000)} {pick(6)} {pick(4)}" for _ in range(pick(400)))
        trace = parse_trace(log_with(tmp_path / "v8.log", events))  # which validates it
        assert (trace.requests.end_ns >= trace.requests.start_ns).all()
        assert (trace.segments.end_ns >= trace.segments.start_ns).all()
