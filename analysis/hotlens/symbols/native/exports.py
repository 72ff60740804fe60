"""Names from the export table of a Windows image, for want of its PDB.

Most functions are not exported, so the nearest export may be another function, and each name says
so. On x64 the unwind table tells where other functions start, which rules out most such mistakes.
"""

import struct
from collections import defaultdict
from functools import cache

import numpy as np

from hotlens.binary.columns import Longs, each_row
from hotlens.model.code import PdbIdentity
from hotlens.model.native import Chain, Level, NativeFunction
from hotlens.runtimes.native.demangling import demangle
from hotlens.symbols.errors import MismatchError, NoNamesError
from hotlens.symbols.native.aliases import shared_name
from hotlens.symbols.native.msf import Content, text_at
from hotlens.symbols.native.pdb_identity import require_build
from hotlens.symbols.pe import PeImage

MARK = " [nearest export]"

_EXPORT_DIRECTORY, _UNWIND_DIRECTORY = 0, 3
_CODEVIEW_ENTRY = 2
_CODEVIEW = struct.Struct("<4x16sI")  # GUID, age
_EXPORTS = struct.Struct("<20x5I")  # counts of functions and names; their tables, and that of ordinals
_UNWIND = struct.Struct("<III")  # start, end, unwind information
_CHAINED = 0x20  # in the information's first byte: a further part of an earlier function
_X64 = 0x8664
_LONGEST_NAME = 4097


def export_chains(content: Content, wanted: PdbIdentity, offsets: Longs) -> dict[int, Chain]:
    image = PeImage(content)
    _require_image_of(wanted, image)
    exports = _exports(image)
    if not any(exports.values()):
        raise NoNamesError("it exports no functions")
    # Where something else starts, the export before it has ended.
    starts = sorted({*exports, *_other_starts(image)})

    @cache
    def chain_at(start: int) -> Chain:
        names = (demangle(text_at(image.read(at, _LONGEST_NAME) + b"\0", 0)) for at in exports[start])
        return (Level(NativeFunction(shared_name(names) + MARK)),)

    return {
        offset: chain_at(starts[row])
        for offset, row in each_row(offsets, np.searchsorted(starts, offsets, "right") - 1)
        if row >= 0 and exports.get(starts[row]) and image.section_of(starts[row]) == image.section_of(offset)
    }


def _require_image_of(wanted: PdbIdentity, image: PeImage) -> None:
    """A precompiled .NET image names two PDBs."""
    failure = MismatchError("it names no PDB, so it is not the traced build")
    for entry in image.debug_entries(_CODEVIEW_ENTRY):
        try:
            return require_build(wanted, *_CODEVIEW.unpack_from(entry))
        except MismatchError as error:
            failure = error
    raise failure


def _exports(image: PeImage) -> dict[int, list[int]]:
    """For each exported address, the addresses of its names."""
    directory, size = image.directory(_EXPORT_DIRECTORY)
    if not size:
        return {}
    count, name_count, functions_at, names_at, ordinals_at = _EXPORTS.unpack(
        image.read(directory, _EXPORTS.size)
    )
    functions = struct.unpack(f"<{count}I", image.read(functions_at, 4 * count))
    names = struct.unpack(f"<{name_count}I", image.read(names_at, 4 * name_count))
    ordinals = struct.unpack(f"<{name_count}H", image.read(ordinals_at, 2 * name_count))
    exports: dict[int, list[int]] = defaultdict(list, {address: [] for address in functions})
    for name, ordinal in zip(names, ordinals, strict=True):
        exports[functions[ordinal]].append(name)
    return exports


def _other_starts(image: PeImage) -> set[int]:
    if image.machine != _X64:
        return set()
    starts: set[int] = set()
    for start, end, information in _UNWIND.iter_unpack(image.read(*image.directory(_UNWIND_DIRECTORY))):
        if any(flags & _CHAINED for flags in image.read(information, 1)) and start in starts:
            starts.remove(start)  # it carries on where the last part ended
        else:
            starts.add(start)
        starts.add(end)
    return starts
