"""Finds a program on Windows, and spells the one line of text that it gets in place of arguments."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

_BATCH_SUFFIXES = (".bat", ".cmd")
_SUFFIXES = (".com", ".exe", *_BATCH_SUFFIXES)
_SPECIAL_TO_CMD = re.compile(r'[\s"&|<>^()]|^$')


def find_program(name: str) -> str | None:
    """In the working folder and then on PATH. shutil.which would also take a node.js for `node`."""
    has_folder = PureWindowsPath(name).name != name
    folders = [os.curdir] if has_folder else [os.curdir, *os.get_exec_path()]
    names = [name] if name.lower().endswith(_SUFFIXES) else [name + suffix for suffix in _SUFFIXES]
    files = (Path(folder.strip('"'), each) for folder in folders for each in names)
    # Path.is_file raises for a folder that the user may not enter.
    return next((str(file.absolute()) for file in files if os.path.isfile(file)), None)  # noqa: PTH113


def command_text(words: Sequence[str]) -> str:
    """cmd, which also runs batch files, does not read quotes as other programs do."""
    program = PureWindowsPath(words[0].lower())
    if program.name == "cmd.exe" and len(words) > 2 and words[-2].lower() == "/c":
        return f'{subprocess.list2cmdline(words[:-1])} "{words[-1].strip()}"'  # it drops the outer quotes
    if program.suffix in _BATCH_SUFFIXES:
        return " ".join(map(_quoted_for_batch, words))
    return subprocess.list2cmdline(words)


def _quoted_for_batch(word: str) -> str:
    if not _SPECIAL_TO_CMD.search(word):
        return word
    # For the program that the batch file passes it to, a backslash before a quote is an escape.
    return '"{}"'.format(re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""'))
