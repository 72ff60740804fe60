"""Describes the methods in the JIT's inline trees, while their assemblies are at hand.

A tree has only the runtime's ids. A method that was always inlined is named by no event, and where the tree
has no address for a call, only the IL tells who made it. The events that lead from an id to an assembly are
bulky, so they come through a session of their own, which is not kept.
"""

import mmap
import os
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from hotlens.formats.nettrace import recorder_events
from hotlens.formats.nettrace.writer import LARGEST_PAYLOAD
from hotlens.recipes.providers import RUNTIME_PROVIDER
from hotlens.recipes.tools import INLINE_TREES
from hotlens.record.event_stream import EventKey
from hotlens.symbols.assembly_methods import AssemblyMethods
from hotlens.symbols.errors import OUT_OF_BOUNDS, SymbolError

KEYWORDS = 0x8 | 0x80000 | 0x4000000000
"""Of the runtime's provider: loader, types and method details."""

# Source of the layouts: ClrEtwAll.man and eventtrace.cpp in dotnet/runtime.
_TREE, _DETAILS, _BULK_TYPE = (
    (INLINE_TREES.name.lower(), 189),
    (RUNTIME_PROVIDER.lower(), 72),
    (RUNTIME_PROVIDER.lower(), 15),
)
_MODULE_LOADED, MODULE_AT_END = (RUNTIME_PROVIDER.lower(), 152), (f"{RUNTIME_PROVIDER}Rundown".lower(), 154)
_TREE_HEAD = struct.Struct("<26xI4xI4x")  # the chunk's number, and the count of nodes
_NODE = struct.Struct("<Q12x")
_METHOD = struct.Struct("<qqI")  # its id, its type's id, its token
_TYPE_HEAD = struct.Struct("<qq9x")  # its id and its module's
_TYPES_AT, _MODULE_PATH_AT = 6, 24


class Inlinees:
    def __init__(self) -> None:
        self._in_trees: set[int] = set()
        self._methods: dict[int, tuple[int, int]] = {}
        self._module_of_type: dict[int, int] = {}
        self._modules: dict[int, bytes] = {}  # the event of each
        self._began = time.time()

    def take(self, key: EventKey, payload: bytes) -> None:
        with suppress(struct.error):
            if key == _DETAILS:
                method, owner, token = _METHOD.unpack_from(payload)
                self._methods[method] = owner, token
            elif key == _BULK_TYPE:
                self._take_types(payload)
            elif key == _TREE:
                chunk, count = _TREE_HEAD.unpack_from(payload)
                if count > 1 and chunk & 0xFFFF == 0:
                    nodes = payload[_TREE_HEAD.size :]
                    nodes = nodes[: min(count, len(nodes) // _NODE.size) * _NODE.size]
                    self._in_trees.update(method for (method,) in _NODE.iter_unpack(nodes))
            elif key in (_MODULE_LOADED, MODULE_AT_END):
                self._modules[int.from_bytes(payload[:8], "little")] = payload

    def payloads(self, locate: Callable[[str], Path]) -> Iterator[bytes]:
        """Of the trace's Method events. A method is left out if its assembly is no readable file."""

        @cache
        def assembly(module: int) -> AssemblyMethods | None:
            with suppress(OSError, SymbolError, *OUT_OF_BOUNDS):
                event = self._modules[module]
                path = event[_MODULE_PATH_AT : _end_of_text(event, _MODULE_PATH_AT)]
                with locate(path.decode("utf-16-le", "replace")).open("rb") as file:
                    # The tokens of another build name other methods. The event has the id of the PDB.
                    is_unchanged = os.fstat(file.fileno()).st_mtime < self._began
                    methods = AssemblyMethods(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
                    ids = methods.pdb_ids()
                    return (
                        methods if any(each in event for each in ids) or (is_unchanged and not ids) else None
                    )
            return None

        for method_id in sorted(self._in_trees & self._methods.keys()):
            owner, token = self._methods[method_id]
            module = self._module_of_type.get(owner, 0)
            with suppress(SymbolError, *OUT_OF_BOUNDS):
                if methods := assembly(module):
                    method = methods.method(token)
                    calls = "\n".join(f"{offset} {name}" for offset, name in methods.calls(token))
                    payload = recorder_events.method_payload(method_id, module, method, calls)
                    if len(payload) <= LARGEST_PAYLOAD:
                        yield payload

    def _take_types(self, payload: bytes) -> None:
        at = _TYPES_AT
        while at < len(payload):
            owner, self._module_of_type[owner] = _TYPE_HEAD.unpack_from(payload, at)
            at = _end_of_text(payload, at + _TYPE_HEAD.size) + 2
            at += 4 + 8 * struct.unpack_from("<I", payload, at)[0]  # its type arguments


def _end_of_text(payload: bytes, start: int) -> int:
    end = payload.find(b"\0\0", start)
    while end >= 0 and (end - start) % 2:
        end = payload.find(b"\0\0", end + 1)
    return end if end >= 0 else len(payload)
