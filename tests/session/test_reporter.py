"""An editor's findings give way to hovers, and are kept while the user types."""

from pathlib import Path

import pytest

from hotlens import Filter
from hotlens.session.editing.hovers import hover
from hotlens.session.editing.reading import Reading
from hotlens.session.editing.state import EditorState
from hotlens.session.session import Session
from hotlens.store.loading import load_trace
from hotlens_lsp.work_thread import Urgency, WorkThread
from tests.support.lsp_client import TIMEOUT_SECONDS
from tests.support.paths import ORDERS

ENGINE = ORDERS / "src/Pricing/PriceEngine.cs"
TEXT = ENGINE.read_text(encoding="utf-8")


def add(state, name):
    opened = state.open(Reading(ORDERS / name, False, trace=load_trace(ORDERS / name)), preselects=False)
    return state.trace(opened["traceId"])


def findings(state):
    return state.report(state.trace(), Filter())["findings"]


@pytest.fixture
def state():
    state = EditorState()
    state.roots = [ORDERS]
    add(state, "cpu-gc.nettrace")
    return state


def test_edits_move_a_finding_and_only_other_changes_have_it_worked_out_again(state, monkeypatch):
    made, report = [], Session.report
    monkeypatch.setattr(Session, "report", lambda *given: made.append(given) or report(*given))
    assert findings(state)[0]["place"] == "src/Pricing/PriceEngine.cs:52"

    state.set_buffer(ENGINE, "\n" + TEXT)
    state.files_changed([ENGINE])
    moved = findings(state)[0]
    assert (moved["place"], "on line 53." in moved["summary"]) == ("src/Pricing/PriceEngine.cs:53", True)

    state.set_buffer(ENGINE, TEXT.replace("(price + 13) % i", "i"))
    edited = findings(state)[0]
    assert edited["place"] == "src/Pricing/PriceEngine.cs:48"
    assert "on an edited line." in edited["summary"]
    assert len(made) == 1

    state.files_changed([Path("Orders.pdb")])
    findings(state)
    assert len(made) == 2


def test_findings_follow_the_baseline(state):
    before, slower = state.trace(), add(state, "slower.nettrace.gz")
    alone = findings(state)
    slower.baseline = state.baseline_of(slower, before.id, None, None)
    assert findings(state)[0]["kind"] == "regression"
    state.close(before)
    assert findings(state) == alone


def test_a_hover_does_not_wait_for_a_report(state, monkeypatch):
    thread, hovers, report = WorkThread(lambda: state.source_revision), [], Session.report

    def report_after_a_hover_came(*given):
        hovers.append(
            thread.submit(lambda: hover(state, ENGINE, {"line": 47, "character": 22}), Urgency.TYPING)
        )
        found = report(*given)
        assert hovers[0].done()
        return found

    monkeypatch.setattr(Session, "report", report_after_a_hover_came)
    assert thread.submit(lambda: findings(state), Urgency.FINDINGS).result(TIMEOUT_SECONDS)
    assert hovers[0].result()
