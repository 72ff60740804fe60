"""A trace's functions. There may be a million, and an answer names a few, so each is unpacked when asked for.

To find some among all, use the columns or `names`: a loop over the table unpacks every one.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, overload

import msgpack
import numpy as np

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs
from hotlens.model.code import ClrMethod, Deoptimization, Function, Origin, ScriptFunction

NO_ORIGIN = -1

_FIELDS = {
    kind: attrgetter(*(field.name for field in dataclasses.fields(kind)))
    for kind in (ClrMethod, Deoptimization, ScriptFunction)
}


@dataclass(frozen=True)
class PackedValues:
    """Values in msgpack, end to end."""

    content: Bytes
    bounds: Longs

    @staticmethod
    def of(values: Iterable[object]) -> "PackedValues":
        packer = msgpack.Packer(default=lambda each: _FIELDS[type(each)](each), unicode_errors="replace")
        packed = list(map(packer.pack, values))
        bounds = np.cumsum([0, *map(len, packed)], dtype=np.int64)
        return PackedValues(np.frombuffer(b"".join(packed), np.uint8), bounds)

    def at(self, row: int) -> Any:
        return msgpack.unpackb(
            self.content[self.bounds.item(row) : self.bounds.item(row + 1)], use_list=False
        )

    def all(self) -> list[Any]:
        unpacker = msgpack.Unpacker(use_list=False, max_buffer_size=0)
        unpacker.feed(self.content.data)
        return list(unpacker)

    def followed_by(self, more: "PackedValues") -> "PackedValues":
        bounds = np.append(self.bounds, more.bounds[1:] + len(self.content))
        return PackedValues(np.append(self.content, more.content), bounds)


@dataclass(frozen=True, eq=False)
class FunctionTable(Sequence[Function]):
    module: Indexes
    is_managed: Flags  # it has `clr_methods`
    is_script: Flags
    file: Indexes  # its origin's, into `files`; or NO_ORIGIN
    files: tuple[str, ...]
    packed_names: PackedValues
    packed_details: PackedValues

    @staticmethod
    def of(functions: Sequence[Function]) -> "FunctionTable":
        if isinstance(functions, FunctionTable):
            return functions
        files: dict[str, int] = {}
        file = [
            files.setdefault(each.origin.file, len(files)) if each.origin else NO_ORIGIN for each in functions
        ]
        table = FunctionTable(
            np.array([each.module for each in functions], np.int32),
            np.array([bool(each.clr_methods) for each in functions], np.bool_),
            np.array([each.script is not None for each in functions], np.bool_),
            np.array(file, np.int32),
            tuple(files),
            PackedValues.of(each.name for each in functions),
            PackedValues.of(map(_details, functions)),
        )
        table._unpacked[:] = functions
        return table

    def followed_by(self, functions: Sequence[Function]) -> "FunctionTable":
        more = FunctionTable.of(functions)
        files = {file: row for row, file in enumerate(dict.fromkeys((*self.files, *more.files)))}
        file_of_more = np.array([*(files[each] for each in more.files), NO_ORIGIN], np.int32)[more.file]
        table = FunctionTable(
            np.append(self.module, more.module),
            np.append(self.is_managed, more.is_managed),
            np.append(self.is_script, more.is_script),
            np.append(self.file, file_of_more),
            tuple(files),
            self.packed_names.followed_by(more.packed_names),
            self.packed_details.followed_by(more.packed_details),
        )
        table._unpacked[:] = self._unpacked + more._unpacked
        return table

    @cached_property
    def names(self) -> list[str]:
        return self.packed_names.all()

    def among(self, chosen: Flags) -> Iterator[tuple[int, Function]]:
        """The flagged ones, with their ids."""
        rows = np.flatnonzero(chosen).tolist()
        functions = self._all if 2 * len(rows) > len(self) else self  # unpacking all at once is quicker
        return ((row, functions[row]) for row in rows)

    def __len__(self) -> int:
        return len(self.module)

    @overload
    def __getitem__(self, row: int) -> Function: ...
    @overload
    def __getitem__(self, row: slice) -> "FunctionTable": ...
    def __getitem__(self, row: int | slice) -> "Function | FunctionTable":
        if isinstance(row, slice):
            return FunctionTable.of([self[each] for each in range(len(self))[row]])
        function = self._unpacked[row]
        if function is None:
            row %= len(self)
            function = self._unpack(row, self.packed_names.at(row), self.packed_details.at(row))
            self._unpacked[row] = function
        return function

    def __iter__(self) -> Iterator[Function]:
        return iter(self._all)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, FunctionTable) and self._all == other._all)

    @cached_property
    def _unpacked(self) -> list[Function | None]:
        return [None] * len(self)

    @cached_property
    def _all(self) -> list[Function]:
        known = self._unpacked
        if all(known):
            return [each for each in known if each]
        rows = enumerate(zip(known, self.names, self.packed_details.all(), strict=True))
        known[:] = functions = [
            each or self._unpack(row, name, details) for row, (each, name, details) in rows
        ]
        return functions

    def _unpack(self, row: int, name: str, details: tuple[Any, ...]) -> Function:
        short_name, methods, script, origin = details
        if script:
            written, line, column, lost, running = script
            script = ScriptFunction(
                written, line, column, tuple(Deoptimization(*each) for each in lost), running
            )
        if origin:
            origin = Origin(name if origin[0] is None else origin[0], self.files[self.file[row]], *origin[1:])
        methods = methods and tuple(ClrMethod(*each) for each in methods)
        short_name = name if short_name is None else short_name
        return Function(name, short_name, self.module.item(row), methods, script, origin)


def _details(function: Function) -> tuple[Any, ...]:
    """What the columns lack. None stands for the function's name."""
    name, short_name, origin = function.name, function.short_name, function.origin
    return (
        None if short_name == name else short_name,
        function.clr_methods,
        function.script,
        origin
        and (None if origin.name == name else origin.name, origin.line, origin.checksum, origin.last_line),
    )
