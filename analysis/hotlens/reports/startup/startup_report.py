"""Compilations by method and assembly, and assembly loads."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs, each_row
from hotlens.model.code import NO_MODULE, Function
from hotlens.model.notes import counted
from hotlens.model.startup import StartupLog
from hotlens.model.trace import Extent
from hotlens.query.filter import Scope
from hotlens.recipes.remedies import record_runtime
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.startup.results import AssemblyTimes, CompiledMethod, JitFigures, StartupTimes
from hotlens.runtimes.clr.names import group_methods
from hotlens.wording.units import format_ms

_NOT_TIMED: JitFigures = {"jitMs": None, "backgroundJitMs": None, "compilations": None}
_FROM_ITS_START = "To see its start, record it with `hotlens record -- COMMAND`."


class _Compiled(NamedTuple):
    function: Function
    rows: list[int]


def startup_times(scope: Scope, sources: Sources, limit: int) -> StartupTimes:
    log = scope.trace.startup
    if log is None:
        return {
            **_NOT_TIMED,
            "loadMs": None,
            "methodCount": 0,
            "assemblyCount": 0,
            "methods": [],
            "assemblies": [],
            "summary": "The trace times no compilation and no assembly load of .NET.",
            "remedy": record_runtime(scope.trace),
        }
    rows = _chosen(scope, log.compilations.process, log.compilations.start_ns)
    compiled = sorted(_by_function(log, rows), key=lambda each: _rank(_jit_figures(log, each.rows)))
    assemblies = _assemblies(scope, log, rows)
    whole = _jit_figures(log, rows.tolist())
    load_ms = sum(each["loadMs"] or 0.0 for each in assemblies) if _times_loads(log) else None
    extents = {
        process.extent
        for process, chosen in zip(scope.trace.processes, scope.processes, strict=True)
        if chosen
    }
    was_running = extents == {Extent.WINDOW}
    remedy = record_runtime(scope.trace) if whole["jitMs"] is None or load_ms is None else None
    return {
        **whole,
        "loadMs": load_ms,
        "methodCount": len(compiled),
        "assemblyCount": len(assemblies),
        "methods": _methods(log, sources, compiled[:limit]),
        "assemblies": assemblies[:limit],
        "summary": _summary(whole, load_ms, assemblies) + " The process was running already." * was_running,
        "remedy": _FROM_ITS_START if was_running else remedy,
    }


def _chosen(scope: Scope, process: Indexes, start_ns: Longs) -> Longs:
    return np.flatnonzero(scope.processes[process] & (start_ns >= scope.from_ns) & (start_ns < scope.to_ns))


def _times_loads(log: StartupLog) -> bool:
    return bool((log.loads.own_ns != UNKNOWN).any())


def _jit_figures(log: StartupLog, rows: list[int]) -> JitFigures:
    if not log.methods:
        return _NOT_TIMED
    own_ns, is_background = log.compilations.own_ns[rows], log.compilations.is_background[rows]
    return {
        "jitMs": int(own_ns[~is_background].sum()) / 1e6,
        "backgroundJitMs": int(own_ns[is_background].sum()) / 1e6,
        "compilations": int((~is_background).sum()),
    }


def _rank(figures: JitFigures, load_ms: float | None = None) -> tuple[float, float]:
    return -(figures["jitMs"] or 0) - (load_ms or 0), -(figures["backgroundJitMs"] or 0)


def _by_function(log: StartupLog, rows: Longs) -> list[_Compiled]:
    by_module: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, module, method in each_row(rows, log.compilations.module[rows], log.compilations.method[rows]):
        by_module[module][method].append(row)
    found = []
    for module, by_method in by_module.items():
        methods, rows_of = [log.methods[each] for each in by_method], list(by_method.values())
        for group in group_methods(methods, {}):
            function = Function(
                group.name, group.short_name, module, tuple(methods[each] for each in group.members)
            )
            found.append(_Compiled(function, [row for each in group.members for row in rows_of[each]]))
    return found


def _methods(log: StartupLog, sources: Sources, compiled: list[_Compiled]) -> list[CompiledMethod]:
    locations = sources.locations_of_others([each.function for each in compiled], log.modules)
    return [
        {
            "name": function.name,
            "shortName": function.short_name,
            "module": None if function.module == NO_MODULE else log.modules[function.module].name,
            **_jit_figures(log, rows),
            "firstMs": int(log.compilations.start_ns[rows].min()) / 1e6,
            "location": location,
        }
        for (function, rows), location in zip(compiled, locations, strict=True)
    ]


def _assemblies(scope: Scope, log: StartupLog, compilations: Longs) -> list[AssemblyTimes]:
    """The loader ignores case, and so a reference may spell a name otherwise than its file does."""
    names: dict[str | None, str | None] = {}
    compiled: dict[str | None, list[int]] = defaultdict(list)
    for row, module in each_row(compilations, log.compilations.module[compilations]):
        name = None if module == NO_MODULE else log.modules[module].name
        compiled[names.setdefault(name and name.casefold(), name)].append(row)
    loads, rows = log.loads, _chosen(scope, log.loads.process, log.loads.start_ns)
    load_ns: dict[str | None, int] = defaultdict(int)
    loaded_at_ms: dict[str | None, float] = {}
    for start_ns, own_ns, is_background, assembly in sorted(
        each_row(loads.start_ns[rows], loads.own_ns[rows], loads.is_background[rows], loads.assembly[rows])
    ):
        name = names.setdefault(log.assemblies[assembly].casefold(), log.assemblies[assembly])
        if own_ns == UNKNOWN:
            loaded_at_ms.setdefault(name, start_ns / 1e6)
        elif not is_background:
            load_ns[name] += own_ns
    is_timed = _times_loads(log)
    found: list[AssemblyTimes] = [
        {
            "name": name,
            **_jit_figures(log, compiled[name]),
            "loadedAtMs": loaded_at_ms.get(name),
            "loadMs": load_ns[name] / 1e6 if is_timed else None,
        }
        for name in names.values()
    ]
    return sorted(found, key=lambda each: _rank(each, each["loadMs"]))


def _summary(whole: JitFigures, load_ms: float | None, assemblies: list[AssemblyTimes]) -> str:
    count = sum(each["loadedAtMs"] is not None for each in assemblies)
    loaded = f"{count:,} {'assembly' if count == 1 else 'assemblies'}"
    loading = (
        f"The time to load {loaded} was not recorded."
        if load_ms is None
        else f"Loading {loaded} took {format_ms(load_ms)}."
    )
    if whole["compilations"] is None:
        return f"Compilations were not timed. {loading}"
    aside = format_ms(whole["backgroundJitMs"])
    background = f" Recompiling hot methods took {aside} in the background, for which nothing waited."
    return (
        f"Threads waited {format_ms(whole['jitMs'])} for {counted(whole['compilations'], 'compilation')}. "
        f"{loading}" + background * bool(whole["backgroundJitMs"])
    )
