"""Sampled functions without a declaration, which a file's code may have been before it was edited."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.source.languages.named.files import is_system_module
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


def likeliest(suspects: Iterable[Suspect], is_located: Callable[[int], object]) -> list[int]:
    """Of those that have no declaration, the ones with most to speak for them."""
    strays = [
        each
        for each in suspects
        if (each.has_its_name or each.is_of_its_file) and not is_located(each.function)
    ]
    close = [each for each in strays if each.has_its_name and each.is_of_its_file]
    return [each.function for each in close or strays]


def suspects_by_name(
    functions: Sequence[Function], modules: Sequence[Module], path: Path, name: str, neighbours: Iterable[int]
) -> list[Suspect]:
    """For code that is not .NET's. `neighbours` are the functions that have a lens in the file."""
    scopes = {_scope_and_name(functions[each])[0] for each in neighbours} - {""}
    found = []
    for index, function in enumerate(functions):
        module = "" if function.module == NO_MODULE else modules[function.module].path
        file = function.origin.file if function.origin else module if function.script else ""
        scope, own = _scope_and_name(function)
        if not own or _LIBRARY.search(file) or (not file and is_system_module(module)):
            continue
        if function.script:  # main.ts runs as main.js
            is_near = Path(recorded_name(file)).stem == folded(path.stem)
        else:
            is_near = recorded_name(file) == folded(path.name) if file else scope in scopes
        found.append(Suspect(index, own == name, is_near))
    return found


def _scope_and_name(function: Function) -> tuple[str, str]:
    """Both are empty unless someone wrote the name."""
    named = function.script or function.origin
    parts = _LAST_WORD.fullmatch(_ARGUMENTS.sub("", named.name)) if named else None
    return (parts[1], parts[2]) if parts else ("", "")
