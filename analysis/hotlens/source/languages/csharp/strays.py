"""Which sampled .NET functions may have been a C# file's, or one declaration's."""

from collections.abc import Iterator
from pathlib import Path

from hotlens.runtimes.clr.mangling import Role
from hotlens.source.languages.csharp.declarations import Outline, TypeDeclaration
from hotlens.source.languages.csharp.placement import Placer
from hotlens.source.languages.csharp.sampled import Sampled, as_declared
from hotlens.source.paths import folded, recorded_name
from hotlens.source.strays import Suspect

_OF_EVERY_RECORD = frozenset({
    "<Clone>$", "Deconstruct", "Equals", "GetHashCode", "PrintMembers", "ToString",
    "get_EqualityContract", "op_Equality", "op_Inequality",
})  # fmt: skip


def suspects_of(placer: Placer, path: Path, outline: Outline, name: str) -> Iterator[Suspect]:
    """`name` is the declaration's as metadata spells it. The placer's module is the user's own."""
    pdb = placer.build.pdb
    parts = {part.name: part for part in (*placer.build.baseline(path).outline.types, *outline.types)}
    for owner, functions in placer.functions.items():
        part = parts.get(as_declared(owner))
        if part and path in placer.attributor.attribute(owner).rejected:
            continue
        for function in functions:
            if function.origin.role is Role.LAMBDA or (part and _is_generated(function, part)):
                continue
            files = {recorded_name(point.document.path) for point in (function.points(pdb) if pdb else ())}
            # Without the PDB, a type that was renamed is known only by its members.
            is_near = part is not None or folded(path.name) in files
            has_name = (function.origin.local_name or function.name) == name
            yield Suspect(function.index, has_name and (is_near or not name.startswith(".")), is_near)


def _is_generated(function: Sampled, part: TypeDeclaration) -> bool:
    if part.node.type != "record_declaration":
        return False
    is_positional = function.name.startswith(("get_", "set_")) and function.name[4:] in part.values
    return is_positional or function.name in _OF_EVERY_RECORD or function.name == ".ctor"
