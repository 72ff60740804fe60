"""The array types that tables are made of."""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.int32]
Longs = NDArray[np.int64]

UNKNOWN = -1
"""In a column of counts or lengths: the trace cannot tell. Reported as null, never as 0."""


def expand_ranges(starts: Longs, counts: Longs) -> Longs:
    """start, start + 1, ... for each range, end to end."""
    expanded: Longs = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    expanded += np.arange(len(expanded))
    return expanded
