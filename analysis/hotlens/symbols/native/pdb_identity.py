"""Which build a Windows PDB belongs to."""

import struct
import uuid

from hotlens.model.code import PdbIdentity
from hotlens.symbols.errors import MismatchError
from hotlens.symbols.native.msf import Msf

INFO_STREAM, DBI_STREAM = 1, 3

_INFO = struct.Struct("<8xI16s")  # age, GUID
_DBI = struct.Struct("<8xI")  # age


def store_key(pdb: PdbIdentity) -> str:
    """The folder that symbol stores and servers keep this build's file in."""
    return f"{pdb.guid}{pdb.age:x}".upper()


def require_build(wanted: PdbIdentity, guid: bytes, age: int) -> None:
    found = PdbIdentity(uuid.UUID(bytes_le=guid).hex, age, "")
    if (found.guid, found.age) != (wanted.guid, wanted.age):
        raise MismatchError(f"its GUID and age are {store_key(found)}, and the trace's {store_key(wanted)}")


def require_pdb_of(wanted: PdbIdentity, msf: Msf) -> None:
    written_age, guid = _INFO.unpack_from(msf.read(INFO_STREAM, 0, _INFO.size))
    # Source indexing and stripping raise the first age. The image has the one that the linker wrote.
    (linked_age,) = _DBI.unpack_from(msf.read(DBI_STREAM, 0, _DBI.size))
    require_build(wanted, guid, linked_age or written_age)
