"""Puts a second core to work. It pays where the work is in kernels or in numpy, which release the GIL."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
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
