"""Findings on recorded fixtures with known causes, and the rules that keep false ones out."""

import shlex
from dataclasses import replace

import numpy as np
import pytest

from hotlens import Filter
from hotlens.model.gc import HeapSizes
from hotlens.reports.lenses.sources import Sources
from hotlens.session.session import Session
from hotlens.source.workspace import Workspace
from tests.support.command_line import hotlens, hotlens_json
from tests.support.cpuprofiles import frame, open_profile
from tests.support.etl_io import READ, VOLUME, IoEtl
from tests.support.invariants import check_findings
from tests.support.paths import CORPUS, FIXTURES, ORDERS, needs_corpus
from tests.support.sessions import parsed, session_of, session_of_bytes


def findings_of(name, *arguments):
    path = FIXTURES / name
    return check_findings(session_of(path, path.parent), *arguments)["findings"]


def text_at(folder, finding):
    file, _, line = finding["place"].rpartition(":")
    return (folder / file).read_text().splitlines()[int(line) - 1].strip()


def kinds(session):
    return [each["kind"] for each in check_findings(session)["findings"]]


@pytest.mark.parametrize(
    ("name", "kind", "code"),
    [
        ("orders/cpu-gc.nettrace", "hot-code", "price += (price + 13) % i;"),
        ("checkout/healthy.nettrace.gz", "slow-await", "var reply = await client.GetStringAsync("),
        ("costs/ticks.nettrace.gz", "lock-contention", "static double Wait()"),  # it has no PDB
        ("page/panel.json.gz", "event-loop-block", "items.push("),
        ("shop/node24-shop.cpuprofile.gz", "hot-code", "return n < 2 ? 1 : countBundles("),
        ("ledger/go-heap.pb.gz", "allocation", "make("),
    ],
)
def test_the_first_finding_is_on_the_line_of_the_known_cause(name, kind, code):
    first = findings_of(name)[0]
    assert first["kind"] == kind
    assert code in text_at((FIXTURES / name).parent, first)


def test_an_await_costs_what_was_planted_and_work_that_nobody_waits_for_costs_nothing():
    waits = [each for each in findings_of("checkout/healthy.nettrace.gz") if each["kind"] == "slow-await"]
    by_name = {each["function"]["shortName"]: each for each in waits}
    tax = by_name["Orders.GetTaxAsync(int)"]
    assert tax["filter"]["route"] == "/checkout/{id}"
    assert tax["costMs"] / 13 == pytest.approx(300, rel=0.05)  # of 13 requests
    assert by_name["Orders.AskFarAsync(string)"]["costMs"] / 13 == pytest.approx(200, rel=0.05)  # not twice
    assert not {"Orders.SendReceiptAsync(int)", "Orders.AskNearAsync(string)"} & set(by_name)
    assert [each["costMs"] for each in waits] == sorted((each["costMs"] for each in waits), reverse=True)


def test_a_library_s_cost_is_charged_to_the_line_that_calls_it():
    (finding,) = (
        each for each in findings_of("waits/busy-10.0.12.nettrace.gz") if "Compress" in each["title"]
    )
    assert "DeflateStream" in finding["summary"]
    assert finding["costMs"] == pytest.approx(1000, rel=0.05)


@pytest.mark.parametrize(
    ("name", "cause"), [("gc/pauses.etl", "Images.FreeAll"), ("stolen/root.nettrace.gz", "xz")]
)
def test_a_pause_has_its_verdict(name, cause):
    first = findings_of(name)[0]
    assert (first["kind"], first["view"]) == ("gc-pause", "gc") and cause in first["summary"]
    assert f"GC {first['gc']} paused" in first["summary"]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("synthetic/gc-stolen.etl", "gc-pause"),
        ("synthetic/fileio.etl", "file-io"),
        ("nettrace/filtrace-exceptions.nettrace", "exceptions"),
        ("nettrace/filtrace-threadpool.nettrace", "thread-pool-starvation"),
        ("orders/lost-events.nettrace", "hot-code"),
    ],
)
def test_other_people_s_planted_problems(name, kind):
    assert kind in kinds(session_of(CORPUS / name))[:2]


def test_a_healthy_trace_says_so_and_what_it_cannot_tell():
    report = session_of(FIXTURES / "waits/idle-10.0.0.nettrace.gz", FIXTURES / "waits").report()
    assert report["findings"] == [] and report["summary"].startswith("Nothing stands out")
    assert "slow-await" not in report["checked"]
    assert any("--goal latency" in each for each in report["unknown"])


def test_a_cut_trace_is_a_finding_with_its_remedy():
    (finding,) = findings_of("orders/killed.nettrace")
    assert finding["kind"] == "recording" and "cut short" in finding["title"]


def test_a_regression_is_what_grew_more_than_the_rest():
    before = session_of(ORDERS / "cpu-gc.nettrace", ORDERS)
    grown = [
        e for e in findings_of("orders/slower.nettrace.gz", Filter(), before) if e["kind"] == "regression"
    ]
    # The whole run was longer, too.
    assert [each["function"] and each["function"]["shortName"] for each in grown] == [
        "PriceEngine.Quote(string)",
        None,
    ]
    same = before.report(Filter(), before)
    assert "regression" in same["checked"] and "regression" not in [e["kind"] for e in same["findings"]]


@pytest.mark.parametrize(
    ("runs", "is_found"),
    [
        ([(1, 99)] * 300, False),  # all of an idle process's CPU
        ([(0, 20_000), (800, 9_000)], True),  # one burst in it
        ([(8, 2)] * 50, True),
        ([(20, 0)], False),  # too few samples
    ],
)
def test_hot_code_needs_size(runs, is_found, tmp_path):
    work, idle = frame("work", 3, 2), frame("(idle)")
    samples = [(1, each) for busy, rest in runs for each in [work] * busy + [idle] * rest]
    assert bool({"hot-code", "event-loop-block"} & set(kinds(open_profile(tmp_path, samples)))) == is_found


@pytest.mark.parametrize(
    ("megabytes", "rate"),
    [
        (lambda seconds: 50 + 10 * seconds, "10.0 MB/s"),
        (lambda seconds: np.minimum(200 * seconds, 200) + 10 * seconds, "10.0 MB/s"),  # after a warm-up
        (lambda seconds: np.minimum(100 * seconds, 300), None),  # a cache that fills up
        (lambda seconds: 50 + 60 * (seconds % 1.3), None),
        (lambda seconds: 900 + 5 * seconds, None),  # too little for its size
    ],
)
def test_a_heap_must_grow_to_the_end(megabytes, rate):
    path = ORDERS / "gc-only.nettrace"
    trace = parsed(path)
    size = (1e6 * megabytes(trace.gc.collections.start_ns / 1e9)).astype(np.int64) + 1
    sizes = HeapSizes(size, size, size, *[np.full_like(size, -1)] * 3)
    trace = replace(trace, gc=replace(trace.gc, sizes=sizes))
    findings = Session(trace, Sources(trace, path, Workspace([]))).report()["findings"]
    found = [each["title"] for each in findings[:2] if each["kind"] == "growing-heap"]
    assert found == [f"The heap keeps growing, by {rate}"] * bool(rate)


def growing_heap_summary(full_rows, promoted_share):
    """Of a heap that grows by 50 MB a second."""
    path = ORDERS / "gc-only.nettrace"
    trace = parsed(path)
    table = trace.gc.collections
    size, generation = table.start_ns // 20, np.zeros_like(table.generation)
    generation[full_rows] = 2
    sizes = HeapSizes(size, size, (size * promoted_share).astype(np.int64), *[np.full_like(size, -1)] * 3)
    trace = replace(
        trace, gc=replace(trace.gc, collections=replace(table, generation=generation), sizes=sizes)
    )
    findings = Session(trace, Sources(trace, path, Workspace([]))).report()["findings"]
    (summary,) = (each["summary"] for each in findings if each["kind"] == "growing-heap")
    return summary


def test_two_full_gcs_close_together_hide_no_growth():
    assert growing_heap_summary([90, 92], 1) == growing_heap_summary([90], 1)


def test_two_full_gcs_need_not_double_a_heap_that_grows_throughout():
    assert "What survives full GCs" in growing_heap_summary([110, 170], 1)


def test_no_more_survives_than_the_heap_holds():
    assert "What survives full GCs" in (summary := growing_heap_summary(slice(None), 1.3))
    assert "(50.0 MB/s)" in summary


@pytest.mark.parametrize(
    ("name", "is_found"), [(rf"{VOLUME}\rows.bin", True), (r"\Device\NamedPipe\in", False)]
)
def test_slow_reads_name_their_file_and_caller_but_waiting_on_a_pipe_is_idling(name, is_found, tmp_path):
    etl = IoEtl()
    etl.create(100, 0x7000, name)
    for us in range(1000, 301_000, 1500):
        etl.transfer(us, READ, 0x7000, 0x8000, 16, ends=False, stack=True)
        etl.end(us + 1000, 16)
    report = check_findings(session_of_bytes(etl.bytes(), tmp_path))
    found = [each for each in report["findings"] if each["kind"] == "file-io"]
    assert len(found) == is_found
    for finding in found:
        assert finding["costMs"] == pytest.approx(200, abs=0.1) and "rows.bin" in finding["title"]
        assert finding["function"]["shortName"] == "Store.Load()" and "buffer" in finding["advice"]


def test_each_finding_s_command_shows_its_evidence():
    trace = FIXTURES / "checkout/healthy.nettrace.gz"
    findings = hotlens_json("report", trace, cwd=trace.parent)["findings"]
    for finding in (findings[0], findings[-1]):
        words = [trace if word == "TRACE" else word for word in shlex.split(finding["command"])[1:]]
        assert hotlens_json(*words, cwd=trace.parent)["function"]["name"] == finding["function"]["name"]
    assert (
        f"1. {findings[0]['title']}\n   src/Orders.cs:34\n"
        in hotlens("report", trace, cwd=trace.parent).stdout
    )


def test_names_stay_text(tmp_path):
    (finding,) = open_profile(tmp_path, [(1, frame("a\x1b[2J\n$(rm x)", 3, 2))] * 500).report()["findings"]
    assert "\\x1b[2J\\n" in finding["title"]
    assert not any(mark in finding[field] for field in ("title", "summary", "advice") for mark in "\x1b\n")
    assert "$" not in finding["command"]


def test_a_busy_program_without_hot_code_is_told_where_most_goes(tmp_path):
    main = frame("", 0, 0)
    steps = [frame(f"step{number}", number + 1, 2) for number in (*range(20), 7)]
    report = open_profile(tmp_path, [(1, main, step) for step in steps] * 100).report()
    assert report["findings"] == [] and "spread out. These cause most: step7 (9.5%)" in report["summary"]


def test_one_gc_that_was_asked_for_does_not_explain_hundreds():
    (finding,) = findings_of("orders/gc-only.nettrace")
    assert "198 GCs" in finding["summary"] and "GC.Collect" not in finding["advice"]


@pytest.mark.parametrize(("package", "is_found"), [("router", False), ("lexer", True)])
def test_only_a_web_framework_s_next_is_no_cause(package, is_found, tmp_path):
    (tmp_path / "app.js").write_text("function handle() {\n  next();\n}\n")
    own = frame("handle", 0, 15, (tmp_path / "app.js").as_uri())
    called = frame("next", 3, 2, f"file:///srv/node_modules/{package}/index.js")
    samples = [(1, own, called), (1, frame("(idle)"))] * 500
    assert kinds(open_profile(tmp_path, samples)) == ["hot-code"] * is_found


def test_a_callback_on_its_caller_s_line_is_the_same_finding(tmp_path):
    (tmp_path / "app.js").write_text("function look(all) {\n  return all.find((one) => one.id);\n}\n")
    url = (tmp_path / "app.js").as_uri()
    outer, inner = frame("look", 0, 13, url), frame("", 1, 18, url)
    samples = [(1, outer), (1, outer, inner), (1, frame("(idle)"))] * 300
    session = open_profile(tmp_path, samples, line_ticks={outer: {2: 300}, inner: {2: 300}})
    (finding,) = session.report()["findings"]
    assert (finding["function"]["name"], finding["place"]) == ("look", "app.js:2")
    assert finding["costMs"] == pytest.approx(600, abs=2) and "100% is on line 2" in finding["summary"]


def test_a_fix_that_uses_a_library_more_is_no_regression(tmp_path):
    main, search, lookup = frame("main", 1, 2), frame("search", 5, 2), frame("MapGet")
    before = open_profile(tmp_path, [(1, main, search)] * 3000 + [(1, main, lookup)] * 30)
    after = open_profile(tmp_path, [(1, main, search)] * 100 + [(1, main, lookup)] * 400)
    report = after.report(Filter(), before, basis="total")
    assert after.diff(before, basis="total", fail_above=10)["failed"]
    assert "No regression stands out" in report["summary"]
