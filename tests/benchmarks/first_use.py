"""Times the first answer after an install: of a platform's extension, and of a pip install."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import hotlens
from tests.benchmarks.inputs import MissingSourceError, input_path
from tests.benchmarks.opening import HOTLENS, cost_of
from tests.editor.code_server import CodeServer, without_python_or_index
from tests.editor.conftest import launch_browser, new_window
from tests.support.lsp_client import LspClient
from tests.support.paths import FIXTURES, ORDERS
from tools.package.targets import this_machine
from tools.wine import Wine

_TRACE, _SOURCE = "cpu-gc.nettrace", "src/Pricing/PriceEngine.cs"
# Under Wine, Python does not start if its standard error is a file.
_ERRORS_THROUGH_A_PIPE = ("bash", "-c", 'exec "$@" 2> >(cat >&2)', "bash")
_SMALL_TRACES = (
    "orders/cpu-gc.nettrace",
    "checkout/healthy.nettrace.gz",
    "etl/orders.etl",
    "recording-v1/isolate-0x3f23a170-19022-v8.log",
    "shop/bundle.cpuprofile.gz",
    "page/panel.json.gz",
    "ledger/go-cpu.pb.gz",
)


def _vsix(packages, target):
    if not (vsix := packages / f"hotlens-{target}.vsix").is_file():
        raise MissingSourceError(f"it needs {vsix}, from `dev.py package --target {target}`")
    return vsix


def _program(name):
    if not (found := shutil.which(name)):
        raise MissingSourceError(f"{name} is not on PATH")
    return Path(found)


def _unpacked(vsix, folder):
    with zipfile.ZipFile(vsix) as archive:
        archive.extractall(folder)
    return folder / "extension/dist/python"


def _show(what, seconds):
    each = ", ".join(f"{one:.1f}" for one in seconds)
    print(f"{what}: {statistics.median(seconds):.1f} s ({each})", flush=True)


def measure_vscode(packages, runs):
    """Each run has a VS Code and an install that were never used."""
    vsix, program, seconds = _vsix(packages, this_machine().name), _program("code-server"), []
    with sync_playwright() as playwright:
        browser = launch_browser(playwright)
        for _ in range(runs):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                folder = Path(scratch)
                server = CodeServer(program, folder, without_python_or_index(folder))
                try:
                    server.start(vsix)
                    window = new_window(browser, shutil.copytree(ORDERS, folder / "orders"))
                    window.load(server.url)
                    window.wait_until(server.started_extension_hosts, "the extension host")
                    window.open_file(Path(_SOURCE).name)
                    start = time.perf_counter()
                    window.choose_trace(_TRACE)
                    window.wait_for_trace(_TRACE)
                    if Path(_SOURCE).name not in window.active_tab.inner_text():
                        window.tabs.filter(has_text=Path(_SOURCE).name).first.click()
                    window.lenses.filter(has_text="CPU").first.wait_for()
                    seconds.append(time.perf_counter() - start)
                    window.page.context.close()
                finally:
                    server.stop()
    _show(f"{vsix.name}, from Open Trace to lenses in VS Code", seconds)


def measure_wine(packages, runs):
    vsix, seconds = _vsix(packages, "win32-x64"), []
    _program("wine")
    with tempfile.TemporaryDirectory() as prefix, Wine(Path(prefix)) as wine:
        for run in range(runs):
            folder = wine.drive_c / f"Zoë {run}"
            python, orders = (
                _unpacked(vsix, folder) / "python.exe",
                shutil.copytree(ORDERS, folder / "orders"),
            )
            root = "file:///" + wine.windows_path(orders).replace("\\", "/").replace("ë ", "%C3%AB%20")
            environment = {**wine.environment, "HOTLENS_CACHE_DIR": wine.windows_path(folder / "cache")}
            document = {"uri": f"{root}/{_SOURCE}"}
            command = [
                *_ERRORS_THROUGH_A_PIPE,
                *wine.command(python, "-I", "-m", "hotlens_lsp", "--expect-trace"),
            ]
            start = time.perf_counter()
            with LspClient(environment, command) as client:
                client.request("initialize", {"processId": None, "rootUri": root, "capabilities": {}})
                client.notify("initialized", {})
                client.request(
                    "hotlens/open", {"path": wine.windows_path(orders / _TRACE), "workDoneToken": 1}
                )
                text = {"languageId": "csharp", "version": 1, "text": (orders / _SOURCE).read_text("utf-8")}
                client.notify("textDocument/didOpen", {"textDocument": document | text})
                lenses = client.request("textDocument/codeLens", {"textDocument": document})
                seconds.append(time.perf_counter() - start)
                assert any("CPU" in lens["command"]["title"] for lens in lenses), lenses
                assert "Reading" in str(client.received) and "Compiling" not in str(client.received)
    _show(f"{vsix.name}, from starting its server to lenses under Wine", seconds)


def measure_bundled_readers(packages, inputs, runs):
    """The other side is the same extension without its readers, so only the compiler's target differs."""
    target = this_machine()
    vsix = _vsix(packages, target.name)
    with tempfile.TemporaryDirectory() as scratch:
        bundled, local = (_unpacked(vsix, Path(scratch, side)) for side in ("bundled", "local"))
        shutil.rmtree(local / target.site_packages / "hotlens/compiled")

        def opening(bundle, trace):
            (bundle / target.executable).chmod(0o755)
            with tempfile.TemporaryDirectory() as cache:
                top = [bundle / target.executable, "-I", "-m", "hotlens", "top", trace, "--json"]
                return cost_of(top, {**os.environ, "HOTLENS_CACHE_DIR": cache})

        for name in ("nettrace", "etl", "v8log"):
            trace = input_path(name, inputs)
            opening(local, trace)  # compiles
            opening(bundled, trace)  # copies its readers
            rounds = [(opening(bundled, trace), opening(local, trace)) for _ in range(runs)]
            ours, theirs = (
                [statistics.median(column) for column in zip(*side, strict=True)]
                for side in zip(*rounds, strict=True)
            )
            print(
                f"{trace.name}: bundled {ours[0]:.2f} s, CPU {ours[1]:.2f} s; "
                f"compiled here {theirs[0]:.2f} s, CPU {theirs[1]:.2f} s; "
                f"{ours[0] / theirs[0] - 1:+.0%}, CPU {ours[1] / theirs[1] - 1:+.0%}",
                flush=True,
            )


def measure_first_answers():
    """`hotlens top` in a copy of the package that has compiled nothing."""
    for name in _SMALL_TRACES:
        with tempfile.TemporaryDirectory() as folder:
            skipped = shutil.ignore_patterns("__pycache__")
            shutil.copytree(Path(hotlens.__file__).parent, Path(folder, "hotlens"), ignore=skipped)
            subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)  # as pip does
            environment = {
                **os.environ,
                "PYTHONPATH": folder,
                "HOTLENS_CACHE_DIR": str(Path(folder, "cache")),
            }
            cost = cost_of([*HOTLENS, "top", FIXTURES / name, "--json"], environment)
        print(f"{name}: first answer in {cost.wall:.1f} s, CPU {cost.cpu:.1f} s", flush=True)
