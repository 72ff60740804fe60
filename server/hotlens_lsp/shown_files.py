"""Read-only text files in the cache, which any LSP editor can show."""

import hashlib
import re
import stat
import time
from contextlib import suppress
from pathlib import Path

from hotlens.errors import HotlensError
from hotlens.store.cache import cache_folder

_KEPT_SECONDS = 7 * 86_400


def write_shown_file(stem: str, ending: str, text: str, source: str = "") -> Path:
    """`source` tells apart equal texts about different things."""
    # Named by its content: an editor may keep showing an older one, whose lines must stay valid.
    digest = hashlib.sha256(f"{source}{text}".encode()).hexdigest()[:6]
    safe_stem = re.sub(r"[^\w.-]", "_", stem)
    path = cache_folder("stacks") / f"{safe_stem}-{digest}{ending}"
    _remove_old_files(path)
    try:
        path.write_text(text, encoding="utf-8", newline="\n")
        path.chmod(stat.S_IREAD)
    except OSError as error:
        raise HotlensError(f"Cannot write {path}: {error.strerror}. Set HOTLENS_CACHE_DIR.") from None
    return path


def _remove_old_files(replaced: Path) -> None:
    for path in replaced.parent.iterdir():
        with suppress(OSError):
            if path == replaced or time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.chmod(stat.S_IREAD | stat.S_IWRITE)  # Windows deletes no read-only file
                path.unlink()
