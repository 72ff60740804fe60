"""Gathers a bundle's bytecode in two files: a zip of the standard library, and one for hotlens_packed.py.
That one holds where its index begins, each module, and the index."""

import marshal
import shutil
import zipfile
from pathlib import Path

from tools.package.targets import Target

_READER = Path(__file__).with_name("hotlens_packed.py")
_ENTRIES = ("hotlens", "hotlens_lsp")
_HEAD_BYTES = 8
_MARSHAL_VERSION = 4  # which every Python that we support reads


def add_reader(target: Target, folder: Path) -> None:
    """Call before the bytecode is compiled."""
    packages = folder / target.site_packages
    shutil.copy(_READER, packages)
    for name in _ENTRIES:
        with (packages / name / "__init__.py").open("a", newline="\n") as file:
            file.write(f"import {_READER.stem}\n")


def pack_libraries(target: Target, folder: Path) -> None:
    """Call while their bytecode is in __pycache__. What runs before the reader stays there."""
    packages = folder / target.site_packages
    content, places = bytearray(_HEAD_BYTES), {}
    for bytecode in sorted(packages.rglob("__pycache__/*.pyc")):
        source = (bytecode.parents[1] / f"{bytecode.name.rsplit('.', 2)[0]}.py").relative_to(packages)
        name = ".".join(source.with_suffix("").parts).removesuffix(".__init__")
        if name not in (_READER.stem, *_ENTRIES) and not _has_compiled_twin(packages / source):
            start = len(content)
            content += bytecode.read_bytes()
            places[name] = source.as_posix(), start, len(content)
            bytecode.unlink()
    content[:_HEAD_BYTES] = len(content).to_bytes(_HEAD_BYTES, "little")
    (packages / _READER.name).with_suffix(".bin").write_bytes(
        content + marshal.dumps(places, _MARSHAL_VERSION)
    )


def pack_standard_library(target: Target, folder: Path) -> None:
    """Call when bytecode has taken its sources' places."""
    library = folder / target.standard_library
    with zipfile.ZipFile(folder / target.zipped_library, "w") as archive:
        for bytecode in sorted(library.rglob("*.pyc")):
            if not bytecode.is_relative_to(folder / target.site_packages):
                archive.writestr(bytecode.relative_to(library).as_posix(), bytecode.read_bytes())
                bytecode.unlink()


def _has_compiled_twin(source: Path) -> bool:
    """Which Python must go on finding first."""
    return any(file.suffix in (".so", ".pyd") for file in source.parent.glob(f"{source.stem}.*"))
