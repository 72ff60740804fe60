"""The position of an await that no stack shows: somewhere between two IL offsets of its method.

.NET logs the place of a method's first await, and of every await of a Task, but not that of a later await of
a channel, a socket or a pipe. The source may leave only one await that it can have been. So that it can stand
where an IL offset does, all that is known of it is packed into one number, below OR_LATER.
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Longs

_BITS = 14
_MAY_REPEAT, _UNTOLD = 1 << 2 * _BITS, 2 << 2 * _BITS


class UntoldAwait(NamedTuple):
    after: int | None  # the offset of the last await before it that has a place
    before: int | None
    may_repeat: bool  # it may be the one at `after` again


def untold_positions(after: Longs, before: Longs, may_repeat: Flags) -> Longs:
    """An offset that is negative, or too large to pack, is not known."""
    first, second = (np.where((each >= 0) & (each < 2**_BITS - 1), each + 1, 0) for each in (after, before))
    positions: Longs = _UNTOLD | _MAY_REPEAT * may_repeat | first << _BITS | second
    return positions


def untold_await(position: int) -> UntoldAwait | None:
    if not _UNTOLD <= position < 2 * _UNTOLD:
        return None
    after, before = (each % 2**_BITS - 1 for each in (position >> _BITS, position))
    return UntoldAwait(
        None if after < 0 else after, None if before < 0 else before, bool(position & _MAY_REPEAT)
    )
