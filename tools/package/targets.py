"""The platforms that an extension can carry a Python for, by VS Code's names for them."""

import platform
import sys
from dataclasses import dataclass

from tools.package.steps import BuildError

PYTHON_VERSION = "3.12"


@dataclass(frozen=True)
class Target:
    name: str
    conda_platform: str
    uv_platform: str

    @property
    def system(self) -> str:
        return self.name.partition("-")[0]

    @property
    def executable(self) -> str:
        return "python.exe" if self.system == "win32" else "bin/python3"

    @property
    def standard_library(self) -> str:
        return "Lib" if self.system == "win32" else f"lib/python{PYTHON_VERSION}"

    @property
    def zipped_library(self) -> str:
        return f"{self.standard_library}/standard.zip"

    @property
    def extension_modules(self) -> str:
        return "DLLs" if self.system == "win32" else f"{self.standard_library}/lib-dynload"

    @property
    def site_packages(self) -> str:
        return f"{self.standard_library}/site-packages"

    @property
    def most_megabytes(self) -> int:
        return 130 if self.system == "linux" else 90


TARGETS = {
    target.name: target
    for target in (
        # VS Code itself needs glibc 2.28.
        Target("linux-x64", "linux-64", "x86_64-manylinux_2_28"),
        Target("linux-arm64", "linux-aarch64", "aarch64-manylinux_2_28"),
        Target("win32-x64", "win-64", "x86_64-pc-windows-msvc"),
        # Windows 11 runs x64 programs on Arm, and the demangler has no wheel for Arm.
        Target("win32-arm64", "win-64", "x86_64-pc-windows-msvc"),
        Target("darwin-x64", "osx-64", "x86_64-apple-darwin"),
        Target("darwin-arm64", "osx-arm64", "aarch64-apple-darwin"),
    )
}


def this_machine() -> Target:
    machine = platform.machine().lower()
    processor = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(machine, machine)
    if target := TARGETS.get(f"{sys.platform}-{processor}"):
        return target
    raise BuildError(f"A platform's extension is built on one of: {', '.join(TARGETS)}.")
