"""The thread pools and start-ups of several traces, as those of one."""

from collections.abc import Hashable, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from hotlens.binary.columns import Indexes
from hotlens.model.code import NO_MODULE, ClrMethod, Module
from hotlens.model.pool import PoolLog
from hotlens.model.startup import StartupLog
from hotlens.store.merging.parts import Part, joined, shifted

_Key = TypeVar("_Key", bound=Hashable)


def merged_pools(parts: Sequence[Part]) -> PoolLog | None:
    logs = [(part, log) for part in parts if (log := part.trace.pool)]
    names = [each.name for each in fields(PoolLog)]
    tables = (joined([_moved(part, getattr(log, name)) for part, log in logs]) for name in names)
    return PoolLog(*tables) if logs else None


def merged_startups(parts: Sequence[Part]) -> StartupLog | None:
    methods: dict[ClrMethod, int] = {}
    modules: dict[Module, int] = {}
    assemblies: dict[str, int] = {}
    compilations, loads = [], []
    for part, log in ((part, log) for part in parts if (log := part.trace.startup)):
        method = _numbers(log.methods, methods)[log.compilations.method]
        module = np.append(_numbers(log.modules, modules), np.int32(NO_MODULE))[log.compilations.module]
        compilations.append(replace(_moved(part, log.compilations), method=method, module=module))
        assembly = _numbers(log.assemblies, assemblies)[log.loads.assembly]
        loads.append(replace(_moved(part, log.loads), assembly=assembly))
    if not loads:
        return None
    return StartupLog(tuple(methods), tuple(modules), tuple(assemblies), joined(compilations), joined(loads))


def _moved(part: Part, table: Any) -> Any:
    moments = [name for name in vars(table) if name.endswith("_ns") and name != "own_ns"]
    return shifted(part, table, moments, ["thread"], ["process"])


def _numbers(values: Sequence[_Key], known: dict[_Key, int]) -> Indexes:
    return np.array([known.setdefault(value, len(known)) for value in values], np.int32)
