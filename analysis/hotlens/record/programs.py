"""The programs that a command started, and which of them are only build tools."""

import re
import subprocess
import sys
from contextlib import suppress

import psutil

LONGEST_COMMAND = 500  # in a recording or a result

_SDK_PROGRAM = re.compile(
    r"[\\/]sdk[\\/]\d+\.\d[^\\/]*[\\/]",  # MSBuild, the compilers, dotnet-watch, vstest
    re.IGNORECASE,
)
_SDK_VERB = re.compile(
    r"""(?:^|[\\/])dotnet(?:\.exe)?"?\s+(?:-d\s+|--diagnostics\s+)?"""
    r"(?:run|build|test|watch|restore|publish|pack|clean|msbuild|tool|--version|--info)(?:\s|$)",
    re.IGNORECASE,
)
_END_OF_PROGRAM = re.compile(
    r"\.dll\b|\s-(?!d\s|-(?:diagnostics|roll-forward|depsfile|runtimeconfig)\s)",  # those are the host's own
    re.IGNORECASE,
)


def command_line(pid: int) -> str:
    """From the system, or empty. Except on Windows, a runtime this young knows only its host's path."""
    with suppress(psutil.Error):
        words = psutil.Process(pid).cmdline()
        return subprocess.list2cmdline(words) if sys.platform == "win32" else " ".join(words)
    return ""


def is_dotnet_build_tool(command_line: str) -> bool:
    """Judges only the program: its arguments may name anything."""
    program = _END_OF_PROGRAM.split(command_line)[0]
    return bool(_SDK_VERB.search(program) or _SDK_PROGRAM.search(program))
