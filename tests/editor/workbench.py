"""A VS Code window, driven as a user drives it. Knows VS Code's markup and nothing of any trace format."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import FrameLocator, Locator, Page, expect
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

TIMEOUT_MS = 60_000
# Opening a trace may first have to download packages and compile.
FIRST_USE_TIMEOUT_MS = 300_000
RETRY_MS = 1_000

# Lenses and lines are separate layers, in no particular order: only their place on screen pairs them.
_LENSES_WITH_LINES = """editor => {
    const text = element => element.textContent.replace(/\\s+/g, " ").trim();
    const top = element => element.getBoundingClientRect().top;
    const lines = [...editor.querySelectorAll(".view-line")].sort((a, b) => top(a) - top(b));
    return [...editor.querySelectorAll(".codelens-decoration a")]
        .filter(lens => lens.checkVisibility({visibilityProperty: true}))
        .map(lens => [lens, lines.find(line => top(line) > top(lens))])
        .filter(([, below]) => below)
        .map(([lens, below]) => ({lens, title: text(lens), line: text(below)}));
}"""

# A selector, so that each retry pairs them anew: a lens's place among the others changes with the selection.
LENS_ABOVE_SELECTOR = f"""{{
    queryAll(editor, code) {{
        const pairs = ({_LENSES_WITH_LINES})(editor);
        return pairs.filter(({{line}}) => line.includes(JSON.parse(code))).map(({{lens}}) => lens);
    }},
    query(editor, code) {{
        return this.queryAll(editor, code)[0];
    }},
}}"""


class Workbench:
    def __init__(self, page: Page, workspace: Path) -> None:
        self.page = page
        self.workspace = workspace
        self.editor = page.locator(".editor-group-container.active .editor-instance .monaco-editor").first
        self.lenses = self.editor.locator(".codelens-decoration a")
        self.tabs = page.locator(".tabs-container .tab")
        self.active_tab = page.locator(".editor-group-container.active .tab.active")
        self.trace_status = page.locator('.statusbar-item[id="hotlens.hotlens.trace"]')
        self.cursor_status = page.locator('.statusbar-item[id="status.editor.selection"]')
        self.side_bar = page.locator(".part.sidebar")
        self.quick_input = page.locator(".quick-input-widget .quick-input-box input")
        self.quick_rows = page.locator(".quick-input-list .monaco-list-row")
        self.notifications = page.locator(".notification-list-item")

    def load(self, server_url: str) -> None:
        self.page.goto(f"{server_url}/?folder={self.workspace}")
        self.page.locator(".explorer-folders-view .monaco-list-row").first.wait_for()
        self.page.locator('.activitybar [aria-label^="Hotlens"]').first.wait_for()

    def load_without_folder(self, server_url: str) -> None:
        self.page.goto(f"{server_url}/?ew=true")
        self.page.locator('.activitybar [aria-label^="Hotlens"]').first.wait_for()

    def run_command(self, title: str) -> None:
        self._pick_from_quick_open(f">{title}", title)

    def open_file(self, name: str) -> None:
        self._pick_from_quick_open(name, name)
        expect(self.active_tab).to_contain_text(name)
        self.editor.locator(".view-line").first.wait_for()

    def pick(self, text: str) -> None:
        self.quick_rows.filter(has_text=text).first.click()

    def double_click_in_explorer(self, name: str) -> None:
        self.page.locator(f'.explorer-folders-view .monaco-list-row[aria-label="{name}"]').dblclick()

    def reload(self) -> None:
        # VS Code writes an editor's state to storage every few seconds.
        self.page.wait_for_timeout(6000)
        self.run_command("Developer: Reload Window")
        expect(self.trace_status).to_have_count(0)

    def choose_trace(self, name: str) -> None:
        """Goes through the palette and the file picker, and does not wait for the outcome."""
        self.run_command("Hotlens: Open Trace")
        expect(self.page.locator(".quick-input-title")).to_have_text("Open Trace")
        self.quick_rows.get_by_text(name, exact=True).first.click()

    def open_trace(self, name: str) -> None:
        self.choose_trace(name)
        self.wait_for_trace(name)

    def wait_for_trace(self, name: str) -> None:
        failure = self.notifications.filter(has=self.page.locator(".codicon-error"))
        outcome = self.trace_status.filter(has_text=name).or_(failure)
        # Only an opening that has begun earns the long wait.
        outcome.or_(self.notification("Opening")).first.wait_for()
        outcome.first.wait_for(timeout=FIRST_USE_TIMEOUT_MS)
        assert failure.all_inner_texts() == []

    def go_to(self, line: int, column: int = 1) -> None:
        self.page.keyboard.press("F1")
        self.quick_input.fill(f":{line}:{column}")
        expect(self.quick_rows.first).to_contain_text(str(line))
        self.page.keyboard.press("Enter")
        self.expect_cursor_on(line)

    def go_to_text(self, file: Path, text: str) -> None:
        """Puts the cursor just inside the first `text` of the active editor, which shows `file`."""
        line = line_of(file, text)
        self.go_to(line, file.read_text(encoding="utf-8").splitlines()[line - 1].index(text) + 2)

    def expect_cursor_on(self, line: int) -> None:
        expect(self.cursor_status).to_contain_text(f"Ln {line},")

    def lens_titles(self) -> dict[str, str]:
        """The lenses on screen, by the text of the line that each stands above."""
        pairs = self.editor.evaluate(
            f"editor => ({_LENSES_WITH_LINES})(editor).map(({{line, title}}) => [line, title])"
        )
        return dict(pairs)

    def lens_above(self, code: str) -> Locator:
        lens = self.editor.locator(f"lens-above={json.dumps(code)}").first
        lens.wait_for()
        return lens

    def hover(self) -> Locator:
        self.run_command("Show or Focus Hover")
        # Not the tooltip of a tab, on which the pointer may have come to rest.
        return self.page.locator(".monaco-hover:not(.workbench-hover):visible")

    def view(self, title: str) -> Locator:
        return self.side_bar.locator(".pane").filter(has=self.page.locator(".pane-header", has_text=title))

    def view_rows(self, title: str) -> Locator:
        return self.view(title).locator(".monaco-list-row")

    def notification(self, text: str | re.Pattern[str]) -> Locator:
        return self.notifications.filter(has_text=text)

    def webview(self) -> FrameLocator:
        return (
            self.page.locator("iframe.webview.ready")
            .last.content_frame.locator("#active-frame")
            .content_frame
        )

    def wait_until(self, condition: Callable[[], object], description: str) -> None:
        for _ in range(TIMEOUT_MS // 100):
            if condition():
                return
            self.page.wait_for_timeout(100)
        raise AssertionError(f"Gave up waiting for {description}")

    def _pick_from_quick_open(self, query: str, label: str) -> None:
        """Asks again until it is listed, since the list does not update when a command becomes enabled."""
        row = self.quick_rows.filter(
            has=self.page.locator(".label-name").get_by_text(label, exact=True)
        ).first
        for _ in range(TIMEOUT_MS // RETRY_MS // 3):
            self.page.keyboard.press("F1")
            try:
                self.quick_input.fill(query, timeout=RETRY_MS)
                row.wait_for(timeout=2 * RETRY_MS)
            except PlaywrightTimeoutError:
                self.page.keyboard.press("Escape")
            else:
                row.click()
                return
        raise AssertionError(f"{label} was never listed")


def line_of(file: Path, text: str) -> int:
    lines = file.read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)
