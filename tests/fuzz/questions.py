"""All that can be asked of a trace. The answers must agree, and a refusal needs a reason in the trace."""

import io

import pytest

from hotlens import Filter, TraceError, UsageError
from hotlens.query.views import GROUPINGS, View
from hotlens.reports.explain.document import pause_document
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.symbols.symbols_report import FoundSymbols
from hotlens.session.session import new_session
from hotlens.source.workspace import Workspace
from hotlens.store.cache_file import unpack_trace, write_trace
from tests.support.invariants import check_collections, check_findings, check_samples, sendable

_THREAD_STATES = ("runningMs", "readyMs", "blockedMs", "unknownMs")


def packed(trace):
    write_trace(trace, file := io.BytesIO())
    return file.getvalue()


def ask_everything(trace, path, workspace=None):
    trace = unpack_trace(packed(trace))
    session = new_session(FoundSymbols(trace, trace), Sources(trace, path, workspace or Workspace([])))
    for question in (session.info, session.health, session.symbols, session.heap, session.io):
        sendable(question())
    for question in (session.pool, session.startup):
        sendable(question())
    sendable(session.events(buckets=9, search="e"))
    for thread in sendable(session.threads(buckets=9))["threads"] or ():
        states = [thread[state] or 0 for state in _THREAD_STATES]
        assert min(states) >= 0
        assert sum(states) == pytest.approx(thread["observedMs"])
    _ask_about_pauses(session)
    check_findings(session)
    for metric in trace.metrics:
        _ask_about_metric(session, Filter(metric=metric.id))
    _ask_about_halves(session)
    top = sendable(session.top(own_first=bool(workspace)))
    for group in GROUPINGS:
        _check_flame(session.explorer.flame_graph(Filter(), View(group=group), inverted=True), top)
    for kind in ("pprof", "speedscope", "folded"):
        _export(session, path.with_name(f"out.{kind}"), kind, top)
    if workspace:
        for line in sendable(session.lines())["lines"]:
            assert line["self"] <= line["caused"] <= (line["total"] or line["self"])
        places = filter(None, (session.sources.index.locate(row["id"]) for row in top["functions"]))
        for source in {place.path for place in places}:
            _check_annotations(sendable(session.annotate(source)))


def _ask_about_pauses(session):
    rows = check_collections(session)
    if not rows:
        with pytest.raises(UsageError, match=r"[Nn]o GC"):
            session.explain()
        return
    for number in {None, *(row["number"] for row in rows[:8])}:
        verdict = sendable(session.explain(gc=number))
        assert number in (None, verdict["number"])
        assert verdict["pauseMs"] in [row["pauseMs"] for row in rows]
        assert verdict["summary"][:20] in pause_document(verdict).text


def _ask_about_metric(session, chosen):
    top = check_samples(session, chosen)
    sendable(session.stacks(chosen))
    sendable(session.tree(chosen))
    sendable(session.explorer.tracks(chosen, buckets=9))
    _check_flame(session.explorer.flame_graph(chosen, View()), top)
    for row in sendable(session.diff(session, chosen))["functions"]:
        assert row["before"] == row["after"] and not row["significant"]
    for row in top["functions"][:2]:
        around = sendable(session.callers(row["id"], chosen))
        # Functions with one declaration count together, so this total may be the larger.
        assert row["total"] <= around["function"]["total"] <= top["total"]
        sendable(session.sources.hover_of(session.profile(chosen), row["id"]))


def _ask_about_halves(session):
    middle_ms = session.trace.duration_ns / 2e6
    halves = Filter(to_ms=middle_ms, raw_stacks=True), Filter(from_ms=middle_ms, raw_stacks=True)
    if not session.trace.has_times:
        with pytest.raises(UsageError, match="no time ranges"):
            session.top(halves[0])
        return
    whole, *parts = (sendable(session.top(each))["total"] or 0 for each in (Filter(raw_stacks=True), *halves))
    assert sum(parts) == pytest.approx(whole)


def _export(session, file, kind, top):
    if top["samples"]:
        assert sendable(session.export(file, format=kind))["total"] == top["total"]
        file.unlink()
    else:
        with pytest.raises((TraceError, UsageError), match="nothing to export"):
            session.export(file, format=kind)


def _check_flame(graph, top):
    frames = sendable(graph)["frames"]
    assert sum(frames["total"][:1]) == pytest.approx(top["total"] or 0)
    for row, parent in enumerate(frames["parent"][1:], 1):
        assert 0 <= parent < row
        assert frames["self"][row] <= frames["total"][row] <= frames["total"][parent]


def _check_annotations(result):
    for lens in result["lenses"]:
        assert 0 <= lens["range"]["start"]["line"] < len(result["lines"])
        assert lens["data"]["selfSamples"] <= lens["data"]["totalSamples"] <= result["samples"]
    for row in result["lineHeat"]:
        assert 0 <= row["line"] < len(result["lines"])
        # A .cpuprofile has only the self cost of a line.
        total = row["selfSamples"] if row["totalSamples"] is None else row["totalSamples"]
        assert row["selfSamples"] <= total <= result["samples"]
