"""From the findings to their evidence and their lines, and the tables of the other tabs."""

import re
import shutil

from playwright.sync_api import expect

from tests.editor.trace_view import TraceView
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import session_of

BEFORE, AFTER = "cpu-gc.nettrace", "slower.nettrace.gz"
CUT_OFF = """parts => parts
    .filter(part => part.scrollWidth > part.clientWidth + 1 || part.matches("td > div") &&
        part.scrollHeight > part.clientHeight + 1)
    .map(part => part.textContent.slice(0, 80))"""


def sort_by(view, table, title):
    view.page.get_by_role("group", name=table, exact=True).get_by_role("button", name=title).click()


def assert_nothing_is_cut_off(view):
    expect(view.page.locator('[aria-busy="true"]')).to_have_count(0)
    assert view.page.locator(".table, .table th, .table .figure, td.text > div").evaluate_all(CUT_OFF) == []


def test_a_finding_leads_to_its_line_and_its_evidence_and_the_list_stays(window):
    findings = session_of(ORDERS / AFTER, ORDERS).report()["findings"]
    by_kind = {finding["kind"]: finding for finding in reversed(findings)}
    view = TraceView.open(window, AFTER)
    titles, every_title = view.page.locator(".finding h2"), [finding["title"] for finding in findings]
    expect(titles).to_have_text(every_title)

    def card(kind):
        view.show_tab("Findings")
        return view.page.locator(".finding", has_text=by_kind[kind]["title"])

    view.type_range("1", "2")
    expect(window.trace_status).to_contain_text("1.000 s to 2.000 s")
    expect(titles).to_have_text(every_title)
    view.page.get_by_role("button", name="Look in the selection").click()
    expect(view.page.locator(".findings .sentence")).to_contain_text("1.000 s to 2.000 s")
    view.button("Look in the whole trace").click()

    card("gc-pause").get_by_role("button", name="Show evidence").click()
    verdict = view.page.get_by_role("region", name="Verdict")
    expect(verdict.locator("h2")).to_have_text(re.compile(rf"^\d.* GC {by_kind['gc-pause']['gc']}$"))
    expect(window.trace_status).not_to_contain_text("1.000 s to 2.000 s")
    hot = by_kind["hot-code"]
    card("hot-code").get_by_role("button", name="Show evidence").click()
    expect(view.page.locator("section.neighbours")).to_contain_text(hot["function"]["name"])
    card("hot-code").get_by_role("button", name=hot["place"]).click()
    window.expect_cursor_on(hot["location"]["range"]["start"]["line"] + 1)
    expect(titles).to_have_text(every_title)

    # The view now has half of the window.
    view.show_tab("GC")
    sort_by(view, "GC pauses", "GC")
    expect(view.rows("GC pauses").first.locator("td").first).to_have_text("1")
    assert_nothing_is_cut_off(view)
    view.button("Set baseline…").click()
    window.pick(BEFORE)
    view.show_tab("Compare")
    changes = view.rows("Changes")
    view.page.get_by_label("Search functions").fill("engine quote")
    sort_by(view, "Changes", "Function")
    overloads = [f"PriceEngine.Quote({each})" for each in ("int", "int, double", "string")]
    expect(changes.locator("td:first-child")).to_have_text(overloads)
    assert_nothing_is_cut_off(view)
    view.page.get_by_label("Search functions").fill("")
    view.page.get_by_label("Group by").select_option("module")
    view.button("Only my code").click()
    expect(changes.locator("td:first-child")).to_have_text(["Orders"])


def test_what_a_trace_opens_on_and_orders_that_cover_all_rows(vscode, open_window, tmp_path):
    workspace = shutil.copytree(FIXTURES / "checkout", tmp_path / "checkout")
    shutil.copy(FIXTURES / "events/activities.nettrace", workspace)
    shutil.copy(FIXTURES / "gc/pauses.etl", workspace)
    window = open_window(vscode, workspace)
    view = TraceView.open(window, "activities.nettrace")
    events = view.rows("Events")
    expect(events).to_have_count(200)
    sort_by(view, "Events", "At")
    last = session_of(workspace / "activities.nettrace").events(limit=1000)["events"][-1]
    expect(events.first).to_contain_text(last["text"])
    view.page.get_by_label("Search events").fill("/quick stop")
    expect(events.locator("td:nth-child(2)")).to_have_text(["RequestStop", "QueryStop"])

    view = TraceView.open(window, "healthy.nettrace.gz")
    view.show_tab("Requests")
    sort_by(view, "Routes", "Route")
    expect(view.rows("Routes").locator("td:first-child")).to_contain_text(
        ["All routes", "/checkout", "/quit"]
    )
    expect(view.page.locator(".excerpt")).to_have_count(0)
    sort_by(view, "Slowest requests", "Time")
    expect(view.page.locator(".excerpt")).to_contain_text("Only the 50 slowest requests")
    assert_nothing_is_cut_off(view)

    view = TraceView.open(window, "pauses.etl")
    busiest = view.page.get_by_role("group", name="Busiest processes").get_by_role("button").first
    expect(busiest).to_have_text("App (100)334 ms")
    busiest.click()
    expect(view.page.locator(".lane .title").nth(1)).to_have_text("App (100)")
    view.show_tab("GC")
    expect(view.page.locator(".stack button", has_text="FreeAll").first).to_be_in_viewport()
