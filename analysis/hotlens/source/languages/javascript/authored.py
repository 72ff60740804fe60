"""Describes a compiled function as V8 would have, had its source been what ran."""

import re
from collections.abc import Mapping
from dataclasses import replace

from hotlens.model.code import Deoptimization, Module, ScriptFunction
from hotlens.runtimes.v8.names import clipped, file_name, script_module
from hotlens.runtimes.v8.packages import package_of
from hotlens.source.languages.javascript.generated import INITIALIZERS, Baseline, Generated
from hotlens.source.languages.javascript.originals import Originals
from hotlens.source.languages.javascript.outline import TOP_LEVEL, Declaration
from hotlens.source.outline import Authored
from hotlens.source.paths import recorded_parts
from hotlens.symbols.source_map import Original, Place

_PLACE = re.compile(r"(.*):(\d{1,9}):(\d{1,9})")


def through_map(script: Generated, originals: Originals) -> dict[int, Authored]:
    found = {}
    for original, functions in originals.functions.items():
        module = _module_of(script, originals, original)
        for function in functions:
            home, ran = originals.homes[function], script.functions[function]
            name = home.name or ("" if home.place == (0, 0) else ran.name)
            places = tuple(_mapped(each, script, originals) for each in ran.deoptimizations)
            written = _as_declared(ran, home.declaration, home.place, name)
            found[function] = Authored(module, replace(written, deoptimizations=places))
    for function, ran in script.functions.items():
        if function not in found and (around := originals.inside(function)):
            found |= as_compiled({function: ran}, originals.recorded(around))
    top_level = Authored(script_module(script.module.path), ScriptFunction("", 1, 1))
    return found | dict.fromkeys(originals.shared, top_level)


def without_map(script: Generated, baseline: Baseline, path: str) -> dict[int, Authored]:
    """For functions that were found in their source by other means."""
    outline, module = baseline.outline, script_module(path, baseline.outline.text.data)
    return {
        function: Authored(
            module, _as_declared(script.functions[function], each, outline.place(each.anchor), "")
        )
        for function, each in baseline.declarations.items()
    }


def as_compiled(functions: Mapping[int, ScriptFunction], path: str) -> dict[int, Authored]:
    """Keeps the places in a compiler's output from passing for lines of the file that it is named after."""
    module = script_module(f"{path} [compiled]")
    return {function: Authored(module, each) for function, each in functions.items()}


def _module_of(script: Generated, originals: Originals, original: Original) -> Module:
    recorded, paths, outline = (
        originals.recorded(original),
        originals.paths(original),
        originals.outline(original),
    )
    path = str(paths[0]) if len(paths) == 1 else "/".join(("", *recorded_parts(recorded)))
    # A package's own map may name its sources by the folders that they were built in.
    name = package_of(recorded) or package_of(script.module.path) or file_name(path)
    return Module(clipped(name), path, source=outline.text.data if outline else None)


def _as_declared(
    ran: ScriptFunction, declaration: Declaration | None, place: Place, name: str
) -> ScriptFunction:
    if declaration and declaration.kind == TOP_LEVEL:
        name = ""
    elif declaration and ran.name in INITIALIZERS and (declaration.constructors or not declaration.name):
        name = ran.name
    elif declaration:
        name = (
            f"{declaration.kind} {declaration.name}"
            if declaration.kind in ("get", "set")
            else declaration.called
        )
    return ScriptFunction(clipped(name), place[0] + 1, place[1] + 1, ran.deoptimizations)


def _mapped(found: Deoptimization, script: Generated, originals: Originals) -> Deoptimization:
    place = _PLACE.fullmatch(found.place)
    if place is None or place[1] != file_name(script.module.path):
        return found
    # It may be in another function, which the engine had inlined.
    origin = originals.origin(None, script.unshifted(int(place[2]) - 1, int(place[3]) - 1))
    if origin is None:
        return found
    name, (line, column) = file_name(originals.recorded(origin.original)), origin.place
    return replace(found, place=f"{clipped(name)}:{line + 1}:{column + 1}")
