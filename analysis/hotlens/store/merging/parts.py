"""One trace as a part of a merged one, and what moves its tables there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Indexes
from hotlens.model.trace import Trace

_Table = TypeVar("_Table", bound=Any)


class Part(NamedTuple):
    trace: Trace
    delay_ns: int
    process: Indexes  # the new number of each, as are the following
    thread: Indexes
    stack: Indexes
    function: Indexes
    request: Indexes


def plus(column: NDArray[Any], amount: int) -> NDArray[Any]:
    """A negative value stands for "unknown" or "none", and stays."""
    return np.where(column >= 0, column + amount, column)


def shifted(
    part: Part,
    table: _Table,
    times: Sequence[str] = (),
    threads: Sequence[str] = (),
    processes: Sequence[str] = (),
) -> _Table:
    """The named columns move, and those of stacks and requests."""
    columns = {name: plus(getattr(table, name), part.delay_ns) for name in times}
    for names, numbers in (
        (threads, part.thread),
        (processes, part.process),
        (("stack", "recorded_stack"), part.stack),
        (("request", "parent"), part.request),
    ):
        for name in (name for name in names if getattr(table, name, None) is not None):
            columns[name] = column = getattr(table, name).copy()
            column[column >= 0] = numbers[column[column >= 0]]
    return replace(table, **columns)


def joined(tables: Sequence[_Table]) -> _Table:
    """The columns end to end. All else is the first table's."""
    names = [
        name for name in vars(tables[0]) if all(isinstance(getattr(t, name), np.ndarray) for t in tables)
    ]
    return replace(tables[0], **{name: np.concatenate([getattr(t, name) for t in tables]) for name in names})


def in_order(table: _Table, order: NDArray[Any], but: Sequence[str] = ()) -> _Table:
    columns = {name: value for name, value in vars(table).items() if isinstance(value, np.ndarray)}
    return replace(table, **{name: column[order] for name, column in columns.items() if name not in but})
