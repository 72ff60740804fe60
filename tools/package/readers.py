"""Compiles the trace readers with a bundle's own Python, where that can be run."""

import shutil
import tempfile
from pathlib import Path

from tools.package.steps import BuildError, announce, run
from tools.package.targets import Target, this_machine
from tools.wine import Wine

_PREPARE = ("-I", "-m", "hotlens", "prepare")
_WINE_SECONDS = 1800


def compile_readers(target: Target, folder: Path) -> None:
    host = this_machine()
    under_wine = (host.name, target.system) == ("linux-x64", "win32") and shutil.which("wine")
    # numba's kernels hold only for the version of macOS that compiled them.
    if target.system == "darwin" or not (host.conda_platform == target.conda_platform or under_wine):
        announce(f"The readers for {target.name} cannot be compiled here. They will be on first use")
        return
    package, python = folder / target.site_packages / "hotlens", folder / target.executable
    # While this folder exists, kernels are compiled for any processor (hotlens/binary/kernel_cache.py).
    (shipped := package / "compiled").mkdir()
    if under_wine:
        with tempfile.TemporaryDirectory(prefix="hotlens-") as prefix, Wine(Path(prefix)) as wine:
            try:
                print(wine.run(python, *_PREPARE, timeout=_WINE_SECONDS), end="")
            except RuntimeError as error:
                raise BuildError(str(error)) from None
    else:
        run(python, *_PREPARE)
    for kernels in list(package.glob("**/__pycache__/kernels-*")):
        kernels.rename(shipped / kernels.name)
    if not any(shipped.glob("*/*.nbc")):
        raise BuildError("The readers were compiled but not saved. Check that the disk has room.")
