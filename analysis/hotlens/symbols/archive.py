"""Symbol files inside a zipped trace. They are read from there, and never unpacked to disk."""

import errno
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

_MOST_BYTES = 256 * 2**20
_UNREADABLE = (zipfile.BadZipFile, zlib.error, OverflowError, EOFError, KeyError, RuntimeError, ValueError)


@dataclass(frozen=True)
class ZippedFile:
    """As much of a Path as reading a symbol file needs."""

    archive: Path
    member: str

    def __str__(self) -> str:
        return f"{self.member} in {self.archive}"

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.member).suffix

    def read_bytes(self) -> bytes:
        try:
            with zipfile.ZipFile(self.archive) as archive, archive.open(self.member) as file:
                if archive.getinfo(self.member).file_size > _MOST_BYTES:
                    raise OSError(errno.EFBIG, "it is too large to read from the zip; unpack it")
                if not is_packed_plainly(archive.getinfo(self.member)):
                    raise OSError(errno.EINVAL, "it is packed in a rare way; unpack it")
                return file.read(_MOST_BYTES)
        except _UNREADABLE:
            raise OSError(errno.EIO, "it is damaged, or needs a password") from None


def is_packed_plainly(member: zipfile.ZipInfo) -> bool:
    """With bzip2 or LZMA, zipfile unpacks all that it has read at once, which can be terabytes."""
    return member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def zipped_files(archive: Path) -> dict[str, list[ZippedFile]]:
    """By case-folded file name. Empty if this is no zip."""
    found: dict[str, list[ZippedFile]] = {}
    try:
        with zipfile.ZipFile(archive) as opened:
            members = opened.namelist()
    except (OSError, *_UNREADABLE):
        return found
    for member in members:
        found.setdefault(re.split(r"[\\/]", member)[-1].casefold(), []).append(ZippedFile(archive, member))
    return found
