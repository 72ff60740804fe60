"""Makes functions of the names that other profilers give to frames."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from hotlens.ingest.builder import NO_STACK_RECORDED, UNKNOWN_CODE, Symbol, TraceBuilder
from hotlens.model.code import NO_MODULE, Function, Module, Origin
from hotlens.model.stacks import Role
from hotlens.named_frames.call import Call
from hotlens.named_frames.managed import managed_symbols
from hotlens.named_frames.stacks import PackedStacks
from hotlens.runtimes.native.demangling import short_name
from hotlens.runtimes.v8.functions import Functions

_Place = tuple[int, int]
_Key = tuple[str, str, str, int, int, bool]

_LONGEST_NAME = 2000
_LAST_LINE = 2**31 - 1
_ANONYMOUS = re.compile(r"<(lambda|genexpr|\w+comp)>$|^\(anonymous\)$")
_IMPORT_PATH = re.compile(r"^[\w.~-]+/(?:[\w.~%-]+/)*(?=[\w%-]+\.)")


def add_functions(builder: TraceBuilder, calls: Sequence[Call], stacks: PackedStacks) -> list[Symbol]:
    """A symbol for each call."""
    symbols = managed_symbols(builder, calls, stacks) | _script_symbols(builder, calls)
    members: dict[_Key, list[int]] = defaultdict(list)
    for number, call in enumerate(calls):
        if number not in symbols:
            # One name stands for all the lambdas of a Python function, and only their lines part them.
            line = call.line or (call.running_line and call.running_line * bool(_ANONYMOUS.search(call.name)))
            members[call.name, call.module, call.file, line, call.column, call.has_source].append(number)
    first, columns = len(builder.functions), {}
    module_of = functools.cache(lambda path: builder.module(Module(_module_name(path), _clean(path))))
    for key, numbers in members.items():
        *_, line, column, _ = key
        lines = [line] if line else [calls[number].running_line for number in numbers]
        function = _function(
            builder, calls[numbers[0]], module_of, [line for line in lines if 0 < line < _LAST_LINE]
        )
        columns[function] = column
        symbols |= dict.fromkeys(numbers, Symbol(function))
    _tell_namesakes_apart(builder.functions, first, columns)
    return [
        symbols[number] if call.role is Role.PLAIN else symbols[number]._replace(role=call.role)
        for number, call in enumerate(calls)
    ]


def _script_symbols(builder: TraceBuilder, calls: Sequence[Call]) -> dict[int, Symbol]:
    functions, symbols = Functions(builder), {}
    statements: dict[tuple[int, str, _Place | None], dict[int, _Place]] = defaultdict(dict)
    for number, call in enumerate(calls):
        if script := call.script:
            module = functions.module(_clean(call.module))
            line, column = (each if 0 < each < _LAST_LINE else 0 for each in (script.line, script.column))
            if script.running is None:
                symbols[number] = Symbol(functions.in_script(module, script.name, line, column), call.tier)
            else:  # nothing tells which statements without a name belong together
                place = line, column
                statements[module, script.name, None if script.name else place][number] = place
    for (module, name, _), places in statements.items():
        symbols |= dict.fromkeys(
            places, Symbol(functions.running_at(module, name, sorted(set(places.values()))))
        )
    functions.finish({})
    return symbols


def _function(
    builder: TraceBuilder, call: Call, module_of: Callable[[str], int], lines: Sequence[int]
) -> int:
    if call.name in (UNKNOWN_CODE, NO_STACK_RECORDED) or not (call.name or call.module):
        return builder.placeholder(call.name or UNKNOWN_CODE)
    module = module_of(call.module) if call.module else NO_MODULE
    if not call.name or call.name.endswith("!?"):
        name = f"{_module_name(call.name.removesuffix('!?') or call.module)}!?"
        return builder.add_function(Function(name, name, module))
    name = _clean(call.name)
    if not call.has_source:
        return builder.add_function(Function(name, name, module))
    first, last = (min(lines), max(lines)) if lines else (0, 0)
    origin = Origin(name, _clean(call.file), first, last_line=last)
    short = _IMPORT_PATH.sub("", name) if call.file.endswith(".go") else short_name(name)
    return builder.add_function(Function(name, short, module, origin=origin))


def _tell_namesakes_apart(functions: list[Function], first: int, columns: dict[int, int]) -> None:
    """A name that does not single out its function gets the function's place."""
    named = [(row, each.origin) for row, each in enumerate(functions) if row >= first and each.origin]
    names = Counter(origin.name for _, origin in named)
    named = [
        (row, origin)
        for row, origin in named
        if origin.file and (names[origin.name] > 1 or origin.name.startswith("<module"))
    ]
    in_file = Counter((origin.name, _base_name(origin.file)) for _, origin in named)
    on_line = Counter((origin.name, origin.file, origin.line) for _, origin in named)
    for row, origin in named:
        if file := _base_name(origin.file):
            place = f"{file}, line {origin.line}" if in_file[origin.name, file] > 1 and origin.line else file
            if columns[row] and on_line[origin.name, origin.file, origin.line] > 1:
                place += f", column {columns[row]}"
            old = functions[row]
            functions[row] = replace(
                old, name=f"{old.name} ({place})", short_name=f"{old.short_name} ({place})"
            )


def _module_name(path: str) -> str:
    return re.sub(r"(?i)\.(dll|exe)$", "", _clean(_base_name(path) or path))


def _base_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :]


def _clean(text: str) -> str:
    if not text.isascii():
        text = text.encode("utf-8", "replace").decode()  # JSON can spell half of a surrogate pair
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"
