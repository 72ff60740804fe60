"""Where parsed traces are kept, under which names, and for how long."""

import functools
import hashlib
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

ENTRY_SUFFIX = ".trace"
PARTIAL_SUFFIX = ".partial"

_MAX_BYTES = 4 * 2**30
_ABANDONED_AFTER_SECONDS = 24 * 3600
_SAMPLED_BYTES = 64 * 1024
_READING_LAYERS = ("model", "binary", "ingest", "clr", "v8", "exchange", "formats", "symbols", "store")


def cache_folder(name: str) -> Path:
    """A writable folder that only this user can read. Without a usable cache, a temporary one."""
    root = os.environ.get("HOTLENS_CACHE_DIR") or platformdirs.user_cache_dir("hotlens", appauthor=False)
    folder = Path(root).absolute() / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(_temporary_folder(name).name)
    return folder


@functools.cache
def _temporary_folder(name: str) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=f"hotlens-{name}-", ignore_cleanup_errors=True)


def entry_name(files: list[Path]) -> str:
    """Changes with each file's size, time, head and tail, and with the code that reads them."""
    digest = hashlib.sha256(_reader_digest())
    for path in files:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            digest.update(ascii((str(path), status.st_size, status.st_mtime_ns)).encode())
            digest.update(file.read(_SAMPLED_BYTES))
            file.seek(max(status.st_size - _SAMPLED_BYTES, 0))
            digest.update(file.read(_SAMPLED_BYTES))
    return digest.hexdigest()[:32] + ENTRY_SUFFIX


@functools.cache
def _reader_digest() -> bytes:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for layer in _READING_LAYERS:
        for source in sorted((package / layer).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.digest()


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def trim(folder: Path, keep: Path, max_bytes: int = _MAX_BYTES) -> None:
    """Remove the entries used longest ago, and what killed processes left behind."""
    found = []
    for path in folder.iterdir():
        # Another process may be trimming too, and Windows refuses to delete a mapped file.
        with suppress(OSError):
            status = path.stat()
            if path.suffix != PARTIAL_SUFFIX:
                found.append((status.st_mtime, status.st_size, path))
            elif time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                path.unlink()
    total = 0
    for _, size, path in sorted(found, reverse=True):
        total += size
        if total > max_bytes and path != keep:
            with suppress(OSError):
                path.unlink()
