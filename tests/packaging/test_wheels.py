"""No user needs a compiler: the dependencies have wheels for each Python that the extension would pick."""

import re
import subprocess
import sys

import pytest

from tests.support.paths import ROOT

PICKING = (ROOT / "vscode-client/src/python/interpreters.ts").read_text(encoding="utf-8")
PLATFORMS = {
    "linux-x64": "x86_64-manylinux_2_28",
    "linux-arm64": "aarch64-manylinux_2_28",
    "win32-x64": "x86_64-pc-windows-msvc",
    "win32-arm64": "aarch64-pc-windows-msvc",
    "darwin-x64": "x86_64-apple-darwin",
    "darwin-arm64": "aarch64-apple-darwin",
}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_all_dependencies_resolve_to_wheels(platform):
    oldest_and_newest = re.search(rf'"{platform}": \[(\d+), (\d+)\]', PICKING).groups()
    resolve = [sys.executable, "-m", "uv", "pip", "compile", "--only-binary", ":all:", "pyproject.toml"]
    for minor in oldest_and_newest:
        options = ["--python-platform", PLATFORMS[platform], "--python-version", f"3.{minor}"]
        done = subprocess.run([*resolve, *options], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
