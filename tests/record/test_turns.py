"""Of what ran on the machine, a recording keeps only what ran during its process's GC pauses."""

import random

import numpy as np
import pytest

from hotlens.formats.nettrace.recorder_events import TURN_ROW, UNKNOWN_TID
from hotlens.record.kernel.turns import NEVER, PauseTurns

END = 2000


def holder(rows, cpu, ticks):
    before = [row for row in rows if row[2] == cpu and row[0] <= ticks]
    # Of rows at one moment, the last holds.
    return max(reversed(before), key=lambda row: row[0])[1] if before else UNKNOWN_TID


@pytest.mark.parametrize("seed", range(20))
def test_turns_in_pauses_are_kept_and_no_other_thread_is_told_of(seed):
    rng = random.Random(seed)
    moments = sorted(rng.sample(range(1, END), 150))
    turns = [(ticks, 100 + number, rng.randrange(2)) for number, ticks in enumerate(moments)]
    edges = sorted(rng.sample(sorted(set(range(1, END)) - set(moments)), 8))
    paused = [
        ticks for start, end in zip(edges[::2], edges[1::2], strict=True) for ticks in range(start, end)
    ]

    keeper, kept = PauseTurns(), []
    for now in range(0, END, 100):
        for number, ticks in enumerate(edges):
            if now <= ticks < now + 100:
                keeper.note_pause(ticks, number % 2 == 0)
        batch = np.array([turn for turn in turns if now <= turn[0] < now + 100], TURN_ROW)
        kept += keeper.take(batch, now - 100).tolist()
    kept += keeper.take(np.empty(0, TURN_ROW), NEVER).tolist()

    truth = [holder(turns, cpu, ticks) for ticks in paused for cpu in (0, 1)]
    assert [holder(kept, cpu, ticks) for ticks in paused for cpu in (0, 1)] == truth
    assert {row[1] for row in kept} - {UNKNOWN_TID} == set(truth) - {UNKNOWN_TID}
