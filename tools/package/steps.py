"""Runs the programs that a build needs."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLIENT = ROOT / "vscode-client"


class BuildError(Exception):
    """Ends the build with a message instead of a traceback."""


def announce(step: str) -> None:
    print(f"-- {step}", flush=True)


def run(program: str | Path, *arguments: str | Path, cwd: Path = ROOT, **variables: str) -> None:
    found = shutil.which(program)
    if found is None:
        raise BuildError(f"This build needs {program}. Install it and put it on PATH.")
    status = subprocess.run([found, *arguments], cwd=cwd, env=os.environ | variables, check=False).returncode
    if status != 0:
        raise BuildError(f"{Path(program).name} failed with status {status}. Its output is above.")


def remove(folder: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
