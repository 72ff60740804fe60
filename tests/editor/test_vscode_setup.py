"""The extension's first use: making its environment, and what it says when it cannot."""

import os
import shutil
import socket
import sys
from pathlib import Path

from playwright.sync_api import expect

TRACE = "cpu-gc.nettrace"


def write_program(file: Path, script: str) -> Path:
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file


def path_without_python(folder: Path) -> Path:
    """A folder with only what code-server's launcher needs."""
    folder.mkdir()
    for name in ("bash", "sh", "dirname", "readlink", "uname", "node"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


def test_an_unusable_python_gets_a_remedy(start_vscode, open_window, orders, tmp_path):
    programs = path_without_python(tmp_path / "programs")
    write_program(programs / "python3", "echo Python 3.8.10")
    ran = tmp_path / "workspace-program-ran"
    for name in ("uv", "python3"):
        write_program(orders / "tools" / name, f": > {ran}")
    vscode = start_vscode(PATH=os.pathsep.join([str(orders / "tools"), str(programs)]))
    window = open_window(vscode, orders)

    window.choose_trace(TRACE)
    message = window.notification("needs Python 3.11 or later and found only Python 3.8")
    expect(message).to_contain_text("Install Python or uv")
    message.get_by_role("button", name="Show Log").click()
    expect(window.page.locator(".part.panel")).to_contain_text("--version")
    assert not ran.exists()

    no_venv = (
        'if [ "$1" = --version ]; then echo Python 3.12.3; else echo ensurepip is not available; exit 1; fi'
    )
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
    # uv is a development dependency, so it lies beside this Python.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # An empty cache, so that there is compiling to cancel.
    vscode = start_vscode(PATH=path, HOTLENS_CACHE_DIR=str(tmp_path / "cache"))
    window = open_window(vscode, orders)
    window.run_command("View: Show Hotlens")
    expect(window.side_bar.get_by_role("button", name="Open Trace")).to_be_visible()
    assert vscode.environments == []

    window.choose_trace(TRACE)
    window.notification("compiling the trace readers").get_by_role("button", name="Cancel").click()
    window.wait_until(lambda: not vscode.environments, "the unfinished environment to be removed")
    expect(window.notifications).to_have_count(0)

    window.open_trace(TRACE)
    [environment] = vscode.environments
    assert "\nuv = " in (environment / "pyvenv.cfg").read_text()

    open_window(vscode, orders).open_trace(TRACE)
    assert vscode.environments == [environment]
    vscode.stop()
