"""Installs hotlens and its dependencies into a bundle's Python, from wheels."""

import sys
import tempfile
from pathlib import Path

from tools.package.interpreter import make_interpreter
from tools.package.steps import BuildError, remove, run
from tools.package.targets import PYTHON_VERSION, Target, this_machine

_UNUSED = (
    *(".lock", "bin", "*.dist-info/direct_url.json", "**/*.pyi", "**/*.pxd", "**/*.lib", "**/*.a"),
    *("**/*.[ch]", "**/*.[ch]pp", "llvmlite/tests", "numba/**/tests", "numpy/**/tests", "numpy/f2py"),
    *("numpy/random/_examples", "numba/cuda", "numba/np/ufunc/omppool*", "numba/np/ufunc/tbbpool*"),
    "pygments/lexers/[!_]*",  # for rich's highlighting of code, which we do not use
)
# Ours name their caches after their sources, and numba quotes its own while it compiles.
_WITH_SOURCE = ("hotlens", "hotlens_lsp", "numba")


def install_libraries(target: Target, wheel: Path, folder: Path) -> None:
    packages = folder / target.site_packages
    run(
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--link-mode", "copy"),
        *("--only-binary", ":all:", "--python-platform", target.uv_platform),
        *("--python-version", PYTHON_VERSION, "--target", packages, wheel),
    )
    remove(packages, *_UNUSED)
    for about in packages.glob("*.dist-info"):
        if not any(file.name.upper().startswith(("LICEN", "COPYING")) for file in about.rglob("*")):
            raise BuildError(f"The wheel of {about.stem} has no licence to ship with it.")


def compile_bytecode(target: Target, folder: Path) -> None:
    """Of a kind that is not checked against its source's time, which unzipping changes. Any platform's
    Python of that version writes the same."""
    host = this_machine()
    with tempfile.TemporaryDirectory(prefix="hotlens-") as other:
        home = folder if host == target else Path(other)
        if host != target:
            make_interpreter(host, home)
        run(
            *(home / host.executable, "-I", "-B", "-W", "ignore", "-m", "compileall", "-q", "-f"),
            *("--invalidation-mode", "unchecked-hash", "-s", folder, folder / target.standard_library),
        )


def drop_sources(target: Target, folder: Path) -> None:
    """Bytecode takes their place. Each file less shortens the install, above all under a virus scanner."""
    kept = [folder / target.site_packages / name for name in _WITH_SOURCE]
    for source in list((folder / target.standard_library).rglob("*.py")):
        if not any(source.is_relative_to(package) for package in kept):
            for bytecode in source.parent.glob(f"__pycache__/{source.stem}.*.pyc"):
                bytecode.rename(source.with_suffix(".pyc"))
            source.unlink()
