"""Puts a second core to work. It pays where the work is in kernels or in numpy, which release the GIL."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Other = TypeVar("_Other")
_ROWS_WORTH_A_THREAD = 2**16


def read_ahead(items: Iterator[_Item]) -> Generator[_Item, None, None]:
    """Make each item on another thread while the one before it is used. Close it to end that thread."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


class Behind:
    """Does jobs on another thread, in the order given, and holds up whoever gets too far ahead."""

    def __init__(self, most_waiting: int) -> None:
        self._pool, self._most_waiting = ThreadPoolExecutor(1), most_waiting
        self._waiting: deque[Future[None]] = deque()

    def do(self, job: Callable[[], None]) -> None:
        self._waiting.append(self._pool.submit(job))
        if len(self._waiting) > self._most_waiting:
            self._waiting.popleft().result()

    def finish(self) -> None:
        with self._pool:
            for each in self._waiting:
                each.result()


def both(one: Callable[[], _Item], other: Callable[[], _Other]) -> tuple[_Item, _Other]:
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(other)
        return one(), coming.result()


def shared_out(work: Callable[[_Item], _Other], items: Iterable[_Item], rows: int) -> list[_Other]:
    """`rows` tells how much work each item is."""
    if rows < _ROWS_WORTH_A_THREAD:
        return list(map(work, items))
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, items))


def in_halves(work: Callable[[int, int], None], rows: int) -> None:
    """`work` takes a first row and an end."""
    if rows < _ROWS_WORTH_A_THREAD:
        work(0, rows)
    else:
        both(lambda: work(0, rows // 2), lambda: work(rows // 2, rows))
