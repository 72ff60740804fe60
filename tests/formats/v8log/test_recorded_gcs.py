"""Pairs the GCs that Node logged with those that samples show."""

from itertools import pairwise

import numpy as np

from hotlens.formats.v8log.recorded_gcs import _fitted, _Sized
from hotlens.runtimes.v8.measured_gcs import Pause


def test_two_gcs_with_no_other_work_between_them_each_get_their_sizes():
    ms = 10**6
    inside = np.array([*range(10, 160), *range(190, 315)]) * ms
    sampled = [Pause(10 * ms, 160 * ms, 0, 0, -1), Pause(190 * ms, 315 * ms, 0, 0, -1)]
    sized = [_Sized("major", 166 * ms, 9, 7), _Sized("major", 143 * ms, 7, 5)]
    pauses = _fitted(sampled, sized, inside, np.array([9, 335]) * ms)
    assert [(each.bytes_before, each.bytes_after) for each in pauses] == [(9, 7), (7, 5)]


def test_gcs_in_a_row_and_one_that_fits_nowhere_leave_the_others_their_sizes():
    ms = 10**6
    spans = [(10, 30), (50, 69), (100, 231), (250, 255)]
    inside = np.concatenate([np.arange(start, end + 1) for start, end in spans]) * ms
    outside = np.array([9, 32, 49, 71, 99, 240, 249, 268]) * ms
    sampled = [Pause(start * ms, end * ms, 0, 0, -1) for start, end in spans]
    sized = [_Sized("minor", length * ms, 0, length) for length in (10, 11, 16, 136)]
    pauses = _fitted(sampled, sized, inside, outside)
    assert {each.start_ns // ms: each.bytes_after for each in pauses if each.start_ns >= 100 * ms}[100] == 136
    assert all(one.end_ns <= other.start_ns for one, other in pairwise(pauses))
    assert [each.bytes_after for each in _fitted(sampled[:1], sized[:2], inside, outside)] == [10, 11]
