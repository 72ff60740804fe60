"""Finds the editors that these tests drive."""

import shutil
from pathlib import Path
from typing import NoReturn

import pytest

from tests.support.paths import IN_CI


def require(*names: str) -> Path:
    """The first of these programs on PATH."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        unavailable(f"{names[0]} is not on PATH (.ci/run shows how to install it)")
    return Path(found)


def unavailable(reason: str) -> NoReturn:
    """Skips the test, except in CI, where it must run."""
    if IN_CI:
        pytest.fail(reason)
    pytest.skip(reason)
