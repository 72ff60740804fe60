"""Counts the events that the runtime dropped, from gaps in each thread's numbering."""

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.pairs import Pairs
from hotlens.formats.nettrace.rows import count_lost


class LossCounter:
    def __init__(self) -> None:
        self.lost = 0
        self._threads = Pairs()
        self._last_numbers = np.zeros(0, np.int64)

    def add_events(self, capture_threads: Longs, numbers: Longs) -> Flags:
        """Returns which of them follow lost ones."""
        threads, follows_gap = self._number(capture_threads), np.zeros(len(numbers), np.bool_)
        self.lost += count_lost(threads, numbers, self._last_numbers, follows_gap)
        return follows_gap

    def add_checkpoint(self, last_numbers: list[tuple[int, int]], threads_end: bool) -> Longs:
        """Each thread has written up to this number, whether or not those events arrived. Returns the threads
        that have lost some."""
        capture_threads, numbers = np.array(last_numbers, np.int64).reshape(-1, 2).T
        threads = self._number(capture_threads)
        gaps = (numbers - self._last_numbers[threads]) & 0xFFFFFFFF
        ahead = gaps < 0x80000000
        self.lost += int(gaps[ahead].sum())
        self._last_numbers[threads[ahead]] = numbers[ahead]
        if threads_end:
            self._last_numbers[threads] = 0
        losers: Longs = capture_threads[ahead & (gaps > 0)]
        return losers

    def forget_threads(self) -> None:
        self._last_numbers[:] = 0

    def _number(self, capture_threads: Longs) -> Indexes:
        threads = self._threads.intern(capture_threads, np.zeros_like(capture_threads))
        self._last_numbers = np.pad(self._last_numbers, (0, len(self._threads) - len(self._last_numbers)))
        return threads
