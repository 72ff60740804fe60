"""Maps a log's shared libraries, and recovers the addresses that old Windows builds cut short.

Those builds log only the low 32 bits of a library's range, while ticks keep all 64. The high bits
are taken from the ticks that lie in no known code and whose low bits fall in the library.
"""

import re

import numpy as np

from hotlens.formats.v8log.code import Library
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.lines import Tick
from hotlens.ingest.address_map import ALWAYS, FOREVER, AddressMap, Mapping

_LOW = 2**32
_WINDOWS_PATH = re.compile(r"\\|\.(exe|dll)$", re.IGNORECASE)


def map_libraries(address_map: AddressMap, isolate: Isolate) -> int:
    """Returns the number of ticks whose library was recovered."""
    libraries = [each for each in isolate.libraries if each.start < 2**63 and each.end < 2**63]
    for library in libraries:
        _add(address_map, isolate, library, library.start, library.end - library.start)
    cut = [each for each in libraries if max(each.start, each.end) < _LOW and _WINDOWS_PATH.search(each.path)]
    if not cut:
        return 0
    ticks = isolate.ticks
    is_external = ticks[:, Tick.IS_EXTERNAL] != 0
    addresses, counts = np.unique(
        np.where(is_external, ticks[:, Tick.TOS], ticks[:, Tick.PC]), return_counts=True
    )
    found = address_map.candidates(np.full(len(addresses), isolate.number), addresses)
    is_lost = (np.diff(found.bounds) == 0) & (addresses >= _LOW) & (addresses < 2**62)
    addresses, counts = addresses[is_lost], counts[is_lost]
    recovered = 0
    for library in cut:
        size = (library.end - library.start) % _LOW
        offset = (addresses - library.start) % _LOW
        inside = offset < size
        if inside.any():
            starts, start_of_address = np.unique((addresses - offset)[inside], return_inverse=True)
            votes = np.bincount(start_of_address, counts[inside])
            _add(address_map, isolate, library, int(starts[votes.argmax()]), size)
            recovered += int(votes.max())
    return recovered


def _add(address_map: AddressMap, isolate: Isolate, library: Library, start: int, size: int) -> None:
    # Ranges overlap on macOS. Dating each by its address lets the one that starts nearest win.
    address_map.add(Mapping(isolate.number, start, size, ALWAYS + start, FOREVER, 0), library)
