"""Sampled functions without a declaration, which a file's code may have been before it was edited."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.source.languages.named.files import is_system_module
from hotlens.source.outline import Location
from hotlens.source.paths import folded, recorded_name

_LIBRARY = re.compile(
    r"^(?:node:|native |ext:)|[\\/](?:node_modules|site-packages|dist-packages|python[\d.]+|usr/include|rustc"
    r"|\.cargo|pkg/mod|go/src)[\\/]"
)
_ARGUMENTS = re.compile(r"(?<=[\w>])(?:\([^()]*\)[\w &]*$|<[^<>]*>)")
_LAST_WORD = re.compile(r"(.*?)(?:^|[.:/ ])([#~]?(?!\d)[\w$]+)")


class Suspect(NamedTuple):
    """A sampled function, and what speaks for its having been a declaration."""

    function: int
    has_its_name: bool
    is_of_its_file: bool


def likeliest(suspects: Iterable[Suspect], path: Path, locate: Callable[[int], Location | None]) -> list[int]:
    """Of those that have no declaration, the ones with most to speak for them."""

    def is_stray(function: int) -> bool:
        location = locate(function)
        # A function that TypeScript has lost is still found in the file that was compiled from it.
        return location is None or _is_compiled_from(location.path, path)

    strays = [
        each for each in suspects if (each.has_its_name or each.is_of_its_file) and is_stray(each.function)
    ]
    close = [each for each in strays if each.has_its_name and each.is_of_its_file]
    return [each.function for each in close or strays]


def suspects_by_name(
    functions: Sequence[Function], modules: Sequence[Module], path: Path, name: str, neighbours: Sequence[int]
) -> list[Suspect]:
    """For code that is not .NET's. `neighbours` are the functions that have a lens in the file."""
    scopes = {_scope_and_name(functions[each])[0] for each in neighbours} - {""}
    programs = {_program_of(functions[each]) for each in neighbours} - {None}
    found = []
    for index, function in enumerate(functions):
        module = "" if function.module == NO_MODULE else modules[function.module].path
        file = function.origin.file if function.origin else module if function.script else ""
        scope, own = _scope_and_name(function)
        if not own or _LIBRARY.search(file) or (not file and is_system_module(module)):
            continue
        if function.script:  # main.ts runs as main.js
            is_near = Path(recorded_name(file)).stem == folded(path.stem) and not own.startswith("__")
        elif file:
            is_near = recorded_name(file) == folded(path.name)
        else:  # the same program is too weak a sign to list a function for a whole file
            is_near = scope in scopes or (bool(name) and own[0] != "_" and _program_of(function) in programs)
        found.append(Suspect(index, own == name, is_near))
    return found


def _is_compiled_from(script: Path, source: Path) -> bool:
    is_source = source.suffix in (".ts", ".mts", ".cts", ".tsx", ".jsx")
    return is_source and script.stem == source.stem and script.suffix in (".js", ".mjs", ".cjs")


def _program_of(function: Function) -> tuple[int, str] | None:
    """Its module and outermost scope, which sets it apart from the libraries that were linked in."""
    outermost = re.split(r"[.:/]", _scope_and_name(function)[0])[0]
    return None if function.module == NO_MODULE else (function.module, outermost)


def _scope_and_name(function: Function) -> tuple[str, str]:
    """Both are empty unless someone wrote the name."""
    named = function.script or function.origin
    parts = _LAST_WORD.fullmatch(_ARGUMENTS.sub("", named.name)) if named else None
    return (parts[1], parts[2]) if parts else ("", "")
