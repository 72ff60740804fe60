import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import lanes
from tests.support.paths import CORPUS, EXPECTS_CORPUS
from tests.support.quick import quick_tests

pytest_plugins = ["tests.support.time_limit"]
pytest.register_assert_rewrite("tests.support.invariants", "tests.fuzz.questions")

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


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run some tests of each layer")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: is in the quick run with all its cases, whatever it starts")
    config.addinivalue_line("markers", "corpus: reads other people's traces from ../shared")
    config.addinivalue_line("markers", "alone: measures a real program, so no other test may run beside it")
    if config.getoption("numprocesses", None):
        config.option.dist, config.option.loadscopereorder = "loadgroup", False
    config.option.loadgroup = True  # each of xdist's processes reads the command line anew


@pytest.hookimpl(tryfirst=True)  # before -m and xdist read the marks
def pytest_collection_modifyitems(config, items):
    for item in filter(lanes.needs_a_quiet_machine, items):
        item.add_marker("alone")
    if hasattr(config, "workerinput"):
        items[:] = lanes.longest_first(items)
        for item in items:
            item.add_marker(pytest.mark.xdist_group(lanes.group_of(item)))
    if config.getoption("quick"):
        chosen = quick_tests(items)
        config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
        items[:] = [item for item in items if item in chosen]


def pytest_runtest_setup(item):
    if item.get_closest_marker("corpus") and not EXPECTS_CORPUS:
        pytest.skip(f"{CORPUS} is absent")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["HOTLENS_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
