"""Says when much of a profile is in code without a name, and how to get the names of that code."""

import numpy as np

from hotlens.ingest.builder import UNKNOWN_CODE, TraceBuilder
from hotlens.model.notes import Note, counted
from hotlens.model.trace import IDLE_PID, Metric

_SHARE = 0.05
_INTERPRETER = "Builtin: InterpreterEntryTrampoline"
_FOR_DOTNET = (
    "Run .NET with DOTNET_PerfMapEnabled=1, DOTNET_EnableWriteXorExecute=0 and, for the names of precompiled "
    "methods, DOTNET_ReadyToRun=0; or record with `hotlens record`."
)
_FOR_NODE = (
    "Run Node with --perf-basic-prof --interpreted-frames-native-stack, or record with `hotlens record`."
)
_FOR_JAVA = "Run Java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or use async-profiler."
_FOR_NATIVE = "Export the profile on the machine that recorded it, with the programs' symbols installed."
_REMEDY_OF_MODULE = {"libcoreclr.so": _FOR_DOTNET, "node": _FOR_NODE, "libjvm.so": _FOR_JAVA}


def note_unnamed(builder: TraceBuilder, metric: Metric) -> None:
    names = [each.name for each in builder.functions]
    is_unnamed = np.array([name == UNKNOWN_CODE or name.endswith("!?") for name in names])
    # V8 runs every interpreted function in one piece of code.
    is_unnamed |= [name == _INTERPRETER for name in names]
    is_busy = np.array([builder.processes[each.process].pid != IDLE_PID for each in builder.threads])
    weight = metric.weight * is_busy[metric.thread]
    function = builder.frames.function[builder.stacks.frame]
    parent = builder.stacks.parent[metric.stack]
    is_interpreted = np.array([name == _INTERPRETER for name in names])[function[parent]] & (parent > 0)
    is_handler = np.array([name.startswith("BytecodeHandler: ") for name in names])[function[metric.stack]]
    chosen = (weight > 0) & (is_unnamed[function[metric.stack]] | (is_interpreted & is_handler))
    if weight[chosen].sum() > _SHARE * weight.sum():
        count = int(chosen.sum() if metric.count is None else metric.count[chosen].sum())
        message = f"Code without a name was running in {counted(count, 'sample')}."
        builder.notes.append(Note("unresolved-frames", message, _remedy(builder, names), count))


def _remedy(builder: TraceBuilder, names: list[str]) -> str:
    found = [_REMEDY_OF_MODULE[each.name] for each in builder.modules if each.name in _REMEDY_OF_MODULE]
    found += [_FOR_NODE] * (_INTERPRETER in names)
    return " ".join(dict.fromkeys([*found, _FOR_NATIVE]))
