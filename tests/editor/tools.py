"""Finds the editors that these tests drive."""

import os
import shutil
from pathlib import Path
from typing import NoReturn

import pytest


def require(*names: str) -> Path:
    """The first of these programs on PATH."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        unavailable(f"{names[0]} is not on PATH (.ci/run shows how to install it)")
    return Path(found)


def unavailable(reason: str) -> NoReturn:
    """Skips the test, except in CI, where it must run."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
