"""A pytest plugin that fails a test that hangs, and goes on with the next. Windows has no such alarm."""

import signal

import pytest

_AGAIN_SECONDS = 30  # cleaning up may wait for the same thing once more


def pytest_addoption(parser):
    parser.addoption("--time-limit", type=float, metavar="SECONDS", help="fail a test that takes longer")


@pytest.hookimpl(wrapper=True)
def _limited(item):
    if not (seconds := item.config.getoption("time_limit")):
        return (yield)
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"still running after {seconds:g} s"))
    signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_SECONDS)
    try:
        return (yield)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


pytest_runtest_setup = pytest_runtest_call = pytest_runtest_teardown = _limited


def pytest_unconfigure(config):
    """A thread of a test that hung would keep Python from ending."""
    if seconds := config.getoption("time_limit"):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)
