"""A Windows under Wine, with Node, .NET, and this checkout's wheel installed by pip."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.paths import ROOT
from tools.wine import Wine

PYTHON_VERSION = "3.12"
PROGRAMS = {"WINEPATH": r"C:\Program Files\nodejs;C:\Program Files\dotnet\dotnet"}


def install_hotlens(wine: Wine) -> Path:
    """Returns the Python of a venv. As on Windows, that is a launcher whose child is the real one."""
    base = wine.install("Python", f"python={PYTHON_VERSION}") / "python.exe"
    wine.install("Program Files/nodejs", "nodejs=20")
    wine.install("Program Files/dotnet", "dotnet-runtime=10")
    venv = wine.drive_c / "Zoë's tools 工具"
    python, packages = venv / "Scripts/python.exe", venv / "Lib/site-packages"
    wine.run(base, "-m", "venv", venv)
    shutil.copy(Path(__file__).with_name("wine_gaps.py"), packages / "sitecustomize.py")

    # uv, since pip would choose the dependencies of Linux.
    for_windows = ["--python-platform", "windows", "--python-version", PYTHON_VERSION, "--target", packages]
    wanted = ["--requirements", "pyproject.toml", "pytest", "hypothesis"]
    _module("uv", "pip", "install", "--quiet", "--link-mode", "copy", *for_windows, *wanted)
    _module("hatchling", "build", "--target", "wheel", "--directory", wine.drive_c)
    (wheel,) = wine.drive_c.glob("hotlens-*.whl")
    wine.run(python, "-m", "pip", "install", "--no-index", "--no-compile", wheel)
    return python


def _module(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], cwd=ROOT, check=True)
