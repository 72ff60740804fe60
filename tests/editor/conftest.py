import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, Playwright, expect, sync_playwright

import dev
from tests.editor.code_server import CodeServer
from tests.editor.tools import require
from tests.editor.workbench import LENS_ABOVE_SELECTOR, TIMEOUT_MS, Workbench
from tests.support.paths import ORDERS

CHROMIUM_OPTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launch_browser(playwright: Playwright) -> Browser:
    program = require("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=TIMEOUT_MS)
    playwright.selectors.register("lens-above", LENS_ABOVE_SELECTOR)
    return playwright.chromium.launch(executable_path=program, args=CHROMIUM_OPTIONS)


def new_window(browser: Browser, workspace: Path) -> Workbench:
    context = browser.new_context(viewport={"width": 1400, "height": 850})
    context.set_default_timeout(TIMEOUT_MS)
    context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
    return Workbench(context.new_page(), workspace)


def package(vsix: Path, *options: str) -> Path:
    require("code-server")
    subprocess.run([sys.executable, dev.__file__, "package", "--out", vsix, *options], check=True)
    return vsix


@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch_browser(playwright)


@pytest.fixture(scope="package")
def vsix(tmp_path_factory) -> Path:
    return package(tmp_path_factory.mktemp("package") / "hotlens.vsix")


@pytest.fixture(scope="package")
def trace_cache(tmp_path_factory) -> Path:
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="package")
def start_vscode(browser, vsix, trace_cache, tmp_path_factory) -> Iterator[Callable[..., CodeServer]]:
    """Starts a VS Code that has never been used, with extra environment variables."""
    started = []

    def start(extension: Path = vsix, **environment: str) -> CodeServer:
        environment.setdefault("HOTLENS_CACHE_DIR", str(trace_cache))
        started.append(CodeServer(require("code-server"), tmp_path_factory.mktemp("vscode"), environment))
        started[-1].start(extension)
        return started[-1]

    yield start
    for server in started:
        server.stop()
        for environment in server.environments:
            shutil.rmtree(environment, ignore_errors=True)


@pytest.fixture(scope="package")
def vscode(start_vscode) -> CodeServer:
    """Shared, and served by this checkout. The tests of installing start their own."""
    server = start_vscode()
    server.lasting_settings["hotlens.pythonPath"] = sys.executable
    server.configure({})
    return server


@pytest.fixture
def open_window(browser, tmp_path) -> Iterator[Callable[[CodeServer, Path], Workbench]]:
    """Opens a folder. Every window leaves a screenshot and the extension's log for a failure's report."""
    windows = []

    def open_folder(server: CodeServer, workspace: Path) -> Workbench:
        window = new_window(browser, workspace)
        windows.append((server, window))
        hosts = server.started_extension_hosts()
        window.load(server.url)
        # Until its host has started, VS Code knows no custom editor and opens a trace as a binary file.
        window.wait_until(lambda: server.started_extension_hosts() > hosts, "the extension host")
        return window

    yield open_folder
    for number, (server, window) in enumerate(windows):
        screenshot = tmp_path / f"window-{number}.png"
        window.page.screenshot(path=screenshot)
        print(screenshot, *window.notifications.all_inner_texts(), server.extension_log()[-6000:], sep="\n")
        window.page.context.close()


@pytest.fixture
def orders(tmp_path) -> Path:
    """A copy of the bundled sample that a test may edit."""
    return shutil.copytree(ORDERS, tmp_path / "orders")


@pytest.fixture
def window(vscode, open_window, orders) -> Workbench:
    return open_window(vscode, orders)
