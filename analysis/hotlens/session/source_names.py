"""Internal. Turns a Trace of compiled or bundled JavaScript into one of the source that its authors wrote.

Functions keep their ids, and get the source's names, files and lines. Several that were made of one
declaration become the first of them. Frames keep the lines that ran, which only the source index can read,
so that stays with the trace as it was recorded.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hotlens.binary.columns import Indexes
from hotlens.model.code import NO_MODULE, TIERS, Function, Module, ScriptFunction
from hotlens.model.function_table import FunctionTable
from hotlens.model.trace import Trace
from hotlens.query.merging import merge_functions
from hotlens.runtimes.v8.names import shown_names
from hotlens.source.outline import Authored

_MERGED_AWAY = Function("", "")  # no stack holds it


def with_source_names(trace: Trace, authored: Mapping[int, Authored]) -> Trace:
    if not authored:
        return trace
    modules, rows = list(trace.modules), dict[Module, int]()
    firsts: dict[tuple[int, ScriptFunction], int] = {}
    functions, merged_into = list(trace.functions), np.arange(len(trace.functions), dtype=np.int32)
    for number, (module, script) in sorted(authored.items()):
        if rows.setdefault(module, len(modules)) == len(modules):
            modules.append(module)
        first = firsts.setdefault((rows[module], replace(script, deoptimizations=())), number)
        if first != number and (known := functions[first].script):
            script = replace(known, deoptimizations=known.deoptimizations + script.deoptimizations)
        functions[number], merged_into[number] = _MERGED_AWAY, first
        functions[first] = Function("", "", rows[module], script=script)
    _name(functions, modules)
    trace = replace(trace, modules=tuple(modules), functions=FunctionTable.of(functions))
    return trace if len(firsts) == len(authored) else _merged(trace, merged_into)


def _name(functions: list[Function], modules: list[Module]) -> None:
    """All of them, since other names clash than did."""
    scripts = {
        number: ("" if each.module == NO_MODULE else modules[each.module].path, each.script)
        for number, each in enumerate(functions)
        if each.script
    }
    for number, name in zip(scripts, shown_names(list(scripts.values())), strict=True):
        functions[number] = replace(functions[number], name=name, short_name=name)


def _merged(trace: Trace, merged_into: Indexes) -> Trace:
    function = merged_into[trace.frames.function]
    body = trace.frames.body + TIERS * (trace.frames.function - function)
    return replace(
        trace,
        frames=replace(trace.frames, function=function, body=body),
        calls=merge_functions(trace.calls, merged_into),
        raw_calls=merge_functions(trace.raw_calls, merged_into),
    )
