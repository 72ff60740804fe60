"""Makes the named tuples of columns that kernels fill."""

from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np

_Table = TypeVar("_Table", bound=NamedTuple)


def empty_columns(table: type[_Table], rows: int) -> _Table:
    """Each of the type that it is declared with. Pages that stay untouched cost nothing."""
    return table._make(np.empty(rows, _item_type(hint)) for hint in table.__annotations__.values())


def _item_type(hint: Any) -> Any:
    """NDArray[T] stays so from numpy 2.5 on. Before, it becomes ndarray[shape, dtype[T]]."""
    return _item_type(get_args(hint)[-1]) if get_args(hint) else hint


def first_rows(table: _Table, count: int) -> _Table:
    return table._make(column[:count] for column in table)
