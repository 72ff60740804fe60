"""What keeps a huge trace within memory changes no total."""

import random

import pytest

from hotlens import Filter
from hotlens.formats.devtools import profiles, summing
from tests.support.invariants import check_main_answers
from tests.support.sessions import folded_stacks, note_codes, rows_by_name
from tests.support.trace_events import (
    COLLECTOR,
    LABEL,
    NODES,
    PROGRAM,
    START,
    STATES,
    WEIGH,
    chunk,
    event,
    head,
    opened,
)


def figures(session):
    return [
        (
            folded_stacks(session, chosen),
            {name: row["self"] for name, row in rows_by_name(session, chosen).items()},
        )
        for chosen in (Filter(metric="cpu"), Filter(metric="wall"))
    ]


@pytest.mark.parametrize(("most_rows", "notes"), [(10**6, set()), (600, {"summed-samples"})])
def test_stretches_and_sums_keep_totals_and_counts(most_rows, notes, monkeypatch, tmp_path):
    draw, events = random.Random(1), [head()]
    for number in range(40):
        samples = [*draw.choices([WEIGH, LABEL], k=38), COLLECTOR, WEIGH, *[PROGRAM] * 20]
        lines = [draw.randrange(1, 4) * (node in (WEIGH, LABEL)) for node in samples]
        start = START + 1000 + 60_000 * number
        events += [
            event("RunTask", ts=start, dur=40_000, tdur=20_000),
            event("MinorGC", ts=start + 38_000, dur=900),
            chunk(samples, nodes=[] if number else NODES + STATES, lines=lines, ts=start + 60_000),
        ]
    whole = opened(events, tmp_path)
    monkeypatch.setattr(profiles, "_MOST_AT_ONCE", 500)
    monkeypatch.setattr(summing, "MOST_ROWS", most_rows)
    bounded = opened(events, tmp_path)
    assert (figures(bounded), bounded.gc(), note_codes(bounded)) == (figures(whole), whole.gc(), notes)
    assert len(bounded.trace.every_sample.weight) <= min(most_rows + 80, 2400)
    check_main_answers(bounded)
