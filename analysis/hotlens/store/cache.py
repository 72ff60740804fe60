"""Where parsed traces and symbols are kept, under which names, and for how long."""

import functools
import hashlib
import os
import re
import stat
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

import platformdirs

from hotlens.store.file_version import file_version
from hotlens.store.new_files import open_new

ENTRY_SUFFIX = ".trace"
PARTIAL_SUFFIX = ".partial"

_ABANDONED_AFTER_SECONDS = 3600
_HASHED_BYTES = 32 * 2**20  # takes a few milliseconds, and relies on no clock
SHIPPED_DIGEST = "reader.digest"
"""Only in a platform's extension, where it spares each start the reading of hundreds of files."""

_ANSWERING_LAYERS = ("cli", "session", "reports", "wording", "query", "source", "record")  # shape no entry


class Section(NamedTuple):
    holds: str
    own_name: str
    """HOTLENS_CACHE_DIR may name a folder that has the user's files too, and those are never deleted."""
    max_bytes: int
    is_read_only: bool = False
    """Tells our files from the user's where a name could be either's, as notes-202601.txt could."""


SECTIONS = {
    # An ETL of 8 GB takes 4 GB, and as much again with its native names.
    "traces": Section("Parsed traces", r"(addresses-)?[0-9a-f]{32}\.(trace|partial)", 10 * 2**30),
    "names": Section(
        "Names of native code", r"(addresses-)?[0-9a-f]{32}\.(names|trace\.json|partial)", 2**29
    ),
    "symbols": Section("Downloaded symbols", r"[0-9a-f]{32}\.(miss|partial)|[0-9A-F]{33,40}-.+", 4 * 2**30),
    "stacks": Section(
        "Pages shown in editors", r".*-[0-9a-f]{6}\.(hotstacks|txt|json)", 2**28, is_read_only=True
    ),
    "exports": Section("Hashes of exports", r"[0-9a-f]{32}\.receipt", 2**15),
}

_temporary_folders: dict[str, TemporaryDirectory[str]] = {}


def cache_root() -> Path:
    chosen = os.environ.get("HOTLENS_CACHE_DIR")
    return Path(chosen or platformdirs.user_cache_dir("hotlens", appauthor=False)).absolute()


def cache_folder(name: str) -> Path:
    """A writable folder that only this user can read. Without a usable cache, a temporary one."""
    folder = cache_root() / name
    try:
        with create(probe := partial_in(folder)) as file:
            file.write(b"is there room?")
    except OSError:
        with suppress(OSError):  # with no disk at all, the caller's own write says so
            if name not in _temporary_folders:
                _temporary_folders[name] = TemporaryDirectory(prefix="hotlens-", ignore_cleanup_errors=True)
            return Path(_temporary_folders[name].name)
    finally:
        remove(probe)
    return folder


def remove_temporary_folders() -> None:
    """For a process that ends without Python's own cleaning up."""
    while _temporary_folders:
        _temporary_folders.popitem()[1].cleanup()


def partial_in(folder: Path) -> Path:
    """A name to write under, so that nobody reads half a file."""
    return folder / (os.urandom(16).hex() + PARTIAL_SUFFIX)


def create(path: Path) -> BinaryIO:
    """For this user alone, even in a folder that was there before and is not."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return open(path, "wb", opener=open_new)


def entry_name(files: list[Path]) -> str:
    """Changes with each file, and with the code that reads them."""
    # On Windows an editor says c:\ where a shell says C:\.
    versions = [(os.path.normcase(path), file_version(path, _HASHED_BYTES // len(files))) for path in files]
    return name_for((reader_digest(), versions), ENTRY_SUFFIX)


def name_for(key: object, suffix: str) -> str:
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:32] + suffix


@functools.cache
def reader_digest() -> bytes:
    package = Path(__file__).parents[1]
    with suppress(OSError):
        return (package / SHIPPED_DIGEST).read_bytes()
    digest = hashlib.sha256()
    for source in sorted(package.glob("*/**/*.py")):
        if source.relative_to(package).parts[0] not in _ANSWERING_LAYERS:
            digest.update(source.read_bytes())
    return digest.digest()


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def own_files(section: str, folder: Path) -> dict[Path, os.stat_result]:
    found = {}
    with suppress(OSError):
        for path in folder.iterdir():
            with suppress(OSError):  # another process may be trimming
                if re.fullmatch(SECTIONS[section].own_name, path.name) and path.is_file():
                    status = path.stat()
                    if not (SECTIONS[section].is_read_only and status.st_mode & stat.S_IWUSR):
                        found[path] = status
    return found


def remove(path: Path) -> None:
    """If it can be: Windows refuses to delete a mapped file."""
    with suppress(OSError):
        if os.name == "nt":
            path.chmod(stat.S_IWRITE)  # and a read-only one
        path.unlink()


def trim(section: str, keep: Path | None = None, max_bytes: int | None = None) -> None:
    """Remove the entries used longest ago, and what killed processes left behind."""
    limit = SECTIONS[section].max_bytes if max_bytes is None else max_bytes
    files = own_files(section, keep.parent if keep else cache_root() / section)
    total = 0
    for path, status in sorted(files.items(), key=lambda file: -file[1].st_mtime):
        if path.suffix != PARTIAL_SUFFIX:
            total += status.st_size
            if total >= limit and path != keep:
                remove(path)
        elif time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
            remove(path)


def spare_kernels() -> list[Path]:
    """The files that binary/kernel.py keeps for an installation that is read-only."""
    return sorted(platformdirs.user_cache_path("hotlens", False).glob("*/kernels-*/**/*.nb[ci]"))


def clear() -> None:
    """All but the files that are being written."""
    for section in SECTIONS:
        trim(section, max_bytes=0)
    for path in spare_kernels():
        remove(path)
