"""What differs on Windows. Elsewhere tests/test_under_wine.py runs these."""

import shutil
import sys

import pytest

from tests.support.paths import ORDERS

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture
def sample(tmp_path):
    """The bundled sample, in a folder whose name no one code page can spell."""
    return shutil.copytree(ORDERS, tmp_path / "café 项目 #1")


@pytest.fixture
def entries(tmp_path, monkeypatch):
    """Lists the suffixes of the files in a new cache."""
    monkeypatch.setenv("HOTLENS_CACHE_DIR", str(tmp_path / "caché 缓存"))
    return lambda: [path.suffix for path in tmp_path.glob("caché 缓存/traces/*")]
