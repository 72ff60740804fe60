"""The loaders, test runners and bundlers of fixtures/npm-tools, installed once for all tests."""

import hashlib
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from tests.editor.tools import require, unavailable
from tests.support.paths import FIXTURES

_MANIFEST = FIXTURES / "npm-tools/package.json"
_INSTALL = ("install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts")


@cache
def node_modules() -> Path:
    npm = require("npm")
    version = hashlib.sha256(_MANIFEST.read_bytes()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("hotlens-tests", ensure_exists=True) / f"npm-{version}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (partial := Path(scratch, "tools")).mkdir()
            shutil.copy(_MANIFEST, partial)
            done = subprocess.run([npm, *_INSTALL], cwd=partial, capture_output=True, text=True)
            if done.returncode:
                unavailable(f"npm cannot install {_MANIFEST}: {done.stderr[-500:]}")
            with suppress(OSError):  # another run was faster
                partial.rename(folder)
    return folder / "node_modules"


def with_npm_tools(project: Path) -> Path:
    """Gives the project the tools, as if it had installed them: `npx tsx` and `import "vite"` work there.

    Each is linked by itself, so that what tools write into node_modules stays with the project.
    """
    (project / "node_modules").mkdir(parents=True)
    for package in node_modules().iterdir():
        if package.is_dir():
            (project / "node_modules" / package.name).symlink_to(package, target_is_directory=True)
    return project
