"""The HTML report in Chromium, with the network off."""

import json
import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from hotlens.query.filter import Filter
from hotlens.reports.sharing.page import page as page_of
from hotlens.session.sharing import Sharing
from hotlens.wording.text import printable
from tests.support.browser import chromium
from tests.support.command_line import hotlens
from tests.support.cpuprofiles import frame, open_profile
from tests.support.hostile_text import NAMES
from tests.support.paths import FIXTURES, ORDERS, ROOT
from tests.support.sessions import session_of

ROW_HEIGHT = 20


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and in the end checks that it asked for nothing and that nothing went wrong in it."""
    context, file, faults = browser.new_context(offline=True), tmp_path / "shown.html", []
    page = context.new_page()
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.on("console", lambda message: message.type != "error" or faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)

    def open_page(text):
        file.write_text(text, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    open_page.faults = faults
    yield open_page
    context.close()
    assert faults == []


def contents_of(session, findings=None, with_source=True):
    report = session.report()
    if findings is not None:
        plain = {"kind": "hot-code", "filter": {}, "view": "flame"} | dict.fromkeys(
            ("function", "location", "gc")
        )
        plain |= dict.fromkeys(("title", "summary", "advice", "place", "command"), "")
        report = {**report, "findings": [plain | each for each in findings]}
    return Sharing(session, report, Filter(), None, "auto").page_contents(with_source)


def point_at(page, share, depth):
    graph = page.locator(".graph canvas")
    position = {"x": share * graph.bounding_box()["width"], "y": (depth + 0.5) * ROW_HEIGHT}
    graph.hover(position=position)
    return page.locator(".tooltip")


def test_the_graph_zooms_searches_and_shows_a_findings_range(show, tmp_path):
    main, parse, walk = frame("main", 0), frame("parse", 1), frame("walk", 2)
    session = open_profile(tmp_path, [(1, main, parse)] * 60 + [(1, main, walk, walk)] * 40)
    page = show(page_of(contents_of(session, [{"title": "Late", "filter": {"fromMs": 61}}])))
    expect(point_at(page, 0.3, 2)).to_have_text("parse60% · 60.0 ms · 60.0 ms self")
    expect(point_at(page, 0.8, 2)).to_have_text("walk40% · 40.0 ms")
    page.mouse.down()
    page.mouse.up()
    expect(point_at(page, 0.3, 2)).to_contain_text("walk")
    page.keyboard.press("Escape")
    expect(point_at(page, 0.2, 2)).to_contain_text("parse")

    page.get_by_role("searchbox").fill("WALK")
    expect(page.locator(".controls")).to_contain_text("1 match · 40.0 ms")  # recursion counts once
    page.get_by_role("button", name="Show evidence").click()
    expect(point_at(page, 0.2, 2)).to_have_text("walk100% · 40.0 ms")


def test_names_and_source_stay_text(show, tmp_path):
    line = "function hot() { return '</script><img src=//127.0.0.1:9/b> <!-- \u202e'; }"
    (script := tmp_path / "app.js").write_text(line + "\n", encoding="utf-8")
    hot = frame("hot", 0, 12, script.as_uri())
    session = open_profile(tmp_path, [(1, hot, frame(name)) for name in NAMES] * 10)
    findings = [dict.fromkeys(("title", "summary", "advice", "place", "command"), name) for name in NAMES]
    page = show(page_of(contents_of(session, findings)))
    titles = [f"{number}. {printable(name)}" for number, name in enumerate(NAMES, 1)]
    assert page.locator("article h3").all_text_contents() == titles
    assert page.locator(".line:not(.lens) .text").first.text_content() == printable(line)
    names = {
        point_at(page, (at + 0.5) / len(NAMES), 2).locator(".name").text_content() for at in range(len(NAMES))
    }
    assert names == set(map(printable, NAMES))
    assert page.locator("img, a").count() == 0


def test_the_policy_refuses_requests_and_other_scripts(show, tmp_path):
    text = page_of(contents_of(open_profile(tmp_path, [(1, frame("main", 0))] * 5)))
    page = show(text.replace("<body>", "<body><script>document.title = 'ran'</script>"))
    refused = page.evaluate("""new Promise((resolve) => {
        addEventListener("securitypolicyviolation", (event) => {
            if (event.effectiveDirective === "connect-src") resolve(event.disposition);
        });
        fetch("data:,").then(() => resolve("allowed"), () => {});
    })""")
    assert (refused, page.title()) == ("enforce", "Performance of 0.cpuprofile")
    page.close()
    show.faults.clear()


def test_a_real_trace_is_drawn_in_light_and_dark_with_its_line_costs(show):
    session = session_of(ORDERS / "cpu-gc.nettrace", ORDERS)
    page = show(page_of(contents_of(session)))
    source = session.annotate(ORDERS / "src/Pricing/PriceEngine.cs")
    hottest = max(source["lineHeat"], key=lambda row: row["share"])
    cells = f"{hottest['line'] + 1}{hottest['label']}{source['lines'][hottest['line']]}"
    assert cells in page.locator(".line").all_text_contents()
    assert {"CPU", "GC pauses"} <= set(page.locator(".track .title").all_text_contents())

    colors = """(canvas) => [...new Set(new Uint32Array(
        canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer))].join()"""
    graph = page.locator(".graph canvas")
    point_at(page, 0.5, 1)
    light = graph.evaluate(colors)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_class("vscode-dark")
    assert light.count(",") > 10 and graph.evaluate(colors) != light
    assert all("," in each.evaluate(colors) for each in page.locator(".track canvas").all()[:3])


def test_the_command_tells_of_source_and_can_leave_it_out(tmp_path):
    def written(*arguments):
        done = hotlens("report", "cpu-gc.nettrace", "-o", tmp_path / "a.html", *arguments)
        text = (tmp_path / "a.html").read_text(encoding="utf-8")
        contents = json.loads(re.search(r'type="application/json">(.*)</script>', text)[1])
        assert contents["sourceNotice"] in done.stderr
        return contents

    contents = written()
    lines = {
        line["source"].strip()
        for each in contents["evidence"]
        for file in each["excerpts"]
        for line in file["lines"]
    }
    assert re.match(r"This report holds \d+ lines of source code", contents["sourceNotice"])
    contents = written("--no-source")
    assert "holds no source code" in contents["sourceNotice"]
    statements = [line for line in lines if line.endswith(";")]
    assert (
        statements and [line for line in statements if json.dumps(line)[1:-1] in json.dumps(contents)] == []
    )


@pytest.mark.parametrize("name", ["orders/cpu-gc.nettrace", "etl/orders.etl", "shop/node24-shop.v8.log.gz"])
def test_it_names_no_folder_of_either_machine(name):
    session = session_of(FIXTURES / name, FIXTURES)
    text = json.dumps(contents_of(session, with_source=False))
    recorded = {re.sub(r"[^\\/]*$", "", module.path) for module in session.trace.modules}
    folders = [
        str(ROOT),
        sys.prefix,
        f"{Path.home()}/",
        "file:",
        *(each for each in recorded if len(each) > 8),
    ]
    assert [each for each in folders if "node:" not in each and json.dumps(each)[1:-1] in text] == []


def test_a_path_in_a_name_is_relative_or_cut(tmp_path):
    names = [f"load {tmp_path / 'src' / 'a.js'}", "load /home/ann/b.js"]
    contents = contents_of(open_profile(tmp_path, [(1, frame(name)) for name in names]))
    assert set(contents["evidence"][0]["graph"]["functions"]["name"]) == {"load src/a.js", "load …/b.js"}
