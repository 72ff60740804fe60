"""Counts the events that the runtime dropped, from gaps in each thread's numbering."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs, PairTable, intern_pair, lacks_room
from hotlens.formats.nettrace.rows import Column

_BACKWARDS = 0x80000000  # a step back is a new thread with a recycled id


class LossCounter:
    def __init__(self) -> None:
        self.lost = 0
        self._threads = Pairs()
        self._last_numbers = np.zeros(0, np.int64)

    def add_events(self, rows: Longs) -> None:
        """Replaces each row's SEQUENCE with how many events were lost just before it."""
        done = 0
        while done < len(rows):
            done, lost = _count_lost(rows, self._make_room(1), self._last_numbers, done)
            self.lost += lost

    def add_checkpoint(self, last_numbers: Longs, threads_end: bool) -> Longs:
        """Rows of a thread and the number up to which it has written, whether or not those events arrived.
        Returns the threads that have lost some."""
        gaps = np.zeros(len(last_numbers), np.int64)
        self.lost += _catch_up(
            last_numbers, self._make_room(len(gaps)), self._last_numbers, threads_end, gaps
        )
        losers: Longs = last_numbers[gaps > 0, 0]
        return losers

    def forget_threads(self) -> None:
        self._last_numbers[:] = 0

    def _make_room(self, more: int) -> PairTable:
        table = self._threads.make_room(more)
        if added := len(table[1]) - len(self._last_numbers):
            self._last_numbers = np.pad(self._last_numbers, (0, added))
        return table


@lean_kernel
def _count_lost(rows: Longs, threads: PairTable, last_numbers: Longs, first: int) -> tuple[int, int]:
    """Each thread numbers its events from 1, the dropped ones too. Goes on until room runs out, and returns
    how many rows are done and how many events are lost."""
    lost = thread = 0
    for row in range(first, len(rows)):
        capture, number = rows[row, Column.CAPTURE_THREAD.value], rows[row, Column.SEQUENCE.value]
        if row == first or capture != rows[row - 1, Column.CAPTURE_THREAD.value]:
            if lacks_room(threads, 1):
                return row, lost
            thread = intern_pair(threads, capture, widened(0))
        gap = (number - last_numbers[thread] - 1) & 0xFFFFFFFF
        gap *= gap < _BACKWARDS
        lost, last_numbers[thread], rows[row, Column.SEQUENCE.value] = lost + gap, number, gap
    return len(rows), lost


@lean_kernel
def _catch_up(told: Longs, threads: PairTable, last_numbers: Longs, threads_end: bool, gaps: Longs) -> int:
    lost = 0
    for row in range(len(told)):
        thread = intern_pair(threads, told[row, 0], widened(0))
        gap = (told[row, 1] - last_numbers[thread]) & 0xFFFFFFFF
        if gap < _BACKWARDS:
            lost, gaps[row], last_numbers[thread] = lost + gap, gap, told[row, 1]
        if threads_end:
            last_numbers[thread] = 0
    return lost
