"""Which code lay at which addresses, and when. One map serves images and every JIT."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs, expand_ranges
from hotlens.errors import TraceError

EVERY_PROCESS = -1
"""For kernel code."""

ALWAYS = -(2**63)
FOREVER = 2**63 - 1

_SIGN_BIT = np.int64(-(2**63))
_MAX_OVERLAPS = 200_000_000


class Mapping(NamedTuple):
    """Where mappings overlap, the higher layer wins, then the later start, then the earlier end.

    So code that is known only from its unloading or from a closing rundown (it starts ALWAYS)
    counts back to the end of whatever was there before it.
    """

    process: int
    start: int  # as int64 bits
    size: int
    from_ns: int
    until_ns: int  # exclusive
    layer: int  # images are 0, and the methods that may lie inside them 1


class Candidates(NamedTuple):
    """For each address, the mappings that ever held it, in order of precedence."""

    bounds: Longs  # into mapping; one more than there are addresses
    mapping: Longs
    from_ns: Longs  # of each mapping, as are the following
    until_ns: Longs
    start: Longs


class AddressMap:
    def __init__(self) -> None:
        self._mappings: list[Mapping] = []
        self.codes: list[Hashable] = []
        """What each mapping holds, in the terms of whoever added it."""

    def add(self, mapping: Mapping, code: Hashable) -> None:
        self._mappings.append(mapping)
        self.codes.append(code)

    def candidates(self, processes: Longs, addresses: Longs) -> Candidates:
        owner, start, size, from_ns, until_ns, layer = np.array(self._mappings, np.int64).reshape(-1, 6).T
        found_addresses, found_mappings = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for process in np.unique(owner).tolist():
            rows = np.flatnonzero((processes == process) | (process == EVERY_PROCESS))
            # With the sign bit flipped, unsigned addresses sort correctly as int64.
            rows = rows[np.argsort(addresses[rows] ^ _SIGN_BIT)]
            ordered = addresses[rows] ^ _SIGN_BIT
            mappings = np.flatnonzero((owner == process) & (size > 0))
            low = start[mappings] ^ _SIGN_BIT
            last = low + (size[mappings] - 1)
            first_row = np.searchsorted(ordered, low)
            counts = np.searchsorted(ordered, np.where(last < low, FOREVER, last), "right") - first_row
            if counts.sum() > _MAX_OVERLAPS:
                raise TraceError("its code ranges overlap far more than those of any real process")
            found_addresses.append(rows[expand_ranges(first_row, counts)])
            found_mappings.append(np.repeat(mappings, counts))
        address, mapping = np.concatenate(found_addresses), np.concatenate(found_mappings)
        rank = np.argsort(np.lexsort((-np.arange(len(layer)), until_ns, ~from_ns, -layer)))
        order = np.lexsort((rank[mapping], address))
        bounds = np.searchsorted(address[order], np.arange(len(addresses) + 1))
        return Candidates(bounds, mapping[order], from_ns.copy(), until_ns.copy(), start.copy())
