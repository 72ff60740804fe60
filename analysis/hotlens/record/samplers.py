"""Chooses between the kernel's sampler and the runtime's, and says why the kernel's cannot be had."""

import errno
import platform
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hotlens.errors import HotlensError
from hotlens.recipes.tools import Wish

if TYPE_CHECKING:
    from hotlens.record.kernel.sampler import KernelSampler

SAMPLERS = ("auto", "kernel", "runtime")

_MOST_PARANOID = 2


class SamplerChoice:
    def __init__(self, wish: Wish, asked: str) -> None:
        self._asked = asked
        self.kernel: KernelSampler | None = None
        self.refusal: str | None = None
        """The cause and the remedy, if the kernel's was wanted."""
        if asked == "runtime" or wish.goal == "gc":
            return
        if sys.platform != "linux" or platform.machine() != "x86_64":
            remedy = " For measured CPU, record with ETW: `hotlens recipe cpu`" * (sys.platform == "win32")
            self.refuse(f"it is only for Linux on x86-64.{remedy}".removesuffix("."))
            return
        from hotlens.record.kernel import sampler

        try:
            self.kernel = sampler.KernelSampler(with_waits=wish.goal != "cpu")
        except OSError as error:
            self.refused_by(error)

    def refused_by(self, error: OSError) -> None:
        """Raises HotlensError if no other sampler will do."""
        self.refuse(f"{error.strerror}. {_remedy(error)}")

    def close(self) -> None:
        if self.kernel:
            self.kernel.close()

    def refuse(self, why: str) -> None:
        if self._asked == "kernel":
            raise HotlensError(f"The kernel's sampler cannot be used: {why}")
        self.refusal = (
            f"The runtime's sampler is used, which misplaces CPU, as the kernel's cannot be: {why}."
        )


def _remedy(error: OSError) -> str:
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return "It needs two open files for each thread and CPU: raise `ulimit -Hn`"
    if error.errno == errno.EINVAL:
        return "It needs Linux 4.17 or later"
    with suppress(OSError, ValueError):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_bytes()) > _MOST_PARANOID:
            return f"Run `sudo sysctl kernel.perf_event_paranoid={_MOST_PARANOID}`, or record as root"
    return "Record as the process's user or as root; in a container, start it with `--cap-add PERFMON`"
