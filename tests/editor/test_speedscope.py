"""The real speedscope, in a browser, shows our exports with our shares."""

import re

import pytest
from playwright.sync_api import expect

from hotlens import Filter
from tests.editor.tools import require
from tests.support.paths import FIXTURES
from tests.support.sessions import session_of


def shown_as(share):
    """speedscope gives a percentage two significant digits, and clips it at both ends."""
    percent = min(max(100 * share, 0.01), 100)
    return pytest.approx(percent, abs=1 if percent >= 10 else 0.051 if percent >= 1 else 0.0051)


@pytest.mark.parametrize("name", ["out.speedscope.json", "out.folded", "out.pb.gz"])
def test_speedscope_shows_the_same_shares(browser, name, tmp_path):
    application = require("speedscope").resolve().parents[1] / "dist/release/index.html"
    session = session_of(FIXTURES / "orders/cpu-gc.nettrace")
    # It shows one thread at a time.
    chosen = Filter(thread=session.timeline()["threads"][0]["tid"], from_ms=500, to_ms=3000)
    session.export(tmp_path / name, chosen)
    top = session.top(chosen, limit=10**6)
    ours = {row["name"]: row for row in top["functions"] if row["total"]}

    with browser.new_page(viewport={"width": 1200, "height": 300 + 30 * len(ours)}) as page:
        page.goto(application.as_uri())
        page.locator("input[type=file]").set_input_files(tmp_path / name)
        page.get_by_text("Sandwich").click()
        rows = page.locator("tr:has(td)")
        expect(rows).to_have_count(len(ours))
        texts = rows.all_inner_texts()

    assert len(ours) > 10
    for text in texts:
        total, own, function = re.fullmatch(
            r"(?s).*?\(\D?([\d.]+)%\).*?\(\D?([\d.]+)%\)\s*(.+)", text
        ).groups()
        row = ours.pop(function)
        assert float(total) == shown_as(row["total"] / top["total"])
        assert float(own) == shown_as(row["self"] / top["total"])
