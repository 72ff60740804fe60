"""Goes into a bundle, whose Python then takes modules from the one file that packing.py makes.

Finding and opening each of 800 files takes half of a start under Wine. zipimport cannot help, since
our largest packages also hold compiled modules and need their own folders.
"""

import marshal
import mmap
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path

_HERE = Path(__file__).parent

with Path(__file__).with_suffix(".bin").open("rb") as _file:
    _CONTENT = mmap.mmap(_file.fileno(), 0, access=mmap.ACCESS_READ)
_PLACES: dict[str, tuple[str, int, int]] = marshal.loads(_CONTENT[int.from_bytes(_CONTENT[:8], "little") :])


class _Loader(SourceFileLoader):
    def path_stats(self, path: str) -> Mapping[str, int]:
        """The bytecode is of the kind that is not checked against these."""
        return {"mtime": 0}

    def get_data(self, path: str) -> bytes:
        if not path.endswith(".pyc"):
            return super().get_data(path)
        _, start, end = _PLACES[self.name]
        return _CONTENT[start:end]


class _Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in _PLACES:
            return None
        source = str(_HERE / _PLACES[name][0])
        return spec_from_file_location(name, source, loader=_Loader(name, source))


sys.meta_path.insert(-1, _Finder())  # after built-in and frozen modules
