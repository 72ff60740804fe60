"""The extension's first use: making its environment, and what it says when it cannot."""

import os
import shutil
import socket
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.editor.code_server import path_without_python
from tests.editor.workbench import FIRST_USE_TIMEOUT_MS
from tests.support.paths import FIXTURES

TRACE = "cpu-gc.nettrace"
QUICK_TO_COMPILE = FIXTURES / "engines/nap-bun.cpuprofile"


def write_program(file: Path, script: str) -> Path:
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file


def test_an_unusable_python_gets_a_remedy(start_vscode, open_window, orders, tmp_path):
    programs = path_without_python(tmp_path / "programs")
    write_program(programs / "python3", "echo Python 3.8.10 CPython linux x86_64")
    ran = tmp_path / "workspace-program-ran"
    for name in ("uv", "python3"):
        write_program(orders / "tools" / name, f": > {ran}")
    vscode = start_vscode(PATH=os.pathsep.join([str(orders / "tools"), str(programs)]))
    window = open_window(vscode, orders)

    window.choose_trace(TRACE)
    message = window.notification("and found only Python 3.8")
    expect(message).to_contain_text("Install Python or uv")
    message.get_by_role("button", name="Show Log").click()
    expect(window.page.locator(".part.panel")).to_contain_text("Python 3.8.10")
    assert not ran.exists()

    described = "echo Python 3.12.3 CPython linux x86_64"
    no_venv = f'if [ "$3" = -c ]; then {described}; else echo ensurepip is not available; exit 1; fi'
    write_program(programs / "python3", no_venv)
    window.choose_trace(TRACE)
    expect(window.notification("lacks venv or ensurepip")).to_contain_text("apt install python3-venv")

    # The path comes back in the message, where it must stay text.
    vscode.configure({"hotlens.pythonPath": str(tmp_path / "[python](command:workbench.action.quit)")})
    window = open_window(vscode, orders)
    window.choose_trace(TRACE)
    message = window.notification("is not a Python that runs")
    expect(message).to_contain_text("Set it to the absolute path of Python 3.11 or later")
    expect(message.locator(".notification-list-item-message a")).to_have_count(0)
    expect(window.notifications).to_have_count(1)
    assert vscode.environments == []
    vscode.stop()


def test_without_a_package_index_an_installed_hotlens_serves(start_vscode, open_window, orders, tmp_path):
    programs = path_without_python(tmp_path / "programs")
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    # Bound but not listening, so that it refuses every connection.
    with socket.socket() as index:
        index.bind(("127.0.0.1", 0))
        vscode = start_vscode(
            PATH=str(programs),
            PIP_CONFIG_FILE=os.devnull,
            PIP_INDEX_URL=f"http://127.0.0.1:{index.getsockname()[1]}/simple",
            PIP_EXTRA_INDEX_URL="",
        )
        window = open_window(vscode, orders)
        window.choose_trace(TRACE)
        expect(window.notification("package index cannot be reached")).to_contain_text("hotlens.pythonPath")

    vscode.configure({"hotlens.pythonPath": sys.executable})
    open_window(vscode, orders).open_trace(TRACE)
    assert vscode.environments == []
    vscode.stop()


def test_uv_makes_the_environment_once_and_a_cancelled_install_leaves_nothing(
    start_vscode, open_window, orders, tmp_path
):
    # The real uv, a development dependency, but held up until there has been time to cancel.
    may_install, uv = tmp_path / "may-install", Path(sys.executable).with_name("uv")
    held = f'while [ "$1" = pip ] && [ ! -e {may_install} ]; do sleep 0.1; done; exec {uv} "$@"'
    path = os.pathsep.join([str(write_program(tmp_path / "programs/uv", held).parent), os.environ["PATH"]])
    shutil.copy(QUICK_TO_COMPILE, orders)
    # An empty cache, so that a reader has to be compiled.
    vscode = start_vscode(PATH=path, HOTLENS_CACHE_DIR=str(tmp_path / "cache"))
    window = open_window(vscode, orders)
    window.run_command("View: Show Hotlens")
    expect(window.side_bar.get_by_role("button", name="Open Trace")).to_be_visible()
    assert vscode.environments == []

    window.choose_trace(TRACE)
    window.notification("installing packages").get_by_role("button", name="Cancel").click()
    window.wait_until(lambda: not vscode.environments, "the unfinished environment to be removed")
    expect(window.notifications).to_have_count(0)

    may_install.touch()
    window.choose_trace(QUICK_TO_COMPILE.name)
    window.notification("Compiling the reader").wait_for(timeout=FIRST_USE_TIMEOUT_MS)
    window.wait_for_trace(QUICK_TO_COMPILE.name)
    [environment] = vscode.environments
    assert "\nuv = " in (environment / "pyvenv.cfg").read_text()
    assert "in the background" in vscode.extension_log()

    open_window(vscode, orders).open_trace(QUICK_TO_COMPILE.name)
    assert vscode.environments == [environment]
    vscode.stop()


def test_without_uv_pip_makes_the_environment(start_vscode, open_window, orders, tmp_path):
    programs = path_without_python(tmp_path / "programs")
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    shutil.copy(QUICK_TO_COMPILE, orders)
    vscode = start_vscode(PATH=str(programs))
    open_window(vscode, orders).open_trace(QUICK_TO_COMPILE.name)
    [environment] = vscode.environments
    assert (environment / "bin/pip").exists()
    vscode.stop()
