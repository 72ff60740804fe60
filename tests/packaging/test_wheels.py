"""No user needs a compiler: the dependencies have wheels for each Python that the extension would pick."""

import re
import subprocess
import sys

import pytest

from tests.support.paths import ROOT
from tools.package.targets import TARGETS

PICKING = (ROOT / "vscode-client/src/python/interpreters.ts").read_text(encoding="utf-8")


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_all_dependencies_resolve_to_wheels(target):
    oldest, newest = map(int, re.search(rf'"{target.name}": \[(\d+), (\d+)\]', PICKING).groups())
    versions = [f"3.{minor}" for minor in range(oldest, newest + 1)]
    assert target.python_version in versions
    resolve = [sys.executable, "-m", "uv", "pip", "compile", "--only-binary", ":all:", "pyproject.toml"]
    for version in versions:
        options = ["--python-platform", target.uv_platform, "--python-version", version]
        done = subprocess.run([*resolve, *options], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
