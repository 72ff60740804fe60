import shutil

import pytest

from tests.support.npm_tools import with_npm_tools
from tests.support.paths import FIXTURES


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Its one dependency is installed as pnpm does it."""
    root = with_npm_tools(shutil.copytree(FIXTURES / "bundles", tmp_path_factory.mktemp("bundles") / "app"))
    store = root / "node_modules/.pnpm/@acme+ranking@1.0.0/node_modules/@acme"
    store.mkdir(parents=True)
    shutil.move(root / "ranking", store)
    (root / "node_modules/@acme").symlink_to(store, target_is_directory=True)
    return root
