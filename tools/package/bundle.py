"""Fills the folder that becomes an extension's dist/python."""

import hashlib
import json
from pathlib import Path

from hotlens.store.cache import SHIPPED_DIGEST, reader_digest
from tools.package.interpreter import make_interpreter
from tools.package.libraries import compile_bytecode, drop_sources, install_libraries
from tools.package.packing import add_reader, pack_libraries, pack_standard_library
from tools.package.readers import compile_readers
from tools.package.steps import announce, run
from tools.package.targets import PYTHON_VERSION, Target, this_machine

CONTENTS = "contents.json"


def make_bundle(target: Target, wheel: Path, folder: Path) -> None:
    announce(f"Fetching Python {PYTHON_VERSION} and the libraries for {target.name}")
    make_interpreter(target, folder)
    if target.system == "linux" and target == this_machine():
        run("strip", "--strip-debug", folder / target.executable)  # 9 MB of the package
    install_libraries(target, wheel, folder)
    announce("Compiling")
    add_reader(target, folder)
    compile_bytecode(target, folder)
    pack_libraries(target, folder)
    drop_sources(target, folder)
    pack_standard_library(target, folder)
    (folder / target.site_packages / "hotlens" / SHIPPED_DIGEST).write_bytes(reader_digest())
    compile_readers(target, folder)
    _list_contents(target, folder)


def _list_contents(target: Target, folder: Path) -> None:
    """For vscode-client/src/python/bundle.ts, which checks it at each start. Hashing all would take seconds,
    so only the readers are hashed, in which damage could change a figure."""
    files = {
        file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*")) if file.is_file()
    }
    readers = {name: file for name, file in files.items() if file.suffix in (".nbi", ".nbc")}
    contents = {
        "target": target.name,
        "executable": target.executable,
        "sizes": {name: file.stat().st_size for name, file in files.items()},
        "readers": {name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in readers.items()},
    }
    (folder / CONTENTS).write_text(json.dumps(contents))
