"""Finds the copy of V8's builtins that some versions run but do not log.

For shorter calls V8 copies its builtins to the end of the code range. Node 20 logs only the
originals, which leaves a third of the TypeScript compiler's ticks without a name. The copy starts
on a page of the heap. It is trusted only if every tick near it lands inside a builtin, and none in
the padding between two.
"""

import numpy as np

from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.lines import Tick
from hotlens.ingest.address_map import ALWAYS, FOREVER, AddressMap, Mapping

_PAGE = 256 * 2**10
_RANGE_SIZES = (128 * 2**20, 256 * 2**20, 512 * 2**20)  # the log does not tell which
_FEWEST_ADDRESSES = 5


def map_copied_builtins(address_map: AddressMap, isolate: Isolate) -> None:
    if isolate.code_range is None or not isolate.builtins:
        return
    builtins = sorted(isolate.builtins.items())
    first = builtins[0][0]
    starts = np.array([address - first for address, _ in builtins])
    ends = starts + [code.size for _, code in builtins]
    length = -(-int(ends[-1]) // _PAGE) * _PAGE
    addresses = np.unique(isolate.ticks[:, Tick.PC])
    for size in _RANGE_SIZES:
        base = isolate.code_range + size - length
        if isolate.code_range <= first < isolate.code_range + size or length > size:
            return
        offsets = addresses[(addresses >= base - _PAGE) & (addresses < base + length)] - base
        inside = (offsets >= 0) & (offsets < ends[np.searchsorted(starts, offsets, "right") - 1])
        if len(offsets) >= _FEWEST_ADDRESSES and inside.all():
            for address, code in builtins:
                # Below the libraries, in case one of them lies here instead.
                address_map.add(
                    Mapping(isolate.number, base + address - first, code.size, ALWAYS, FOREVER, -1), code
                )
            return
