"""What a user does in the trace view."""

import os
import re
import shutil

from playwright.sync_api import expect

from tests.editor.trace_view import ROW_HEIGHT, TraceView
from tests.editor.workbench import line_of
from tests.support.nettrace_writer import NettraceWriter
from tests.support.paths import FIXTURES

TRACE = "cpu-gc.nettrace"
QUOTE = "public long Quote(int id)"
MARKUP = "<img src=x onerror=alert(1)> **b** [a](command:workbench.action.quit) $(bug)"


def test_from_a_frame_to_source_and_from_a_range_to_its_lens(window, orders):
    view = TraceView.open_flame_graph(window, TRACE)
    view.wait_for_drawing(view.lane("CPU"))
    view.button("Inverted").click()
    hottest = view.leftmost_frame(1)
    view.flame.hover(position=hottest)
    expect(view.tooltip).to_contain_text(re.compile(r"PriceEngine\.Quote\(int\)\d+% · .* self · Orders$"))
    tooltip, graph = view.tooltip.bounding_box(), view.flame.bounding_box()
    assert tooltip["y"] + tooltip["height"] <= graph["y"] + ROW_HEIGHT

    view.flame.click(position=hottest)
    expect(view.details).to_contain_text("Orders.Pricing.PriceEngine.Quote(int)")
    details = view.details.locator("> .muted").first
    of_whole_trace = details.inner_text()
    expect(window.tabs).to_have_count(1)
    window.page.keyboard.press("Enter")
    expect(window.tabs).to_have_count(2)
    expect(window.page.locator(".codelens-decoration a:visible", has_text="samples").first).to_be_visible()
    window.page.keyboard.press("ArrowDown")
    expect(view.details.locator(".name")).to_contain_text("PriceEverything")
    window.page.keyboard.press("ArrowUp")
    window.tabs.filter(has_text="PriceEngine.cs").click()
    expect(window.active_tab).to_contain_text("PriceEngine.cs")
    window.expect_cursor_on(line_of(orders / "src/Pricing/PriceEngine.cs", QUOTE))
    expect(window.lens_above(QUOTE)).to_have_text(of_whole_trace)
    tint = window.editor.locator(".glyph-margin-widgets [class*=TextEditorDecorationType]")
    expect(tint.first).to_be_visible()
    window.run_command("Hotlens: Toggle Line Heat")
    expect(tint).to_have_count(0)
    window.run_command("Hotlens: Toggle Line Heat")
    expect(tint.first).to_be_visible()

    view.drag_range(0.3, 0.6)
    expect(window.trace_status).to_contain_text(re.compile(r"1\.\d+ s to 3\.\d+ s"))
    expect(details).not_to_have_text(of_whole_trace)
    expect(view.page.locator('[aria-busy="true"]')).to_have_count(0)
    window.tabs.filter(has_text="PriceEngine.cs").click()
    expect(window.lens_above(QUOTE)).to_have_text(details.inner_text())

    view.show_tab("Compare")
    view.button("Use the selected range").click()
    view.type_range("3.2", "5000 ms")
    expect(window.trace_status).to_contain_text("3.200 s to 5.000 s · vs 1.")
    expect(view.rows("Changes").first).to_be_visible()
    view.wait_for_drawing(view.flame)
    window.tabs.filter(has_text="PriceEngine.cs").click()
    expect(window.lens_above(QUOTE)).to_contain_text(re.compile(r"%\svs\sbaseline"))


def test_keys_views_a_baseline_trace_and_a_reload(window):
    view = TraceView.open_flame_graph(window, TRACE)
    view.button("Only my code").click()
    view.leftmost_frame(1)
    for key in ("ArrowDown", "ArrowDown"):
        view.flame.press(key)
    expect(view.details.locator(".name")).to_contain_text("PriceEverything")
    view.flame.press("f")
    expect(view.rows("Functions").filter(has_text="top-level")).to_have_count(0)
    view.page.get_by_label("Search functions").fill("quote")
    expect(view.rows("Functions")).to_have_count(3)
    view.lane("Thread").get_by_role("button").click()
    expect(window.trace_status).to_contain_text("thread")
    view.button("Set baseline…").click()
    expect(window.page.locator(".quick-input-title")).to_have_text("Choose Baseline")
    window.page.keyboard.press("Escape")
    view.page.get_by_role("button", name="Remove Thread").click()
    view.type_range("1", "4")
    view.button("Set baseline…").click()
    window.pick("Another trace")
    window.pick("net8-cpu-gc.nettrace")
    selection = re.compile(rf"\s{TRACE}.*1\.000 s to 4\.000 s · vs net8")
    expect(window.trace_status).to_contain_text(selection)

    window.reload()
    expect(window.trace_status).to_contain_text(selection)
    view = TraceView(window, TRACE)
    expect(view.page.locator(".chip", has_text="Focus")).to_contain_text("PriceEverything")
    expect(view.rows("Functions")).to_have_count(3)


def test_search_menu_map_and_call_tree(vscode, open_window, orders):
    stacks = ["ntdll!?;main;load;zip!?;zip!? 500", "ntdll!?;main;save;zip!? 300", "ntdll!?;main;idle 9200"]
    (orders / "stacks.folded").write_text("\n".join([*stacks, "ntdll!?;main;idle;rare 1\n"]))
    window = open_window(vscode, orders)
    window.open_trace("stacks.folded")
    window.run_command("Hotlens: Show Trace View")
    view, keyboard = TraceView(window, "stacks.folded"), window.page.keyboard
    view.show_tab("Flame graph")
    name, found = view.details.locator(".name"), view.page.locator(".found")
    view.flame.click(position=view.leftmost_frame(1))
    expect(name).to_have_text("main")
    expect(view.page.get_by_role("group", name="Colours")).to_contain_text("zip")

    keyboard.press("Control+f")
    keyboard.type("zip")
    expect(found).to_contain_text("2 frames · in all 8.0%")
    for key, place, share in (
        ("Enter", 1, "5.0%"),
        ("F3", 2, "3.0%"),
        ("F3", 1, "5.0%"),
        ("Shift+Enter", 2, "3.0%"),
    ):
        keyboard.press(key)
        expect(found).to_contain_text(f"{place} of 2")
        expect(view.details).to_contain_text(f"This frame: {share}")
    keyboard.press("Escape")
    expect(view.flame).to_be_focused()
    keyboard.press("Enter")
    expect(window.notification("No source: this code has no name")).to_be_visible()
    keyboard.press("Shift+F10")
    expect(view.page.get_by_role("menuitem").first).to_have_text("No source")
    keyboard.press("Escape")
    expect(view.flame).to_be_focused()
    keyboard.press("Escape")
    expect(view.button("Remove Zoom")).to_have_count(0)

    box, mouse = view.page.locator(".minimap").bounding_box(), window.page.mouse
    mouse.move(box["x"] + 0.93 * box["width"], box["y"] + 5)
    mouse.down()
    mouse.move(box["x"] + 0.96 * box["width"], box["y"] + 5, steps=2)
    mouse.up()
    expect(view.button("Remove Zoom")).to_be_visible()
    view.flame.click(position=view.leftmost_frame(2), button="right")
    expect(name).to_have_text("load")
    view.page.get_by_role("menuitem", name="Fold").click()
    expect(view.page.locator(".chip", has_text="Folded")).to_contain_text("load")

    view.button("Tree").click()
    calls = view.page.get_by_role("treeitem").locator(".function-name")
    expect(calls).to_have_text(["main", "idle", "zip!?", "save"])
    calls.last.click()
    keyboard.press("ArrowRight")
    expect(calls).to_have_text(["main", "idle", "zip!?", "save", "zip!?"])
    view.button("in smaller calls").click()
    expect(calls).to_have_text(["idle", "rare"])
    view.button("Raw stacks").click()
    expect(calls.first).to_have_text("ntdll!?")


def test_a_pause_selects_its_range_and_shows_its_verdict(window):
    window.open_trace(TRACE)
    row = window.view_rows("GC Pauses").first
    name = re.search(r"GC \d+", row.inner_text())[0]
    row.click()
    view = TraceView(window, TRACE)
    verdict = view.page.get_by_role("region", name="Verdict")
    expect(verdict.locator("h2")).to_contain_text(name)
    expect(verdict.locator(".sentence")).to_contain_text(re.compile(r"\d ms"))
    expect(window.trace_status).to_contain_text(" s to ")
    expect(window.view_rows("GC Pauses").nth(1)).to_be_visible()

    second = view.rows("GC pauses").nth(1)
    number, _, start = second.locator("td").all_inner_texts()[:3]
    second.click()
    expect(verdict.locator("h2")).to_contain_text(f"GC {number}")
    expect(window.trace_status).to_contain_text(f"{start} to")
    expect(view.summary).to_contain_text("GC pauses take")
    cut_cells = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).map(c => c.textContent)"
    assert view.page.locator(".table .figure").evaluate_all(cut_cells) == []

    expect(view.button("Zoom out")).to_be_enabled()
    view.button("Whole trace").click()
    expect(window.trace_status).not_to_contain_text(" s to ")
    expect(view.button("Zoom out")).to_be_disabled()


def test_heaps_of_a_stolen_pause_and_a_span_of_events(vscode, open_window, orders):
    shutil.copy(FIXTURES / "gc/pauses.etl", orders)
    shutil.copy(FIXTURES / "events/activities.nettrace", orders)
    window = open_window(vscode, orders)
    view = TraceView.open(window, "pauses.etl")
    view.wait_for_drawing(view.lane("Heap size"))
    pauses = view.lane("GC pauses").locator("canvas")
    # GC 2 lasts from 100 to 120 ms of about 620.
    pauses.click(position={"x": pauses.bounding_box()["width"] * 110 / 620, "y": 15})
    verdict = view.page.get_by_role("region", name="Verdict")
    expect(verdict.locator("h2")).to_contain_text("GC 2")
    expect(verdict.locator(".sentence")).to_contain_text("PollFrame")
    expect(verdict.locator(".legend")).to_contain_text("CPU stolen")
    view.wait_for_drawing(verdict)
    expect(window.trace_status).to_contain_text("0.100 s to 0.120 s")

    view = TraceView.open(window, "activities.nettrace")
    view.show_tab("Events")
    view.page.get_by_label("Search events").fill("/middle")
    expect(view.rows("Events")).to_have_count(4)
    view.rows("Events").first.click()
    expect(view.page.get_by_role("region", name="Fields")).to_contain_text("/middle")
    expect(window.trace_status).to_contain_text("0.447 s to 0.630 s")
    view.wait_for_drawing(view.lane("Longest spans"))


def test_names_stay_text_and_empty_tabs_say_what_is_missing(vscode, open_window, orders, trace_cache):
    writer = NettraceWriter()
    stack = [writer.method(f"{MARKUP}\x1b[31m", "T")]
    for ms in range(50):
        writer.sample(ms, stack)
    (orders / "names.nettrace").write_bytes(writer.finish())
    window = open_window(vscode, orders)
    view = TraceView.open_flame_graph(window, "names.nettrace")
    view.page.get_by_label("Metric").select_option("wall")
    written = f"{MARKUP}\\x1b[31m"
    view.rows("Functions").first.click()
    view.flame.hover(position=view.leftmost_frame(1))
    for place in (view.rows("Functions").first, view.details, view.tooltip):
        expect(place).to_contain_text(written)
    view.type_range("0", "25 ms")
    view.show_tab("Compare")
    view.button("Use the selected range").click()
    expect(view.rows("Changes").first).to_contain_text(written)
    expect(view.page.locator("img, a")).to_have_count(0)
    for tab, text in (("GC", "unknown"), ("File I/O", "unknown"), ("Events", "No application events")):
        view.show_tab(tab)
        expect(view.page.locator(".empty h2")).to_contain_text(text)
    view.show_tab("Requests")
    expect(view.page.locator(".empty code").first).to_have_text("hotlens record --goal latency")
    window.run_command("View: Show Hotlens")
    row = window.view_rows("Hot Functions").filter(has_text="<img").first
    expect(row).to_contain_text(written)
    expect(row.locator("img, .codicon-bug")).to_have_count(0)
    row.click()
    expect(window.page.locator(".quick-input-title")).to_contain_text(written)
    window.page.keyboard.press("Escape")
    window.run_command("Hotlens: Show Hot Stacks")
    expect(window.active_tab).to_contain_text(".hotstacks")
    window.go_to_text(max(trace_cache.rglob("*.hotstacks"), key=os.path.getmtime), "<img")
    hover = window.hover()
    expect(hover).to_contain_text(written)
    expect(hover.locator("img, .codicon-bug, [data-href^=command]")).to_have_count(0)
