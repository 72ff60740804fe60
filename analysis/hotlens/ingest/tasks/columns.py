"""Makes the named tuples of columns that kernels fill."""

from typing import NamedTuple, TypeVar, get_args

import numpy as np

_Table = TypeVar("_Table", bound=NamedTuple)


def empty_columns(table: type[_Table], rows: int) -> _Table:
    """Each of the type that it is declared with. Pages that stay untouched cost nothing."""
    return table._make(
        np.empty(rows, get_args(get_args(hint)[1])[0]) for hint in table.__annotations__.values()
    )


def first_rows(table: _Table, count: int) -> _Table:
    return table._make(column[:count] for column in table)
