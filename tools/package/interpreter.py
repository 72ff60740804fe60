"""Puts together a Python that runs wherever it is moved, from conda-forge's packages.

The files come straight from the packages. Installing them would write this machine's paths into the
binaries, which would also void their signatures on macOS.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from tools.package.steps import BuildError, remove, run
from tools.package.targets import PYTHON_VERSION, Target

# What the modules that are kept link to, by the names that they ask for.
_LINKED = ("z", "bz2", "lzma", "ffi", "ssl", "crypto", "expat", "uuid")
_LIBRARIES = {
    "linux": ["lib/libbz2.so.1.0", *(f"lib/lib{name}.so.?" for name in _LINKED)],
    "darwin": ["lib/libbz2.dylib", *(f"lib/lib{name}.?.dylib" for name in _LINKED)],
    "win32": [
        "Library/bin/ffi-*.dll",
        *(f"Library/bin/lib{name}*.dll" for name in _LINKED),
    ],
}
# Windows has a ucrtbase.dll of its own, but Wine's lacks functions that numpy needs.
_WINDOWS_RUNTIME = (
    "python3*.dll",
    "vcruntime140.dll",
    "vcruntime140_1.dll",
    "msvcp140.dll",
    "zlib.dll",
    "ucrtbase.dll",
)
_UNUSED_LIBRARY = (
    *("config-3*", "curses", "dbm", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "site-packages"),
    *("sqlite3", "test", "tkinter", "turtle*", "venv", "*.orig", "**/__pycache__"),
)
# Some of these link to libraries under the GPL.
_UNUSED_MODULES = (
    *("_crypt*", "_ctypes_test*", "_curses*", "_dbm*", "_gdbm*", "_msi*", "_sqlite3*", "_test*"),
    *("_tkinter*", "_xxtest*", "nis*", "readline*", "xx*", "*.ico", "*.pdb"),
    "_wmi*",  # with it, importing numba waits for WMI, which can take seconds
)
# The solver would otherwise go by this machine's system.
_OLDEST_SYSTEMS = {"CONDA_OVERRIDE_GLIBC": "2.28", "CONDA_OVERRIDE_OSX": "11.0", "CONDA_OVERRIDE_WIN": "10"}


def make_interpreter(target: Target, folder: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="hotlens-") as downloads:
        for package in _download(target, Path(downloads)):
            name = json.loads((package / "info/index.json").read_bytes())["name"]
            if files := _wanted_files(target, package, name):
                for source, place in files.items():
                    (folder / place).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(source, folder / place)
                if not (package / "info/licenses").is_dir():
                    raise BuildError(f"conda-forge's package {name} has no licence to ship with it.")
                shutil.copytree(package / "info/licenses", folder / "licenses" / name)
    remove(folder / target.standard_library, *_UNUSED_LIBRARY)
    remove(folder / target.extension_modules, *_UNUSED_MODULES)
    _isolate(target, folder)


def _download(target: Target, folder: Path) -> list[Path]:
    run(
        *("micromamba", "create", "--yes", "--quiet", "--download-only", "--prefix", folder / "unused"),
        *("--override-channels", "--channel", "conda-forge", "--platform", target.conda_platform),
        f"python={PYTHON_VERSION}",
        cwd=folder,
        CONDA_PKGS_DIRS=str(folder),
        **_OLDEST_SYSTEMS,
    )
    return [index.parents[1] for index in sorted(folder.rglob("info/index.json"))]


def _wanted_files(target: Target, package: Path, name: str) -> dict[Path, Path]:
    """Each with its place in the bundle."""
    is_windows = target.system == "win32"
    # On Windows, libraries are looked for beside the module that needs them.
    libraries = Path(target.extension_modules if is_windows else "lib")
    files = {file: libraries / file.name for each in _LIBRARIES[target.system] for file in package.glob(each)}
    if is_windows:
        files |= {file: Path(file.name) for each in _WINDOWS_RUNTIME for file in package.glob(each)}
    if name == "python":
        executable = target.executable if is_windows else f"bin/python{PYTHON_VERSION}"
        files[package / executable] = Path(target.executable)
        for part in (target.standard_library, target.extension_modules):
            files |= {
                file: file.relative_to(package) for file in (package / part).rglob("*") if file.is_file()
            }
    return files


def _isolate(target: Target, folder: Path) -> None:
    """With a ._pth file Python heeds no PYTHONHOME or PYTHONPATH, and needs no variable that it would pass
    on to a recorded program."""
    executable = folder / target.executable
    parts = (target.zipped_library, target.standard_library, target.extension_modules, target.site_packages)
    lines = [Path(os.path.relpath(folder / part, executable.parent)).as_posix() for part in parts]
    executable.with_suffix("._pth").write_text("".join(f"{line}\n" for line in lines), newline="\n")
