"""Frames of .NET and V8 code, which become the same functions as in those runtimes' own traces."""

from dataclasses import replace

from hotlens.model.code import Module
from hotlens.named_frames.call import Call
from hotlens.runtimes.clr import perf_map as clr
from hotlens.runtimes.clr.methods import ManagedCode
from hotlens.runtimes.v8 import perf_map as v8


def runtime_call(label: str, module: str) -> Call | None:
    if script := v8.script_code(label):
        return Call(label, script.url, script=script.function, tier=script.tier)
    if name := v8.runtime_code(label):
        return Call(name, has_source=False)
    if code := clr.jitted_method(label) or clr.tidied_method(label):
        return _managed(label, code)._replace(replaces_caller=clr.is_replacement(label))
    if code := clr.precompiled_in(label, module):
        return _managed(label, code)._replace(is_precompiled=True)
    if code := clr.exported_method(label):
        return _managed(label, code)
    return None


def _managed(label: str, code: ManagedCode) -> Call:
    assert isinstance(code.module, Module)
    return Call(label, code.module.name, method=code.method)


def placed_call(call: Call, column: int, is_running: bool) -> Call:
    """For a format that gives the file and a place apart from the name. `call.line` is that place's line."""
    running_line = call.running_line or call.line * is_running
    script = v8.script_function(call.name, call.line, column) if v8.is_script(call.file) else None
    if script and (script.line or script.name):
        script = replace(script, running=()) if is_running else script
        return Call(call.name, call.file, running_line=running_line, script=script)
    if is_running or not call.line:
        return call._replace(line=0, running_line=running_line)
    return call._replace(column=column) if column != call.column else call
