"""Lenses and the trace view show what is selected now: after a switch, a reload and a new recording."""

import os
import re
import shutil

from playwright.sync_api import expect

from hotlens import Filter
from tests.editor.trace_view import TraceView
from tests.editor.workbench import FIRST_USE_TIMEOUT_MS
from tests.support.paths import ORDERS
from tests.support.sessions import rows_by_name, session_of

TRACE, OTHER = "cpu-gc.nettrace", "net8-cpu-gc.nettrace"
CALLER = "Program.PriceEverything(int)"
QUOTE = "public long Quote(int id)"


def lens_of(name, chosen=None):
    """A pattern, since VS Code draws a lens with spaces that do not break."""
    label = rows_by_name(session_of(ORDERS / name), chosen)["PriceEngine.Quote(int)"]["label"]
    return re.compile(r"\s".join(map(re.escape, label.split())))


def show_quote(window):
    window.open_file("PriceEngine.cs")
    window.go_to_text(window.workspace / "src/Pricing/PriceEngine.cs", "Quote(int id)")


def test_the_file_on_screen_follows_each_opened_trace_without_being_clicked(window):
    show_quote(window)
    for name in (TRACE, OTHER) * 3:
        window.editor.click(position={"x": 700, "y": 300})
        window.choose_trace(name)
        expect(window.trace_status).to_contain_text(re.compile(rf"\s{name}"), timeout=FIRST_USE_TIMEOUT_MS)
        expect(window.lens_above(QUOTE)).to_have_text(lens_of(name), timeout=15_000)
        expect(window.editor).not_to_have_class(re.compile(r"\bfocused\b"))


def test_the_baseline_has_a_selection_and_a_basis_of_its_own(window):
    view = TraceView.open(window, TRACE)
    view.button("Set baseline…").click()
    window.pick(OTHER)
    expect(window.trace_status).to_contain_text(f"vs {OTHER} · as recorded")
    view.type_range("3", "5")
    view.show_tab("Compare")
    expect(view.page.get_by_role("columnheader", name="Before \u00d7 0.4")).to_be_visible()
    before = rows_by_name(session_of(ORDERS / OTHER))["PriceEngine.Quote(int)"]["total"]
    cells = view.rows("Changes").filter(has_text="PriceEngine.Quote(int)").locator("td")
    expect(cells.nth(1)).to_have_text(
        f"{before * 2000 / session_of(ORDERS / OTHER).info()['durationMs']:.0f} ms"
    )
    expect(cells.nth(3)).to_contain_text("(noise)")

    view.lane("Thread").get_by_role("button").click()
    expect(view.page.locator(".lead")).to_contain_text("One thread of the trace is compared with all threads")
    view.page.get_by_label("Baseline thread").select_option(index=1)
    for label, text in (("Baseline from", "1"), ("Baseline to", "2")):
        view.page.get_by_label(label).fill(text)
        view.page.get_by_label(label).press("Enter")
        expect(window.trace_status).to_contain_text(f"{text}.000 s")
    expect(window.trace_status).to_contain_text(re.compile(r"1\.000 s to 2\.000 s, thread \d+ · per second$"))
    expect(view.page.get_by_role("columnheader", name="Before \u00d7 2")).to_be_visible()

    show_quote(window)
    expect(window.lens_above(QUOTE)).to_contain_text(re.compile(r"per\ssecond$"))
    window.lens_above(QUOTE).click()
    window.pick("Change the basis")
    window.pick("As recorded")
    expect(window.lens_above(QUOTE)).to_contain_text(re.compile(r"vs\sbaseline.*·\sas\srecorded$"))


def test_a_reload_brings_back_traces_selections_lenses_and_hot_stacks(window, trace_cache):
    view = TraceView.open(window, OTHER)
    view.type_range("1", "2")
    expect(window.trace_status).to_contain_text("1.000 s to 2.000 s")
    window.choose_trace(TRACE)
    expect(window.trace_status).to_contain_text(re.compile(rf"\s{TRACE}"))
    window.run_command("Hotlens: Select Metric")
    window.pick("Wall")
    window.run_command("Hotlens: Set Baseline")
    window.pick(OTHER)
    selection = re.compile(rf"\s{TRACE} · Wall · vs {OTHER}")
    expect(window.trace_status).to_contain_text(selection)
    window.run_command("Hotlens: Show Hot Stacks")
    expect(window.active_tab).to_contain_text(".hotstacks")
    stacks = max(trace_cache.rglob("*.hotstacks"), key=os.path.getmtime)
    window.run_command("View: Keep Editor")
    show_quote(window)

    window.reload()
    expect(window.trace_status).to_contain_text(selection)
    expect(window.lens_above(QUOTE)).to_contain_text(lens_of(TRACE, Filter(metric="wall")))
    expect(window.lens_above(QUOTE)).to_contain_text("baseline")
    window.tabs.filter(has_text=".hotstacks").click()
    window.go_to_text(stacks, "Quote(int)")
    expect(window.hover()).to_contain_text("Callers")
    window.page.keyboard.press("Escape")
    window.tabs.filter(has_text=OTHER).click()
    view = TraceView(window, OTHER)
    expect(view.summary).to_contain_text(re.compile(r"The lenses show another trace.*1\.000 s to 2\.000 s"))
    expect(window.trace_status).to_contain_text(selection)


def test_a_trace_that_is_recorded_again_is_offered_for_reloading(window, orders):
    view = TraceView.open(window, TRACE)
    earlier = view.summary.inner_text()
    show_quote(window)
    expect(window.lens_above(QUOTE)).to_have_text(lens_of(TRACE))
    shutil.copy(orders / OTHER, orders / TRACE)
    expect(window.trace_status).to_contain_text("earlier recording")
    window.notification("has changed on disk").get_by_role("button", name="Reload").click()
    expect(window.lens_above(QUOTE)).to_have_text(lens_of(OTHER))
    expect(window.trace_status).not_to_contain_text("earlier recording")
    window.tabs.filter(has_text=TRACE).click()
    expect(view.summary).to_have_text(session_of(ORDERS / OTHER).top()["summary"])
    assert view.summary.inner_text() != earlier


def test_what_is_said_under_a_focus_is_true(window):
    view = TraceView.open(window, TRACE)
    view.show_tab("Flame graph")
    panel = view.page.locator("section.neighbours")
    view.rows("Functions").filter(has_text="Quote(int)").first.click()
    view.button("Focus").click()
    expect(view.rows("Functions").filter(has_text="Churn")).to_have_count(0)
    panel.get_by_role("button", name="PriceEverything").click()
    expect(panel).to_contain_text("Not under the focus")
    expect(panel).to_contain_text(rows_by_name(session_of(ORDERS / TRACE))[CALLER]["label"])
    view.type_range("0", "200 ms")
    expect(view.page.locator(".empty h2")).to_have_text(
        "PriceEngine.Quote(int) has no cost in this selection"
    )
