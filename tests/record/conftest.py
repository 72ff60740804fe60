import errno
import platform
import sys

import pytest

from tests.editor.tools import require, unavailable
from tests.support.dotnet import build


@pytest.fixture(scope="session")
def kernel_sampler():
    if sys.platform != "linux" or platform.machine() != "x86_64":
        pytest.skip("the kernel's sampler is for Linux on x86-64")
    from hotlens.record.kernel.sampler import KernelSampler

    try:
        KernelSampler(with_waits=False).close()
    except OSError as error:
        unavailable(f"the kernel refuses perf_event_open with {errno.errorcode[error.errno]}")


def built(fixture):
    @pytest.fixture(scope="session", name=fixture)
    def program(kernel_sampler, tmp_path_factory):
        """Its source folder, and its command."""
        require("dotnet")
        folder = tmp_path_factory.mktemp(fixture)
        return folder / "src", build(fixture, folder)

    return program


awaits, checkout = map(built, ("awaits", "checkout"))
accuracy, stacks, web = map(built, ("accuracy", "stacks", "web"))
starving, startup = map(built, ("starving", "startup"))
ailments, catalog = map(built, ("ailments", "catalog"))
