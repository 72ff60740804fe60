"""Batches of events of one kind, as container readers hand them to decoders."""

from dataclasses import dataclass

import numpy as np

from hotlens.binary.layout import Payloads
from hotlens.model.columns import Longs


@dataclass(frozen=True)
class Events:
    """In any order. The payloads are valid only during the call that receives them."""

    payloads: Payloads
    version: Longs
    time_ns: Longs
    process: Longs  # index into the builder's processes
    thread: Longs  # equal for the events of one thread


class Rows:
    """Collects batches of rows, as columns."""

    def __init__(self, width: int) -> None:
        self._batches: list[list[Longs]] = [[np.empty(0, np.int64)] for _ in range(width)]

    def add(self, *columns: Longs) -> None:
        for batches, column in zip(self._batches, columns, strict=True):
            batches.append(column)

    def by_time(self) -> list[Longs]:
        """The columns, sorted stably by the first."""
        columns = [np.concatenate(batches) for batches in self._batches]
        if (columns[0][1:] < columns[0][:-1]).any():
            order = np.argsort(columns[0], kind="stable")
            for index, column in enumerate(columns):
                columns[index] = column[order]
        return columns


def ticks_to_ns(ticks: Longs, ticks_per_second: int) -> Longs:
    if 10**9 % ticks_per_second == 0:
        return ticks * (10**9 // ticks_per_second)
    seconds, rest = np.divmod(ticks, ticks_per_second)
    nanoseconds: Longs = seconds * 10**9 + (rest * (1e9 / ticks_per_second)).astype(np.int64)
    return nanoseconds
