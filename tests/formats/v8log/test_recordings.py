"""Real logs, beside the reports of Node's own tick processor."""

import gzip
import re
import zipfile
from collections import Counter

import numpy as np
import pytest

from hotlens import Filter, TraceError
from hotlens.model.code import Tier
from tests.support.paths import corpus_cases
from tests.support.sessions import folded_stacks, note_codes, parsed, rows_by_name, session_of
from tests.support.shop import SHOP, log_text

RAW = Filter(metric="wall", raw_stacks=True)
LOGS = [
    *sorted(SHOP.glob("node*.v8.log.gz")),
    *corpus_cases("shop/*.v8.log", 9),
]


@pytest.mark.parametrize("path", LOGS, ids=lambda path: path.name)
def test_ticks_agree_with_the_report_of_node(path):
    report = path.with_name(f"{path.name.partition('.')[0]}.prof-process.txt").read_text(encoding="utf-8")
    total, unaccounted = map(int, re.search(r"\((\d+) ticks, (\d+) unaccounted", report).groups())
    expected = Counter()
    javascript = report.partition("[JavaScript]")[2].partition("\n\n")[0]
    for ticks, url, line, column in re.findall(
        r"(?m)^ *(\d+) .*% +\w+: \S*.*? (\S*[/:]\S+):(\d+):(\d+)$", javascript
    ):
        expected[url, int(line), int(column)] += int(ticks)

    session = session_of(path)
    rows, found = rows_by_name(session, RAW), Counter()
    for row in session.top(RAW, limit=10**6)["functions"]:
        function = session.trace.functions[row["id"]]
        if (
            function.script
            and row["selfSamples"]
            and re.search("[/:]", url := session.trace.modules[function.module].path)
        ):
            found[url, function.script.line, function.script.column] += row["selfSamples"]
    assert session.top(RAW)["samples"] == total
    assert rows["(garbage collector)"]["selfSamples"] == int(re.search(r"(\d+) .*% +GC\n", report)[1])
    assert rows.get("[unknown]", {"selfSamples": 0})["selfSamples"] <= unaccounted
    assert found == expected


@pytest.mark.parametrize("path", corpus_cases("v8log/*", 3), ids=lambda path: path.name)
def test_other_peoples_logs_load_with_all_their_ticks(path):
    session = session_of(path)
    assert session.top(RAW)["samples"] == path.read_bytes().count(b"\ntick,")
    assert not note_codes(session) & {"damaged", "unknown-records", "truncated"}


@pytest.mark.parametrize("name", ["node6-shop", "node10-shop", "node20-shop", "node24-shop"])
def test_functions_are_merged_over_tiers_and_kept_apart_by_place(name):
    session = session_of(SHOP / f"{name}.v8.log.gz")
    rows = rows_by_name(session)
    assert {"größe", "total (shop.js:14)", "total (shop.js:33)"} <= rows.keys()
    assert len([name for name in rows if name.startswith("countBundles")]) == 1
    assert (
        100 < rows["countBundles"]["totalSamples"] < rows["main"]["totalSamples"] < session.top()["samples"]
    )


def test_inlined_functions_get_their_own_cost_and_lines():
    session = session_of(SHOP / "node20-shop.v8.log.gz")
    assert rows_by_name(session, RAW)["priceOf"]["selfSamples"] == 3
    # With inlining switched off it has 393 of 1,679 ticks.
    assert rows_by_name(session)["priceOf"]["selfSamples"] / 1285 == pytest.approx(393 / 1679, abs=0.04)
    trace, price = session.trace, rows_by_name(session)["priceOf"]["id"]
    inlined = (trace.frames.function == price) & (trace.frames.body == Tier.INLINED)
    assert {41, 42} <= set(trace.frames.line[inlined].tolist()) <= set(range(39, 46))
    callers = trace.stacks.frame[trace.stacks.parent[1:][inlined[trace.stacks.frame[1:]]]]
    assert set(trace.frames.line[callers].tolist()) == {17}


def test_gc_is_charged_to_the_running_code_and_listed_as_an_estimate():
    session = session_of(SHOP / "node24-ts.v8.log.gz")
    charged = {
        stack: n for stack, n in folded_stacks(session).items() if stack.endswith("(garbage collector)")
    }
    assert sum(n for stack, n in charged.items() if "buildBins" in stack) > 30
    assert folded_stacks(session, RAW)["(garbage collector)"] == sum(charged.values()) == 122
    pauses = session.gc(limit=1000)
    assert pauses["estimated"] and pauses["count"] > 50
    assert pauses["totalPauseMs"] == pytest.approx(rows_by_name(session)["(garbage collector)"]["self"])
    assert sum(session.timeline()["gcPauseMs"]) == pytest.approx(pauses["totalPauseMs"])
    assert "buildBins" in {row["interrupted"] for row in pauses["collections"]}
    assert {row["generation"] for row in pauses["collections"]} == {None}


def test_idle_ticks_are_wall_time_but_not_cpu():
    session = session_of(SHOP / "node24-ts.v8.log.gz")
    idle = len(re.findall(r"(?m)^tick,\w+,\d+,\d,\w+,8\b", log_text("node24-ts")))
    cpu, wall = session.info()["metrics"]
    assert wall["samples"] - cpu["samples"] == idle == rows_by_name(session, RAW)["(idle)"]["selfSamples"] > 0


def test_builtins_that_node_20_copied_are_named():
    assert rows_by_name(session_of(SHOP / "node20-shop.v8.log.gz"))["[unknown]"]["selfSamples"] == 51 - 21


def test_stacks_that_v8_cut_are_kept_under_a_root_of_their_own():
    session = session_of(SHOP / "node24-shop.v8.log.gz")
    assert rows_by_name(session)["[truncated]"]["totalSamples"] == 3
    assert "stack-cap" in note_codes(session)


def write_workers(folder, pid=77):
    for number, address in enumerate(("0x9000", "0x1000", "0x2000")):
        (folder / f"isolate-{address}-{pid}-v8.log").write_bytes(
            log_text(f"node24-workers-{number}").encode()
        )
    return folder / f"isolate-0x1000-{pid}-v8.log"


def thread_samples(session):
    return [session.top(Filter(metric="wall", thread=each.tid))["samples"] for each in session.trace.threads]


def test_the_logs_of_one_run_open_as_threads(tmp_path):
    path = write_workers(tmp_path)
    write_workers(tmp_path, pid=78)
    (tmp_path / "isolate-0x3000-77-v8.log").write_bytes(log_text("node24-shop").encode())  # the pid, reused
    session = session_of(path)
    assert thread_samples(session) == [169, 494, 307]
    assert [(each["pid"], each["name"]) for each in session.info()["processes"]] == [(77, "node")]
    assert rows_by_name(session, RAW)["countBundles"]["selfSamples"] == sum(
        rows_by_name(session_of(SHOP / f"node24-workers-{n}.v8.log.gz"), RAW)["countBundles"]["selfSamples"]
        for n in (1, 2)
    )
    assert (np.diff(session.trace.gc.pauses.start_ns) >= 0).all()


def test_a_zip_of_logs_opens_only_if_they_are_of_one_run(tmp_path):
    def pack(name, *logs):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for log in logs:
                archive.writestr(f"{log}.log", gzip.decompress((SHOP / f"{log}.v8.log.gz").read_bytes()))
        return tmp_path / name

    assert thread_samples(session_of(pack("run.zip", *(f"node24-workers-{n}" for n in range(3))))) == [
        169,
        494,
        307,
    ]
    with pytest.raises(TraceError, match="unrelated"):
        parsed(pack("runs.zip", "node24-shop", "node24-ts"))


def test_runs_with_one_pid_and_the_same_addresses_stay_apart(tmp_path):
    main = log_text("node24-workers-0")
    worker = write_workers(tmp_path)
    alone = tmp_path / "isolate-0x4000-77-v8.log"
    alone.write_bytes(re.sub(r"(?m)^code-creation.*,Worker node:.*\n", "", main).encode())
    assert thread_samples(session_of(alone)) == [169] and "joined-logs" in note_codes(session_of(alone))
    assert thread_samples(session_of(worker)) == [169, 494, 307]

    again = tmp_path / "isolate-0x5000-77-v8.log"
    again.write_bytes(main.encode())
    assert thread_samples(session_of(again)) == [169]
    assert thread_samples(session_of(tmp_path / "isolate-0x2000-77-v8.log")) == [307]
