"""An await that no stack shows: all that is known is where it lies among the other awaits of its method.

.NET logs the place of a method's first await, and of every await of a Task, but not that of a later await of
a channel, a socket or a pipe. The source may leave only one await that it can have been. Its frame has UNTOLD
as its IL offset, and the rest packed into its offset.
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs

UNTOLD = 2**29
_BITS = (20, 20, 2, 4, 4)


class UntoldAwait(NamedTuple):
    """Each is -1 where it is not known, or too large."""

    after: int  # the IL offset of the last await before it that has a place
    before: int
    may_repeat: int  # 1 if a loop can come back to the await at `after` without that being told
    ordinal: int  # among the untold ones between those two, from 0
    untold: int  # how many those are


def packed(*columns: Longs) -> Longs:
    """A column for each field of UntoldAwait."""
    whole = np.zeros(len(columns[0]), np.int64)
    for column, bits in zip(columns, _BITS, strict=True):
        whole = whole << bits | np.where(column + 1 < 2**bits, column + 1, 0)
    return whole


def unpacked(offset: int) -> UntoldAwait:
    fields = []
    for bits in reversed(_BITS):
        offset, field = divmod(offset, 2**bits)
        fields.append(field - 1)
    return UntoldAwait(*reversed(fields))
