"""Functions, inlined functions and lines from a Windows PDB.

Only the object files that hold an offset asked for are read, so the time follows the trace and
hardly the size of the PDB. Code without private symbols is named by the public ones.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hotlens.binary.columns import Longs, each_row
from hotlens.model.code import PdbIdentity
from hotlens.model.native import Chain, Level, NativeFunction
from hotlens.runtimes.native.demangling import demangle, outline_of
from hotlens.symbols.errors import NoNamesError
from hotlens.symbols.native.aliases import clipped, shared_name
from hotlens.symbols.native.compiland import Compiland, Place, Procedure
from hotlens.symbols.native.msf import Content, Msf
from hotlens.symbols.native.pdb_identity import require_pdb_of
from hotlens.symbols.native.pdb_index import NOWHERE, Contribution, PdbIndex
from hotlens.symbols.native.pdb_types import Types

_GUESS = " [nearest public]"
_NGEN_TOKEN = re.compile(r"\$#[^#]*#[0-9A-Fa-f]+$")
_X86_DECORATION = re.compile(r"[_@]([^@]+)(?:@\d+)?")


class _Body(NamedTuple):
    """A function as one record describes it."""

    name: str
    start: Place = Place()
    is_inlined: bool = False  # then `start` is its declaration, and otherwise its first instruction


def pdb_chains(content: Content, wanted: PdbIdentity, offsets: Longs) -> dict[int, Chain]:
    if content[:4] == b"BSJB":
        raise NoNamesError("it is a portable PDB, which describes IL and no machine code")
    msf = Msf(content)
    require_pdb_of(wanted, msf)
    index = PdbIndex(msf)
    namer = _Namer(index, Types(msf))
    by_compiland: dict[int, list[tuple[int, int, Contribution]]] = defaultdict(list)
    for offset, address in each_row(offsets, index.addresses(offsets)):
        if address != NOWHERE and (unit := index.contribution_at(address)):
            by_compiland[unit.compiland].append((offset, address, unit))
    found: dict[int, list[tuple[_Body, Place]]] = {}
    for number, places in by_compiland.items():
        compiland = index.compiland(number)
        for offset, address, unit in places:
            if levels := namer.levels(compiland, address, unit):
                found[offset] = levels
    functions = _functions({body for levels in found.values() for body, _ in levels})
    return {
        offset: tuple(
            Level(functions[body], place.line if place.file == body.start.file else 0)
            for body, place in levels
        )
        for offset, levels in found.items()
    }


class _Namer:
    def __init__(self, index: PdbIndex, types: Types) -> None:
        self._index, self._types = index, types
        self._procedures: dict[int, _Body] = {}
        self._publics: dict[int, _Body] = {}
        self._inlined: dict[tuple[int, bool], str] = {}

    def levels(self, compiland: Compiland, address: int, unit: Contribution) -> list[tuple[_Body, Place]]:
        procedures = compiland.procedures_at(address)
        if not procedures:
            start, names = self._index.publics_before(address)
            # One from before the linker's unit belongs to another function.
            if start < unit.start:
                return []
            if start not in self._publics:
                # A static function after it would have no symbol. NGEN lists every method.
                is_guess = unit.is_shared and not _NGEN_TOKEN.search(names[0])
                self._publics[start] = _Body(shared_name(map(self._public_name, names)) + _GUESS * is_guess)
            return [(self._publics[start], Place())]
        entry = procedures[0].entry
        if entry not in self._procedures:
            self._procedures[entry] = self._body(compiland, procedures)
        body = self._procedures[entry]
        if not body.start.file:
            return [(body, Place())]
        levels = [(body, compiland.place_at(address))]
        for inlined in compiland.inlined_at(procedures[0], address):
            key = inlined.function_id, compiland.is_cpp
            if key not in self._inlined:
                self._inlined[key] = self._name(compiland, *self._types.function(inlined.function_id))
            levels.append((_Body(self._inlined[key], inlined.declared, is_inlined=True), inlined.running))
        return levels

    def _body(self, compiland: Compiland, procedures: list[Procedure]) -> _Body:
        """Functions that the linker folded into one have no source, unless it is the same for all."""
        entry = procedures[0].entry
        names = [
            self._name(compiland, each.name, self._types.function(each.type)[1] if each.has_id else each.type)
            for each in procedures
        ]
        places = set(compiland.entry_places(entry))
        start, publics = self._index.publics_before(entry)
        # Only these tell of a twin in another object file.
        twins = (
            {self._public_name(name) for name in publics} if start == entry and len(publics) > 1 else set()
        )
        is_one_source = len(places) == 1 and len(set(map(_without_template_arguments, twins))) <= 1
        name = shared_name(twins if len(twins) > len(names) else names)
        return _Body(name, places.pop() if is_one_source else Place())

    def _name(self, compiland: Compiland, name: str, signature: int) -> str:
        return clipped(demangle(name) + (self._types.parameters(signature) if compiland.is_cpp else ""))

    def _public_name(self, name: str) -> str:
        if _NGEN_TOKEN.search(name):
            return _NGEN_TOKEN.sub("", name)
        decorated = _X86_DECORATION.fullmatch(name) if self._index.is_x86 else None
        return demangle(decorated[1] if decorated else name)


def _without_template_arguments(name: str) -> str:
    """Parameters go too if it has any, since they differ between instances."""
    outline = outline_of(name)
    return re.sub("_+", "", outline) if "<" in name.partition("(")[0] else name


def _functions(bodies: Iterable[_Body]) -> dict[_Body, NativeFunction]:
    """A function's own body and its inlined copies become one. Other namesakes get their place."""
    namesakes: dict[tuple[str, str], list[_Body]] = defaultdict(list)
    for body in sorted(bodies):
        namesakes[body.name, body.start.file].append(body)
    starts: dict[_Body, Place] = {}
    for group in namesakes.values():
        declared = {body.start.line for body in group if body.is_inlined}
        is_one = len(declared) <= 1 and len({body.start.line for body in group if not body.is_inlined}) <= 1
        starts |= {body: group[0].start if is_one else body.start for body in group}
    uses = Counter(name for name, _ in {(body.name, start) for body, start in starts.items()})
    functions = {}
    for body, start in starts.items():
        place = re.split(r"[\\/]", start.file)[-1] + f":{start.line}"
        name = f"{body.name} [{place}]" if uses[body.name] > 1 and start.file else body.name
        functions[body] = NativeFunction(name, start.file, start.line, start.checksum)
    return functions
