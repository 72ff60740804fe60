"""Samples of the runtime's sampler are held to the system's count of CPU time."""

import numpy as np
import pytest

from hotlens.formats.nettrace.cpu_clocks import Clock, Clocks, held_to_clocks

MS = 1_000_000


@pytest.mark.parametrize(("process_ms", "unsampled_ms"), [(500, 0), (800, 300), (30, 0)])
def test_a_thread_keeps_its_own_time_whatever_the_clock_of_its_process_says(process_ms, unsampled_ms):
    read_ns, time_ns = np.array([0, 1000 * MS]), np.arange(1, 1001) * MS
    thread, whole = (Clock(read_ns, np.array([0, ms * MS])) for ms in (500, process_ms))
    running = np.ones(1000, np.bool_)
    held, rest = held_to_clocks(
        time_ns,
        np.zeros(1000, np.int32),
        np.full(1000, MS),
        running,
        ~running,
        Clocks({0: thread}, whole, 0, 0),
    )
    assert (held.sum() / MS, rest.weight.sum() / MS) == pytest.approx((500, unsampled_ms), abs=0.01)
