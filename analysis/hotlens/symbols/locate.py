"""Picks a module's PDB from local files, by id."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from hotlens.model.code import Module
from hotlens.symbols.archive import ZippedFile
from hotlens.symbols.assembly import embedded_pdb
from hotlens.symbols.errors import SymbolError
from hotlens.symbols.portable_pdb import PortablePdb

PDB_MISMATCH = "pdb-mismatch"
PDB_UNREADABLE = "pdb-unreadable"


@dataclass(frozen=True)
class PdbSearch:
    pdb: PortablePdb | None = None
    path: Path | None = None  # unless it is in a zip
    notes: tuple[tuple[str, str], ...] = ()  # code and detail; only if no PDB fits


def find_pdb(module: Module, files_named: Callable[[str], Iterable[Path | ZippedFile]]) -> PdbSearch:
    """`files_named` lists the local files with a given name. Of a recorded path only that name is used."""
    if module.pdb is None:
        return PdbSearch()
    recorded = re.split(r"[\\/]", module.pdb.path)[-1]
    names = [recorded] if recorded.lower().endswith(".pdb") else []
    names += [module.name + suffix for suffix in (".pdb", ".dll", ".exe")]
    notes: dict[str, str] = {}
    for path in dict.fromkeys(path for name in names for path in files_named(name)):
        try:
            pdb = _open(path)
        except (SymbolError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            notes.setdefault(PDB_UNREADABLE, f"{path} cannot be read: {cause}")
            continue
        if pdb and pdb.guid == module.pdb.guid:
            return PdbSearch(pdb, path if isinstance(path, Path) else None)
        if pdb:
            notes.setdefault(PDB_MISMATCH, f"{path} is from another build of {module.name}")
    return PdbSearch(notes=tuple(notes.items()))


def _open(path: Path | ZippedFile) -> PortablePdb | None:
    content = path.read_bytes()
    data = content if path.suffix.lower() == ".pdb" else embedded_pdb(content)
    return None if data is None else PortablePdb(data)
