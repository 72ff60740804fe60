"""Batches of events of one kind, as container readers hand them to decoders."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Longs, each_row
from hotlens.binary.layout import Payloads
from hotlens.binary.table import Table
from hotlens.binary.two_cores import shared_out


@dataclass(frozen=True)
class Events:
    """In any order. The payloads are valid only during the call that receives them."""

    payloads: Payloads
    version: Longs
    time_ns: Longs
    process: Longs  # index into the builder's processes
    thread: Longs  # equal for the events of one thread
    cpu: NDArray[np.integer]  # or UNKNOWN


def each_payload(payloads: Payloads) -> list[bytes]:
    data = payloads.data.data
    return [bytes(data[start : start + size]) for start, size in each_row(payloads.start, payloads.size)]


class Rows:
    """Collects batches of rows, as columns."""

    def __init__(self, width: int, narrow: Container[int] = ()) -> None:
        """The columns in `narrow` are int32, and the others int64."""
        self._names = [str(index) for index in range(width)]
        self._table = Table(**{name: np.int32 if int(name) in narrow else np.int64 for name in self._names})

    def add(self, *columns: NDArray[np.integer]) -> None:
        # A batch is sorted while it is in the cache. Batches often follow one another in time.
        order = _order_of(columns[0])
        self._table.add(**{name: column[order] for name, column in zip(self._names, columns, strict=True)})

    def by_time(self) -> list[NDArray[Any]]:
        """The columns, sorted stably by the first. No rows can be added afterwards."""
        return list(self._sorted)

    @cached_property
    def _sorted(self) -> list[NDArray[Any]]:
        time_ns = self._table.take(self._names[0])
        order = _order_of(time_ns)
        others = shared_out(lambda name: self._table.take(name)[order], self._names[1:], len(time_ns))
        return [time_ns[order], *others]


def _order_of(time_ns: NDArray[np.integer]) -> Longs | slice:
    return np.argsort(time_ns, kind="stable") if (time_ns[1:] < time_ns[:-1]).any() else slice(None)


def ticks_to_ns(ticks: Longs, ticks_per_second: int) -> Longs:
    if 10**9 % ticks_per_second == 0:
        return ticks * (10**9 // ticks_per_second)
    seconds, rest = np.divmod(ticks, ticks_per_second)
    nanoseconds: Longs = seconds * 10**9 + (rest * (1e9 / ticks_per_second)).astype(np.int64)
    return nanoseconds
