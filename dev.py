#!/usr/bin/env python3
"""Sets up a checkout and runs its tasks. Needs only Python and Node.js.

demo      show the bundled sample, build the VS Code extension and open the sample in it
test      run the tests, or with --quick some of each layer; further arguments go to pytest
lint      check style, types, import layers, and that the generated files are current
generate  write the client's types and the reference tables of docs/ from the table of requests
package   build the VS Code extension, with the server inside it, and with --target a Python too
bench     run the benchmarks; further arguments go to them
fuzz      feed every parser damaged files; further arguments go to the fuzzer
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

OLDEST_PYTHON = (3, 11)
OLDEST_NODE = 20

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
VENV_BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = VENV_BIN / ("python.exe" if os.name == "nt" else "python")
CLIENT = ROOT / "vscode-client"
VSIX = ROOT / "dist" / "hotlens.vsix"
SAMPLE = ROOT / "fixtures" / "orders"
SAMPLE_TRACE = SAMPLE / "cpu-gc.nettrace"
SAMPLE_SOURCE = SAMPLE / "src" / "Pricing" / "PriceEngine.cs"


class TaskError(Exception):
    """Ends the run with a message instead of a traceback."""


def announce(step: str) -> None:
    print(f"\n== {step}", flush=True)


def run(*command: str | Path, cwd: Path = ROOT, remedy: str = "") -> None:
    words = [str(word) for word in command]
    status = subprocess.run(words, cwd=cwd, check=False).returncode
    if status != 0:
        shown = " ".join([Path(words[0]).name, *words[1:]])
        raise TaskError(f"`{shown}` failed with status {status}. {remedy}".strip())


def succeeds(*command: str | Path) -> bool:
    try:
        return subprocess.run([str(word) for word in command], capture_output=True).returncode == 0
    except OSError:
        return False


def install_if_changed(manifest: Path, stamp: Path, install: Callable[[], None]) -> None:
    digest = hashlib.sha256(manifest.read_bytes()).hexdigest()
    if not stamp.is_file() or stamp.read_text() != digest:
        install()
        stamp.write_text(digest)


def install_python_packages() -> None:
    def install() -> None:
        announce("Installing the Python packages into .venv")
        remedy = "Check that pip can reach its package index."
        run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[dev]", remedy=remedy)

    if not succeeds(PYTHON, "-c", "import pip"):
        announce("Creating .venv")
        remedy = "On Debian and Ubuntu, install the package python3-venv."
        run(sys.executable, "-m", "venv", "--clear", VENV, remedy=remedy)
    install_if_changed(ROOT / "pyproject.toml", VENV / "installed.sha256", install)


def find_npm() -> str:
    node, npm = shutil.which("node"), shutil.which("npm")
    needed = f"The VS Code extension is built with Node.js {OLDEST_NODE} or later and npm"
    if node is None or npm is None:
        raise TaskError(f"{needed}. Install them and put them on PATH.")
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip()
    major = version.lstrip("v").partition(".")[0]
    if not major.isdigit() or int(major) < OLDEST_NODE:
        raise TaskError(f"{needed}, but {node} is {version or 'not working'}. Install a newer one.")
    return npm


def install_node_packages() -> None:
    npm = find_npm()

    def install() -> None:
        announce("Installing the Node packages")
        remedy = "Check that npm can reach its registry."
        run(
            npm,
            "ci",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--loglevel=error",
            cwd=CLIENT,
            remedy=remedy,
        )

    install_if_changed(CLIENT / "package-lock.json", CLIENT / "node_modules" / "installed.sha256", install)


def npm_script(name: str) -> None:
    install_node_packages()
    run(find_npm(), "run", "--silent", name, cwd=CLIENT)


def demo() -> None:
    hotlens = (PYTHON, "-m", "hotlens")
    announce("Compiling the trace readers")
    run(*hotlens, "prepare")
    announce(f"{SAMPLE_SOURCE.name} with its costs")
    run(*hotlens, "annotate", SAMPLE_TRACE, SAMPLE_SOURCE, cwd=SAMPLE)
    announce("The longest GC pauses")
    run(*hotlens, "gc", SAMPLE_TRACE, "--limit", "5")
    install_node_packages()
    announce("Building the VS Code extension")
    run(PYTHON, "-m", "tools.package")
    code = shutil.which("code")
    if code is None:
        announce("VS Code's `code` command is not on PATH")
        print(f'In VS Code, run "Extensions: Install from VSIX" and pick {VSIX}.')
        print(f"Then open the folder {SAMPLE} and double-click {SAMPLE_TRACE.name}.")
        return
    announce("Opening the sample in VS Code")
    run(code, "--install-extension", VSIX, "--force")
    run(code, "--new-window", SAMPLE, SAMPLE_TRACE)
    print(f"Once the trace has loaded, open {SAMPLE_SOURCE.relative_to(SAMPLE)} to see its lenses.")
    print(f"If VS Code calls it a binary file, close that tab and double-click {SAMPLE_TRACE.name}.")


def lint() -> None:
    checks: dict[str, Callable[[], None]] = {
        "ruff check": lambda: run(PYTHON, "-m", "ruff", "check"),
        "ruff format": lambda: run(PYTHON, "-m", "ruff", "format", "--check"),
        "mypy": lambda: run(PYTHON, "-m", "mypy"),
        "import layers": lambda: run(VENV_BIN / "lint-imports"),
        "generated files": lambda: run(PYTHON, "-m", "tools.contract", "--check"),
        "tsc and eslint": lambda: npm_script("lint"),
    }
    failed = []
    for name, check in checks.items():
        announce(name)
        try:
            check()
        except TaskError as error:
            print(error, file=sys.stderr)
            failed.append(name)
    if failed:
        raise TaskError(f"Failed: {', '.join(failed)}.")


def main(arguments: list[str]) -> int:
    tasks = {"demo": demo, "lint": lint}
    modules = {
        "test": "pytest",
        "bench": "tests.benchmarks",
        "fuzz": "tests.fuzz",
        "generate": "tools.contract",
        "package": "tools.package",
    }
    name, extra = (arguments[0], arguments[1:]) if arguments else ("", [])
    if name not in modules and (name not in tasks or extra):
        print(f"usage: python3 dev.py TASK\n\n{__doc__}")
        return 0 if name in ("-h", "--help") else 2
    try:
        if sys.version_info[:2] < OLDEST_PYTHON:
            oldest, found = ".".join(map(str, OLDEST_PYTHON)), sys.version.split()[0]
            raise TaskError(f"Hotlens needs Python {oldest} or later, and this is {found}. Use a newer one.")
        install_python_packages()
        if name == "package":
            install_node_packages()
        if name in modules:
            return subprocess.run([str(PYTHON), "-m", modules[name], *extra], cwd=ROOT).returncode
        tasks[name]()
    except TaskError as error:
        print(f"\ndev.py: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
