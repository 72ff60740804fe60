"""Runs Windows programs on Linux. Needs Wine (Debian's wine and wine64), and micromamba to install them."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

_SET_UP_SECONDS = 600
_NOT_INHERITED = ("DISPLAY", "WAYLAND_DISPLAY", "PYTHON", "PIP_", "DOTNET_", "VIRTUAL_ENV")
# These open a window or write to the user's menus. wbemprox crashes Python's platform module in Wine 8.
_DISABLED_LIBRARIES = "mshtml,winemenubuilder.exe,winedbg.exe,wbemprox=d"
# The first keeps Wine from asking for Mono, but .NET needs it afterwards.
_WHILE_CREATED = "mscoree=d"
# numpy needs functions that Wine's C runtime lacks. conda-forge's Python brings Microsoft's.
_ONCE_CREATED = "appwiz.cpl=d;ucrtbase=n,b"


@dataclass(frozen=True)
class Wine:
    """A Windows of its own, in the folder `prefix`."""

    prefix: Path

    @property
    def drive_c(self) -> Path:
        return self.prefix / "drive_c"

    @property
    def environment(self) -> dict[str, str]:
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)},
            "WINEPREFIX": str(self.prefix),
            "WINEARCH": "win64",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": f"{_DISABLED_LIBRARIES};{_ONCE_CREATED}",
            "LC_ALL": "C.UTF-8",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            "DOTNET_EnableWriteXorExecute": "0",  # or the runtime crashes while it is traced
        }

    def __enter__(self) -> "Wine":
        """Creates it if need be. Wine's services start here, or they would hold a later program's pipes."""
        self.prefix.mkdir(parents=True, exist_ok=True)
        self.stop()
        overrides = {"WINEDLLOVERRIDES": f"{_DISABLED_LIBRARIES};{_WHILE_CREATED}"}
        for command in ("wineserver --persistent", "wine wineboot", "wine winecfg -v win10"):
            self._quietly(command, overrides).check_returncode()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Ends the programs of this prefix, and no others."""
        self._quietly("wineserver --kill", {})
        self._quietly("wineserver --wait", {})

    def install(self, folder: str, *packages: str) -> Path:
        """conda-forge's Windows builds, into this folder of drive C."""
        target = self.drive_c / folder
        create = ["micromamba", "create", "--yes", "--quiet", "--platform", "win-64", "--prefix", str(target)]
        subprocess.run([*create, "--channel", "conda-forge", *packages], check=True, timeout=_SET_UP_SECONDS)
        return target

    def windows_path(self, path: Path) -> str:
        drive, root = ("C:", self.drive_c) if path.is_relative_to(self.drive_c) else ("Z:", Path("/"))
        return "\\".join([drive, *path.relative_to(root).parts])

    def command(self, *words: str | Path) -> list[str]:
        """To be started with `environment`, and with pipes for its output: Python fails on a Unix file."""
        return ["wine", *(self.windows_path(word) if isinstance(word, Path) else word for word in words)]

    def run(
        self,
        *words: str | Path,
        cwd: Path | None = None,
        variables: Mapping[str, str] | None = None,
        timeout: float = _SET_UP_SECONDS,
    ) -> str:
        """Returns all that it printed. Raises RuntimeError with that if it fails or takes too long."""
        with subprocess.Popen(
            self.command(*words),
            cwd=cwd or self.drive_c,
            env={**self.environment, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                printed, _ = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                self.stop()  # its children hold the pipe too
                printed, _ = process.communicate()
                raise RuntimeError(f"{words[0]} did not end in {timeout} s:\n{printed}") from None
        if process.returncode:
            raise RuntimeError(f"{words[0]} ended with status {process.returncode}:\n{printed}")
        return printed

    def _quietly(self, command: str, variables: Mapping[str, str]) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            command.split(),
            env={**self.environment, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SET_UP_SECONDS,
            check=False,
        )
