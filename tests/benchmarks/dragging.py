"""Times a drag in the trace view of a real VS Code, from letting go to the redrawn flame graph."""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.benchmarks.inputs import MissingSourceError
from tests.benchmarks.latency import Timings
from tests.editor.code_server import CodeServer
from tests.editor.conftest import launch_browser, new_window, package
from tests.editor.trace_view import TraceView

_DRAGS = 10
_PAUSE_MS = 1500
_OPENING_MS = 300_000

# The page times itself, since asking it from outside takes as long as what is timed.
_STOPWATCH = """flame => {
  window.redrawn = new Promise((resolve) => addEventListener("pointerup", ({ timeStamp }) => {
    const check = () => flame.closest('[aria-busy="true"]')
      ? requestAnimationFrame(check)
      : requestAnimationFrame(() => resolve(performance.now() - timeStamp));
    requestAnimationFrame(check);
  }, { once: true, capture: true }));
}"""


def measure_dragging(trace, runs):
    if not (program := shutil.which("code-server")):
        raise MissingSourceError("code-server is not on PATH")
    timings, draw = Timings(), random.Random(1)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        (workspace := folder / "workspace").mkdir()
        (workspace / trace.name).symlink_to(trace.absolute())
        server = CodeServer(Path(program), folder, {"HOTLENS_CACHE_DIR": str(folder / "cache")})
        try:
            server.start(package(folder / "hotlens.vsix"))
            server.configure({"hotlens.pythonPath": sys.executable})
            window = new_window(launch_browser(playwright), workspace)
            window.load(server.url)
            window.wait_until(server.started_extension_hosts, "the extension host")
            view = TraceView.open_flame_graph(window, trace.name)
            view.wait_for_drawing(view.flame)
            for _ in range(_DRAGS * runs):
                expect(view.page.locator('[aria-busy="true"]')).to_have_count(0, timeout=_OPENING_MS)
                window.page.wait_for_timeout(_PAUSE_MS)
                view.flame.evaluate(_STOPWATCH)
                view.drag_range(draw.uniform(0.02, 0.45), draw.uniform(0.55, 0.98))
                timings.add(
                    "from letting go to the graph", view.flame.evaluate("() => window.redrawn") / 1000
                )
        finally:
            server.stop()
    print(f"{trace.name} in VS Code")
    timings.show()
