"""The hot stacks as a read-only text file, which any LSP editor can show."""

import hashlib
import re
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from hotlens.errors import HotlensError
from hotlens.present.reports import Json
from hotlens.present.stacks_document import StacksDocument, stacks_document
from hotlens.query.filter import Filter
from hotlens.store.cache import cache_folder
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import OpenTrace, ShownStacks, State

_STACKS = 50
_KEPT_SECONDS = 7 * 86_400


def register(server: HotlensServer) -> None:
    async def show(raw: Any) -> Json:
        uri = (await server.work(lambda state: _write(state, Params(raw, "The argument")))).as_uri()
        if server.show_document(uri) is None:
            server.tell(f"The hot stacks are in {uri}")
        return {"uri": uri}

    server.on_command("showHotStacks", show)


def _write(state: State, params: Params) -> Path:
    opened = state.trace_of(params)
    document = stacks_document(opened.path.name, opened.session.stacks(opened.filter, limit=_STACKS))
    return write_document(state, opened, opened.filter, document)


def write_document(
    state: State, opened: OpenTrace, chosen: Filter, document: StacksDocument, suffix: str = ""
) -> Path:
    """Its frames get hovers, for the chosen samples, and lead to their source."""
    # Named by its content: an editor may keep showing an older one, whose lines must stay valid.
    digest = hashlib.sha256(f"{opened.fingerprint}{document.text}".encode()).hexdigest()[:6]
    stem = re.sub(r"[^\w.-]", "_", opened.path.stem)[:60]
    path = cache_folder("stacks") / f"{stem}{suffix}-{digest}.hotstacks"
    _remove_old_files(path)
    try:
        path.write_text(document.text, encoding="utf-8", newline="\n")
        path.chmod(stat.S_IREAD)
    except OSError as error:
        raise HotlensError(f"Cannot write {path}: {error.strerror}. Set HOTLENS_CACHE_DIR.") from None
    state.shown_stacks[path.name] = ShownStacks(opened.id, chosen, document)
    return path


def _remove_old_files(replaced: Path) -> None:
    for path in replaced.parent.iterdir():
        with suppress(OSError):
            if path == replaced or time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.chmod(stat.S_IREAD | stat.S_IWRITE)  # Windows deletes no read-only file
                path.unlink()
