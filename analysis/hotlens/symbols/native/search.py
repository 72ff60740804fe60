"""Where a native module's symbols may be on this machine. Whether a file fits is for its reader to say.

Of a path in a trace only the last part is used, so that a trace cannot make us touch a network share.
The one exception is a program in this machine's own system folders.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from hotlens.model.code import Module
from hotlens.symbols.archive import ZippedFile
from hotlens.symbols.native.pdb_identity import store_key

SymbolFile = Path | ZippedFile

_SYSTEM_PATH = re.compile(r"/(usr|lib|lib32|lib64|bin|sbin|opt|snap|nix/store)(/(?!\.)[\w.+@-]+)+")
_PLAIN_NAME = re.compile(r'[^\x00-\x1f\\/:*?"<>|.][^\x00-\x1f\\/:*?"<>|]{0,150}')
_STORE_KEY = re.compile(r"[0-9A-F]{33,40}")
_REMOTE = re.compile(r"[\\/]{2}|[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_MOST_CANDIDATES = 30


def file_name(recorded: str) -> str | None:
    """None unless it is safe as part of a path and of a URL."""
    name = recorded.rpartition("\\")[2].rpartition("/")[2]
    return name if _PLAIN_NAME.fullmatch(name) else None


def pdb_name(module: Module) -> str | None:
    name = file_name(module.pdb.path) if module.pdb else None
    return name if name and name.lower().endswith(".pdb") else None


def can_be_matched(module: Module) -> bool:
    """Whether the trace says enough to tell the module's build from another."""
    return module.pdb is not None or (bool(module.code_ends) and module.path.startswith("/"))


def wanted_names(module: Module) -> list[str]:
    """Its PDB, then the image itself."""
    names = (pdb_name(module), module.pdb and file_name(f"{module.name}.pdb"), file_name(module.path))
    return list({name.casefold(): name for name in names if name}.values()) if can_be_matched(module) else []


def symbol_path_parts() -> tuple[list[Path], list[str]]:
    """The local folders in _NT_SYMBOL_PATH, and its servers and shares."""
    folders, remote = [], []
    for entry in os.environ.get("_NT_SYMBOL_PATH", "").split(";"):
        kind, *parts = (part.strip().strip('"') for part in entry.split("*"))
        for part in filter(None, parts[kind.lower() == "symsrv" :] if parts else [kind]):
            if _REMOTE.match(part):
                remote.append(part)
            else:
                folders.append(Path(part).absolute())
    return folders, remote


class LocalSearch:
    """`files_named` lists the files of a name beside the trace, in the workspace, and so on."""

    def __init__(self, trace_path: Path, files_named: Callable[[str], Iterable[SymbolFile]]) -> None:
        self._files_named = files_named
        self._list = cache(_entries)
        # Where PerfView unpacks a trace's PDBs, and where WPR puts them.
        beside = [trace_path.parent / name for name in ("", "symbols", f"{trace_path.name}.NGENPDB")]
        stores = [*beside, *symbol_path_parts()[0]]
        # Debuggers also look in these two folders of each.
        stores += [
            found for store in stores for kind in ("dll", "exe") if (found := self._list(store).get(kind))
        ]
        self._stores = [entries for store in stores if (entries := self._list(store))]

    def candidates(self, module: Module) -> list[SymbolFile]:
        """The likeliest first."""
        key = store_key(module.pdb) if module.pdb else ""
        found: list[SymbolFile] = []
        for name in wanted_names(module):
            if files := [*self._files_named(name), *self._in_stores(name.casefold(), key.casefold())]:
                is_pdb = name.lower().endswith(".pdb")
                files = [file for file in dict.fromkeys(files) if not is_pdb or _key_of(file) in (key, None)]
                found += sorted(files, key=lambda file: _key_of(file) != key)[:_MOST_CANDIDATES]
        return list(dict.fromkeys([*found, *_installed(module)]))

    def _in_stores(self, name: str, key: str) -> Iterator[Path]:
        """They are too big to walk, so only the places that the layouts give are looked at."""
        for entries in self._stores:
            for first, *rest in ((name, key, name), (name[:2], name, key, name), (name,)):
                path = entries.get(first)
                for part in rest:
                    path = path and self._list(path).get(part)
                if path and os.path.isfile(path):  # noqa: PTH113 (that of Path can raise)
                    yield path


def _entries(folder: Path) -> dict[str, Path]:
    """By case-folded name, since stores come from Windows."""
    try:
        return {path.name.casefold(): path for path in folder.iterdir()}
    except (OSError, ValueError):
        return {}


def _key_of(file: SymbolFile) -> str | None:
    """The build that a file's place in a store says it is of."""
    parts = re.split(r"[\\/]", (file.member if isinstance(file, ZippedFile) else str(file)).upper())
    is_in_store = len(parts) > 2 and parts[-3] == parts[-1] and _STORE_KEY.fullmatch(parts[-2])
    return parts[-2] if is_in_store else None


def _installed(module: Module) -> list[Path]:
    name, paths = file_name(module.path), []
    if name and module.pdb and (windows := os.environ.get("SYSTEMROOT")):
        paths = [os.path.join(windows, each, name) for each in ("System32", "SysWOW64", r"System32\drivers")]  # noqa: PTH118
    elif name and not module.pdb and can_be_matched(module) and os.name == "posix":
        on_path = shutil.which(name)
        if _SYSTEM_PATH.fullmatch(module.path) or (on_path and os.path.realpath(on_path) == module.path):
            paths = [module.path]
    return [Path(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113
