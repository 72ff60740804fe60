"""The sampled functions of each script. Those of a script that is not in the workspace are never unpacked."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.code import Module, ScriptFunction
from hotlens.model.function_table import FunctionTable
from hotlens.runtimes.v8.names import BUILT_IN


class ScriptFunctions(Mapping[int, ScriptFunction]):
    def __init__(self, table: FunctionTable, rows: Longs) -> None:
        self._table, self._rows = table, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[int]:
        yield from self._rows.tolist()

    def __getitem__(self, function: int) -> ScriptFunction:
        return self._unpacked[function]

    @cached_property
    def _unpacked(self) -> dict[int, ScriptFunction]:
        return {row: script for row in self if (script := self._table[row].script)}


def sampled_by_module(table: FunctionTable, modules: Sequence[Module]) -> dict[int, ScriptFunctions]:
    """In the order of their first functions, and without the runtime's own scripts."""
    is_written = np.array([*(not each.path.startswith(BUILT_IN) for each in modules), False])
    rows = np.flatnonzero(table.is_script)
    rows = rows[is_written[table.module[rows]]]
    rows = rows[np.argsort(table.module[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(table.module[rows])) + 1) if len(rows) else []
    groups.sort(key=lambda each: int(each[0]))
    return {int(table.module[each[0]]): ScriptFunctions(table, each) for each in groups}
