"""What a user does with a .NET trace in VS Code."""

import gzip
import os
import re
import signal

from playwright.sync_api import expect

from tests.editor.workbench import Workbench, line_of

TRACE = "cpu-gc.nettrace"
ENGINE = "src/Pricing/PriceEngine.cs"
QUOTES = [
    "public long Quote(int id)",
    "public long Quote(string sku)",
    "public long Quote(int id, double discount)",
]
CPU_LENS = re.compile(r"CPU\s~[\d.]+%\s·\s.+\stotal\s·\s.+\sself\s·\s([\d,]+)\ssamples")


def show_quotes(window: Workbench) -> None:
    window.open_file("PriceEngine.cs")
    window.go_to_text(window.workspace / ENGINE, "Quote(string sku)")


def samples_above(window: Workbench, code: str) -> int:
    title = window.lens_above(code).inner_text()
    match = CPU_LENS.fullmatch(title)
    assert match, title
    return int(match[1].replace(",", ""))


def test_from_the_palette_to_lenses_callers_hover_and_close(window, orders):
    engine, program = orders / ENGINE, orders / "src/Program.cs"
    window.open_trace(TRACE)
    expect(window.trace_status).to_contain_text("CPU")
    show_quotes(window)
    most, middle, least = (samples_above(window, quote) for quote in QUOTES)
    assert most > middle > least > 0

    window.lens_above(QUOTES[0]).click()
    expect(window.quick_rows.first).to_contain_text("Callers")
    window.pick("PriceEverything")
    expect(window.active_tab).to_contain_text("Program.cs")
    window.expect_cursor_on(line_of(program, "static long PriceEverything"))

    window.lens_above("static long PriceEverything").click()
    expect(window.quick_rows.filter(has_text="Callees")).to_have_count(1)
    window.pick("Quote(string")
    expect(window.active_tab).to_contain_text("PriceEngine.cs")
    window.expect_cursor_on(line_of(engine, QUOTES[1]))

    hover = window.hover()
    expect(hover).to_contain_text(re.compile(rf"{middle}\ssamples"))
    hover.locator("a", has_text="PriceEverything").first.click()
    expect(window.active_tab).to_contain_text("Program.cs")
    window.expect_cursor_on(line_of(program, "static long PriceEverything"))

    expect(window.lenses.first).to_be_visible()
    window.run_command("Hotlens: Close Trace")
    expect(window.lenses).to_have_count(0)
    expect(window.trace_status).to_have_count(0)
    expect(window.side_bar.locator(".monaco-list-row:visible")).to_have_count(0)
    expect(window.side_bar.get_by_role("button", name="Open Trace")).to_be_visible()


def test_hot_stacks_are_read_only_and_lead_to_source(window, orders, trace_cache):
    window.open_trace(TRACE)
    window.run_command("Hotlens: Show Hot Stacks")
    expect(window.active_tab).to_contain_text(".hotstacks")
    expect(window.page.locator('[id="status.editor.mode"]')).to_have_text("Hot Stacks")
    window.go_to_text(max(trace_cache.rglob("*.hotstacks"), key=os.path.getmtime), "Quote(int")

    window.page.keyboard.type("x")
    expect(window.page.locator(".monaco-editor-overlaymessage")).to_contain_text("read-only")
    expect(window.hover()).to_contain_text("PriceEverything")
    window.page.keyboard.press("Escape")

    window.run_command("Go to Definition")
    expect(window.active_tab).to_contain_text("PriceEngine.cs")
    window.expect_cursor_on(line_of(orders / ENGINE, QUOTES[0]))


def test_side_bar_edits_missing_lenses_and_metrics(window, orders):
    engine = orders / ENGINE
    window.open_trace(TRACE)
    expect(window.view_rows("GC Pauses").first).to_contain_text(re.compile(r"\d\sms"))
    window.view_rows("Notes").filter(has_text="CPU is an estimate").click()
    expect(window.webview().locator(".note").first).to_contain_text("CPU is an estimate")
    hottest_quote = window.view_rows("Hot Functions").filter(has_text="Quote(").first
    hottest_quote.click()
    line = line_of(engine, QUOTES[0])
    window.expect_cursor_on(line)
    samples = samples_above(window, QUOTES[0])

    window.go_to_text(engine, "Refund(int id)")
    window.lens_above("public long Apply")
    assert not any("Refund" in code for code in window.lens_titles())
    window.run_command("Hotlens: Why is there no lens here?")
    expect(window.notification("no samples")).to_contain_text("did not run")

    window.go_to(line - 2)
    window.page.keyboard.insert_text("        public long Added() => 1;\n\n")

    def row_leads_to_the_new_line() -> bool:
        hottest_quote.click()
        return f"Ln {line + 2}," in window.cursor_status.inner_text()

    window.wait_until(row_leads_to_the_new_line, "the side bar to follow the edit")
    assert samples_above(window, QUOTES[0]) == samples
    assert not any("Added" in code for code in window.lens_titles())

    window.trace_status.click()
    window.pick("Wall")
    expect(window.trace_status).to_contain_text("Wall")
    expect(window.lens_above(QUOTES[0])).to_contain_text("Wall")


def test_double_click_opens_a_trace_and_several_can_be_open(vscode, open_window, orders):
    # Its name must come out as text in the page and in the status bar.
    packed = "<b>$(bug).nettrace.gz"
    (orders / packed).write_bytes(gzip.compress((orders / "killed.nettrace").read_bytes(), 1))
    window = open_window(vscode, orders)
    window.double_click_in_explorer(TRACE)
    window.wait_for_trace(TRACE)
    expect(window.webview().locator("h1")).to_have_text(TRACE)
    window.webview().get_by_role("tab", name="Notes").click()
    expect(window.webview().locator(".facts")).to_contain_text("nettrace")

    window.double_click_in_explorer(packed)
    window.wait_for_trace("(bug)")
    expect(window.trace_status.locator(".codicon-bug")).to_have_count(0)
    expect(window.webview().locator("h1")).to_have_text(packed)
    window.webview().get_by_role("tab", name="Notes").click()
    expect(window.webview().locator(".note.warning").first).to_be_visible()

    window.run_command("Hotlens: Switch Trace")
    window.pick(TRACE)
    window.wait_for_trace(TRACE)
    window.run_command("Hotlens: Close Trace")
    expect(window.tabs).to_have_text([re.compile("bug")])
    expect(window.webview().locator(".summary")).not_to_contain_text("another trace")


def test_a_bad_file_gets_its_cause_and_a_crash_can_be_recovered(vscode, open_window, orders):
    (orders / "blank.nettrace").touch()
    other_servers = vscode.language_server_pids()
    window = open_window(vscode, orders)
    window.open_trace(TRACE)
    window.choose_trace("blank.nettrace")
    expect(window.notification("empty")).to_contain_text("blank.nettrace")
    window.run_command("Notifications: Clear All Notifications")
    window.run_command("Hotlens: Select Metric")
    window.pick("Wall")
    show_quotes(window)
    expect(window.lens_above(QUOTES[0])).to_contain_text("Wall")

    [server] = vscode.language_server_pids() - other_servers
    os.kill(server, signal.SIGKILL)
    message = window.notification("stopped unexpectedly")
    expect(message).to_be_visible()
    expect(window.trace_status).to_have_count(0)
    expect(window.notifications).to_have_count(1)
    message.get_by_role("button", name="Restart").click()
    expect(window.trace_status).to_contain_text("Wall")
    expect(window.lens_above(QUOTES[0])).to_contain_text("Wall")
