"""What a user does with a Node profile in VS Code."""

import gzip
import shutil

from playwright.sync_api import expect

from tests.editor.workbench import line_of
from tests.support.shop import SHOP

LOG = "isolate-0x1000-42-v8.log"


def test_lenses_on_typescript_from_a_minified_bundle(vscode, open_window, tmp_path):
    project = shutil.copytree(SHOP / "src/ts", tmp_path / "ts")
    (project / LOG).write_bytes(gzip.decompress((SHOP / "bundle.v8.log.gz").read_bytes()))
    main = project / "src/main.ts"
    window = open_window(vscode, project)
    window.double_click_in_explorer(LOG)
    window.wait_for_trace(LOG)
    window.page.locator('.activitybar [aria-label^="Hotlens"]').first.click()
    expect(window.view_rows("GC Pauses").first).to_contain_text("~")

    window.open_file("stock.ts")
    window.lens_above("count(rule: Rule)").click()
    window.pick("Callers")
    expect(window.active_tab).to_contain_text("main.ts")
    window.expect_cursor_on(line_of(main, "async function restock"))
    title = window.lens_above("function buildBins").inner_text()

    window.go_to(1)
    window.page.keyboard.insert_text("\n\n\n")
    expect(window.lenses.filter(has_text="stale").first).to_be_visible()
    expect(window.lens_above("function buildBins")).to_contain_text(title)
    window.go_to(line_of(main, "async function restock") + 3, len("async function re"))
    expect(window.hover()).to_contain_text("Deoptimized")
