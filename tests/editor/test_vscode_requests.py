"""From a slow request to the await that held it up, and from a blocked event loop to its function."""

import re
import shutil

from playwright.sync_api import expect

from tests.editor.trace_view import TraceView
from tests.editor.workbench import line_of
from tests.runtimes.clr.test_pool import both_workers_stop, pool_scene, queue
from tests.support.cpuprofiles import frame, open_profile
from tests.support.paths import CHECKOUT
from tests.support.service import with_route_renamed

TRACE = "healthy.nettrace.gz"
ROUTE = "/checkout/{id}"
TAX = "await GetTaxAsync(id)"
PLANTED_MS = 300


def hinted_ms(window, pattern):
    line = window.editor.locator(".view-line", has_text=re.compile(r"await\sGetTaxAsync"))
    hint = re.compile(pattern.replace(" ", r"\s"))
    expect(line).to_contain_text(hint)
    return int(hint.search(line.inner_text())[1])


def test_from_a_slow_request_to_the_time_of_an_await_on_its_line(vscode, open_window, tmp_path):
    window = open_window(vscode, shutil.copytree(CHECKOUT, tmp_path / "checkout"))
    view = TraceView.open(window, TRACE)
    view.show_tab("Requests")
    view.rows("Routes").filter(has_text=ROUTE).click()
    expect(window.trace_status).to_contain_text(f"Latency · route {ROUTE}")
    expect(view.rows("Slowest requests").filter(has_not_text="/checkout/")).to_have_count(0)

    view.rows("Slowest requests").first.click()
    view.page.get_by_role("group", name="Slowest requests").press("ArrowDown")  # past the cold one
    second = re.match(r"Request \d+", view.rows("Slowest requests").nth(1).get_attribute("title"))[0]
    expect(window.trace_status).to_contain_text(f"{second.lower()} of {ROUTE}")
    expect(view.page.get_by_role("region", name="Waterfall")).to_contain_text(f"{second}:")
    expect(view.rows("Steps").filter(has_text="HTTP")).to_contain_text("/tax/")
    step = view.rows("Steps").filter(has_text=TAX).first
    step_ms = int(re.search(r"(\d+) ms", step.locator(".figure").inner_text())[1])
    step.get_by_role("button").click()
    expect(window.active_tab).to_contain_text("Orders.cs")
    window.expect_cursor_on(line_of(window.workspace / "src/Orders.cs", TAX))
    assert hinted_ms(window, r"~(\d+) ms · \d+% of /checkout") == step_ms

    view.button(f"Remove {second}").click()
    expect(window.trace_status).to_contain_text(f"Latency · route {ROUTE}")
    window.tabs.filter(has_text="Orders.cs").click()
    typical_ms = hinted_ms(window, r"~(\d+) ms each · \d+% of /checkout/\{id\}")
    assert PLANTED_MS <= typical_ms <= 1.1 * PLANTED_MS

    window.run_command("Hotlens: Select Route")
    window.pick("All routes")
    expect(view.button(f"Remove Route {ROUTE}")).to_have_count(0)


def test_routes_stay_text_and_are_compared_with_a_baseline(vscode, open_window, tmp_path):
    workspace = shutil.copytree(CHECKOUT, tmp_path / "checkout")
    (workspace / "names.nettrace").write_bytes(with_route_renamed("/restock", "/<img>\x1b["))
    window, written = open_window(vscode, workspace), "/<img>\\x1b["
    view = TraceView.open(window, "names.nettrace")
    view.show_tab("Requests")
    view.rows("Routes").filter(has_text=written).click()
    expect(window.trace_status).to_contain_text(f"route {written}")
    view.button(f"Remove Route {written}").click()

    view.button("Set baseline…").click()
    window.pick(TRACE)
    view.show_tab("Compare")
    changes = view.rows("Changes of routes")
    expect(changes.filter(has_text=written)).to_contain_text("new")
    changes.filter(has_text=ROUTE).click()
    expect(window.trace_status).to_contain_text(f"route {ROUTE} · per request")
    expect(changes.filter(has_text="/restock")).to_contain_text("gone")
    expect(view.page.locator("img, a")).to_have_count(0)


def test_an_event_loop_block_is_selected_and_leads_to_its_function(vscode, open_window, tmp_path):
    (workspace := tmp_path / "loop").mkdir()
    (script := workspace / "loop.js").write_text("function render() {\n}\nfunction parse() {\n}\n")
    render, parse = frame("render", 0, 15, script.as_uri()), frame("parse", 2, 14, script.as_uri())
    idle = [(1, frame("(idle)"))] * 100
    profile = open_profile(workspace, [*idle, *[(1, render)] * 400, *idle, *[(1, parse)] * 250, *idle])
    name = profile.sources.trace_path.name
    window = open_window(vscode, workspace)
    window.open_trace(name)
    window.run_command("Hotlens: Show Trace View")
    view = TraceView(window, name)
    view.wait_for_drawing(view.lane("Event-loop blocks"))
    view.show_tab("Event loop")
    blocks = view.rows("Event-loop blocks")
    blocks.filter(has_text="parse").first.click()
    expect(window.trace_status).to_contain_text(re.compile(r"0\.60\d s to 0\.85\d s"))
    expect(blocks.filter(has_text="render").first).to_be_visible()
    view.rows("Stack of the block").filter(has_text="parse").get_by_role("button").click()
    window.expect_cursor_on(line_of(script, "function parse"))


def test_a_starved_stretch_on_the_timeline_leads_to_the_verdict(vscode, open_window, tmp_path):
    scene = pool_scene()
    both_workers_stop(scene)
    queue(scene, 7, 200_000, 1_100_005)
    (workspace := tmp_path / "pool").mkdir()
    (workspace / "starved.etl").write_bytes(scene.bytes())
    window = open_window(vscode, workspace)
    view = TraceView.open(window, "starved.etl")
    view.wait_for_drawing(view.lane("Queue delay"))
    view.lane("Pool size").locator("canvas").click()
    expect(window.trace_status).to_contain_text("0.200 s to 1.100 s")
    expect(view.page.get_by_role("region", name="Thread-pool starvation")).to_contain_text("PollFrame")
    view.button("Select this stretch").click()
    expect(window.trace_status).to_contain_text("Blocked")
