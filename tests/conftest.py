import os

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and with no deadline: a kernel's first call compiles it.
settings.register_profile(
    "hotlens",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("hotlens")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["HOTLENS_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
