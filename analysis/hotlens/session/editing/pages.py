"""Read-only text files in the cache, which any LSP editor can show."""

import hashlib
import re
import stat
import time
from pathlib import Path

from hotlens.errors import HotlensError
from hotlens.reports.recipe.recipe_report import recipes_text
from hotlens.reports.recipe.results import Recipes
from hotlens.store.cache import cache_folder, create, own_files, remove, trim

_KEPT_SECONDS = 7 * 86_400


def write_shown_file(stem: str, ending: str, text: str, source: str = "") -> Path:
    """`source` tells apart equal texts about different things."""
    # Named by its content: an editor may keep showing an older one, whose lines must stay valid.
    digest = hashlib.sha256(f"{source}{text}".encode()).hexdigest()[:6]
    safe_stem = re.sub(r"[^\w.-]", "_", stem)
    path = cache_folder("stacks") / f"{safe_stem}-{digest}{ending}"
    _write(path, text)
    return path


def write_beside(shown: Path, ending: str, text: str) -> None:
    _write(shown.with_suffix(ending), text)


def _write(path: Path, text: str) -> None:
    _remove_old_files(path)
    try:
        with create(path) as file:
            file.write(text.encode())
        path.chmod(stat.S_IREAD)
    except OSError as error:
        raise HotlensError(f"Cannot write {path}: {error.strerror}. Set HOTLENS_CACHE_DIR.") from None
    trim("stacks", keep=path)


def _remove_old_files(replaced: Path) -> None:
    for path, status in own_files("stacks", replaced.parent).items():
        if path == replaced or time.time() - status.st_mtime > _KEPT_SECONDS:
            remove(path)


def write_recipes(result: Recipes) -> Path:
    return write_shown_file(f"record-{result['goal']}", ".txt", recipes_text(result))
