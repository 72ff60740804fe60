"""Records a page in Chromium as the Performance panel does."""

import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

from tests.editor.conftest import CHROMIUM_OPTIONS
from tests.editor.tools import require
from tests.support.paths import FIXTURES

PAGE = FIXTURES / "page"

# The panel's own, without those of screenshots and frames.
_CATEGORIES = [
    "-*",
    "blink.console",
    "blink.user_timing",
    "loading",
    "devtools.timeline",
    "disabled-by-default-devtools.timeline",
    "disabled-by-default-devtools.timeline.stack",
    "disabled-by-default-devtools.v8-source-rundown",
    "disabled-by-default-v8.cpu_profiler",
    "v8",
    "v8.execute",
    "cppgc",
]
_TEXTS = "disabled-by-default-devtools.v8-source-rundown-sources"


class _Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        """With these a page may share memory with its workers, and its clock is exact."""
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()


@contextmanager
def chromium():
    program = require("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_OPTIONS)


@contextmanager
def served(folder):
    """Gives the folder's address on loopback."""
    handler = functools.partial(_Handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def record_page(folder, with_texts=True):
    """The trace, and the milliseconds of the main thread's measures as the page itself tells them."""
    with served(folder) as address, chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        browser.start_tracing(page=page, categories=_CATEGORIES + [_TEXTS] * with_texts)
        page.evaluate("run().then(() => wait(50))")
        trace = browser.stop_tracing()
        measures = page.evaluate("performance.getEntriesByType('measure').map((m) => [m.name, m.duration])")
    return trace, dict(measures)
