"""Runs the tests of what differs on Windows with the real Windows builds of Python, Node and .NET."""

import platform
import re
import shutil
import sys

import pytest

from tests.editor.tools import require
from tests.support.paths import ROOT
from tests.support.windows import PROGRAMS, install_hotlens
from tools.wine import Wine

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs Linux on x86-64"
)

_SECONDS = 780


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    require("wine")
    require("micromamba")
    prefix = tmp_path_factory.mktemp("wine")
    with Wine(prefix) as wine:
        python = install_hotlens(wine)
    yield Wine(prefix), python
    shutil.rmtree(prefix)


@pytest.mark.parametrize("file", sorted(path.name for path in ROOT.glob("tests/windows/test_*.py")))
def test_on_windows(windows, file):
    wine, python = windows
    pytest_command = (python, "-u", "-m", "pytest", "-v", "--durations=5", "-p", "no:cacheprovider")
    with wine:
        printed = wine.run(
            *pytest_command,
            f"tests/windows/{file}",
            cwd=ROOT,
            variables=PROGRAMS,
            timeout=_SECONDS,
        )
    assert re.search(r"^=+ \d+ passed(, \d+ warnings?)? in ", printed, re.MULTILINE), printed
