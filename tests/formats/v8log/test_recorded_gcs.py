"""Pairs the GCs that Node logged with those that samples show."""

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
