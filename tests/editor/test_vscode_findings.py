"""A newcomer's first minutes: the walkthrough's sample, its findings and its hottest lines."""

from playwright.sync_api import expect

from hotlens import open_trace
from tests.support.paths import ORDERS, ROOT
from tools.package.extension import _alone


def test_the_sample_opens_without_a_folder_and_leads_to_findings_and_hot_lines(window, vscode):
    session = open_trace(ORDERS / "cpu-gc.nettrace", workspace=ORDERS)
    findings, lines = session.report()["findings"], session.lines()["lines"]
    window.load_without_folder(vscode.url)
    window.run_command("Welcome: Open Walkthrough...")
    window.pick("Get Started with Hotlens")
    window.page.get_by_role("button", name="Open the Sample").last.click()
    window.wait_for_trace("orders.nettrace")
    expect(window.lenses.locator("visible=true").first).to_contain_text("CPU")
    expect(window.editor.locator(".squiggly-info").first).to_be_attached()

    for key, rank in (("Alt+F9", 0), ("Alt+F9", 1), ("Shift+Alt+F9", 0), ("Shift+Alt+F9", len(lines) - 1)):
        window.page.keyboard.press(key)
        expect(window.page.locator(".statusbar")).to_contain_text(f"Hot line {rank + 1} of {len(lines)}")
        window.expect_cursor_on(lines[rank]["location"]["range"]["start"]["line"] + 1)

    rows = window.view_rows("Findings")
    expect(rows).to_contain_text([each["title"] for each in findings])
    finding = next(each for each in findings if each["kind"] == "hot-code")
    row = rows.filter(has_text=finding["title"])
    row.click()
    window.expect_cursor_on(finding["location"]["range"]["start"]["line"] + 1)
    row.get_by_role("button", name="Show Evidence").click()
    expect(window.webview().get_by_role("tab", selected=True)).to_contain_text("Flame")
    expect(rows).to_have_count(len(findings))


def test_packaging_leaves_the_sample_bound_in_the_clone(vsix):
    with _alone():  # another worker may be packaging
        lines = open_trace(ORDERS / "cpu-gc.nettrace", workspace=ROOT).lines()["lines"]
    assert lines and lines[0]["place"].startswith("fixtures/orders/src/")
