"""Makes functions of the names that other profilers give to frames."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hotlens.clr.frame_roles import role_of
from hotlens.clr.names import group_methods
from hotlens.ingest.builder import NO_STACK_RECORDED, UNKNOWN_CODE, Symbol, TraceBuilder
from hotlens.ingest.demangling import short_name
from hotlens.model.code import NO_MODULE, ClrMethod, Function, Module, Origin
from hotlens.model.stacks import Role

_LONGEST_NAME = 2000
_LAST_LINE = 2**31 - 1
_ANONYMOUS = re.compile(r"<(lambda|genexpr|\w+comp)>$")
_IMPORT_PATH = re.compile(r"^[\w.~-]+/(?:[\w.~%-]+/)*(?=[\w%-]+\.)")


class Call(NamedTuple):
    """A frame. Those that differ only in `running_line` or `address` are of one function."""

    name: str  # empty if unknown
    module: str = ""  # a name or a path
    file: str = ""
    line: int = 0  # where the function is declared
    running_line: int = 0
    address: int = 0
    role: Role = Role.PLAIN
    method: ClrMethod | None = None


def add_functions(builder: TraceBuilder, calls: Sequence[Call]) -> list[Symbol]:
    members: dict[Call, list[int]] = defaultdict(list)
    for number, call in enumerate(calls):
        # One name stands for all the lambdas of a Python function, and only their lines part them.
        line = call.line or (call.running_line if _ANONYMOUS.search(call.name) else 0)
        members[Call(call.name, call.module, call.file, line, method=call.method)].append(number)
    symbols = _managed_symbols(builder, [call for call in members if call.method])
    first = len(builder.functions)
    for call, numbers in members.items():
        if call.method is None:
            lines = [call.line] if call.line else [calls[number].running_line for number in numbers]
            function = _function(builder, call, [line for line in lines if 0 < line < _LAST_LINE])
            symbols[call] = Symbol(function, 0, calls[numbers[0]].role)
    _tell_namesakes_apart(builder.functions, first)
    of_number = {number: symbols[call] for call, numbers in members.items() for number in numbers}
    return [of_number[number] for number in range(len(calls))]


def _function(builder: TraceBuilder, call: Call, lines: Sequence[int]) -> int:
    if call.name in (UNKNOWN_CODE, NO_STACK_RECORDED) or not (call.name or call.module):
        return builder.placeholder(call.name or UNKNOWN_CODE)
    module = _module(builder, call.module)
    if not call.name or call.name.endswith("!?"):
        name = f"{_module_name(call.name.removesuffix('!?') or call.module)}!?"
        return builder.add_function(Function(name, name, module))
    name = _clean(call.name)
    origin = Origin(name, _clean(call.file), min(lines, default=0), last_line=max(lines, default=0))
    short = _IMPORT_PATH.sub("", name) if call.file.endswith(".go") else short_name(name)
    return builder.add_function(Function(name, short, module, origin=origin))


def _managed_symbols(builder: TraceBuilder, calls: Sequence[Call]) -> dict[Call, Symbol]:
    by_module: dict[str, list[tuple[Call, ClrMethod]]] = defaultdict(list)
    for call in calls:
        assert call.method
        by_module[call.module].append((call, call.method))
    symbols = {}
    for module, pairs in by_module.items():
        for group in group_methods([method for _, method in pairs], {}):
            methods = tuple(pairs[member][1] for member in group.members)
            function = builder.add_function(
                Function(group.name, group.short_name, _module(builder, module), methods)
            )
            for body, member in enumerate(group.members):
                symbols[pairs[member][0]] = Symbol(function, body, role_of(methods[body]))
    return symbols


def _tell_namesakes_apart(functions: list[Function], first: int) -> None:
    """A name that does not single out its function gets the function's place."""
    named = [(row, each.origin) for row, each in enumerate(functions) if row >= first and each.origin]
    names = Counter(origin.name for _, origin in named)
    in_file = Counter((origin.name, _base_name(origin.file)) for _, origin in named)
    for row, origin in named:
        if (file := _base_name(origin.file)) and (
            names[origin.name] > 1 or origin.name.startswith("<module")
        ):
            place = f"{file}, line {origin.line}" if in_file[origin.name, file] > 1 and origin.line else file
            old = functions[row]
            functions[row] = replace(
                old, name=f"{old.name} ({place})", short_name=f"{old.short_name} ({place})"
            )


def _module(builder: TraceBuilder, path: str) -> int:
    return builder.module(Module(_module_name(path), _clean(path))) if path else NO_MODULE


def _module_name(path: str) -> str:
    return re.sub(r"(?i)\.(dll|exe)$", "", _clean(_base_name(path) or path))


def _base_name(path: str) -> str:
    return re.split(r"[\\/]", path)[-1]


def _clean(text: str) -> str:
    text = text.encode("utf-8", "replace").decode()  # JSON can spell half of a surrogate pair
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"
