import os
import re
import subprocess
from collections import Counter

import pytest

from hotlens import Filter, TraceError, UsageError
from hotlens.errors import HotlensError
from tests.editor.tools import require
from tests.support.command_line import hotlens_json
from tests.support.exchange import LEDGER, lens_lines, opened
from tests.support.lsp_client import LspClient
from tests.support.paths import FIXTURES
from tests.support.sessions import session_of

FORMATS = ("speedscope", "folded", "pprof")
ORDERS = FIXTURES / "orders/cpu-gc.nettrace"


def shares(session, chosen=None):
    top = session.top(chosen or Filter(), limit=10**6)
    own, total = Counter(), Counter()
    for row in top["functions"]:
        if row["total"]:
            own[row["name"]] += row["self"] / top["total"]
            total[row["name"]] += row["total"] / top["total"]
    return pytest.approx(dict(own)), pytest.approx(dict(total))


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize(
    ("trace", "chosen"),
    [
        (ORDERS, Filter()),
        (ORDERS, Filter(metric="wall", from_ms=300, to_ms=900, raw_stacks=True)),
        (FIXTURES / "etl/orders.etl", Filter()),
        (FIXTURES / "shop/node24-shop.cpuprofile.gz", Filter()),
        (FIXTURES / "shop/node24-shop.v8.log.gz", Filter()),
        (LEDGER / "go-heap.pb.gz", Filter(metric="alloc")),
        (LEDGER / "cpp-lines.perf.gz", Filter()),
        (LEDGER / "rust.perf.gz", Filter()),
        (LEDGER / "folded/python.folded.gz", Filter()),
    ],
)
def test_an_export_reads_back_with_the_same_shares(trace, chosen, format_name, tmp_path):
    session = session_of(trace)
    result = session.export(tmp_path / "out", chosen, format=format_name)
    again = session_of(tmp_path / "out")
    assert tuple(each.expected for each in shares(again)) == shares(session, chosen)
    if format_name != "folded":
        fields = ("metric", "unit", "estimated", "samples", "total")
        assert [again.top()[field] for field in fields] == [result[field] for field in fields]


@pytest.mark.parametrize("name", ["out.json", "out.pb.gz"])
def test_threads_and_lenses_survive(name, tmp_path):
    session, source = session_of(LEDGER / "python.speedscope.json.gz", LEDGER), LEDGER / "src/report.py"
    session.export(tmp_path / name)
    again = session_of(tmp_path / name, LEDGER)
    assert lens_lines(again, source) == lens_lines(session, source)
    assert {(each.tid, each.name) for each in again.trace.threads} == {
        (each.tid, each.name) for each in session.trace.threads
    }


def test_the_trace_is_never_overwritten(tmp_path):
    session = opened(tmp_path, "a;b 1\n")
    os.link(tmp_path / "profile", tmp_path / "link")
    for path in (tmp_path / "profile", tmp_path / "link"):
        with pytest.raises(UsageError, match="trace itself"):
            session.export(path, format="pprof")
    assert (tmp_path / "profile").read_text() == "a;b 1\n"


def test_a_failed_export_leaves_things_as_they_were(tmp_path):
    (tmp_path / "old.json").write_text("old")
    with pytest.raises(UsageError, match="nothing to export"):
        session_of(ORDERS).export(tmp_path / "old.json", Filter(from_ms=1e9))
    with pytest.raises(TraceError, match="nothing to export"):
        opened(tmp_path, "a;b 0\n").export(tmp_path / "old.json")
    with pytest.raises(UsageError, match="format"):
        session_of(ORDERS).export(tmp_path / "out.xyz")
    with pytest.raises(HotlensError, match="Cannot write"):
        session_of(ORDERS).export(tmp_path / "missing/out.json")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["old.json", "profile"]
    assert (tmp_path / "old.json").read_text() == "old"


def test_the_real_pprof_reads_an_export(tmp_path):
    require("go")
    session = session_of(ORDERS)
    session.export(tmp_path / "out.pb.gz")
    command = ["go", "tool", "pprof", "-top", "-unit=ns", "-nodefraction=0", tmp_path / "out.pb.gz"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+%  (.+)$", report)
    assert {name: (int(own), int(total)) for own, total, name in rows} == {
        row["name"]: (round(row["self"] * 1e6), round(row["total"] * 1e6))
        for row in session.top(limit=10**6)["functions"]
        if row["total"]
    }


def test_the_command_and_the_server_export_the_current_filter(tmp_path):
    trace = LEDGER / "cpp.perf.gz"
    by_command = hotlens_json("export", trace, "--format", "folded", "--to", 50, "-o", tmp_path / "a")
    with LspClient() as client:
        client.initialize(tmp_path)
        client.request("hotlens/open", {"path": str(trace)})
        client.request("hotlens/select", {"filter": {"toMs": 50}})
        assert client.command("export", "b.folded")["samples"] == by_command["samples"]
    assert 0 < by_command["samples"] < session_of(trace).top()["samples"]
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b.folded").read_bytes()
