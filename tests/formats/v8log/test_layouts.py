"""Other versions' and systems' ways to write a log, and damage, derived from our own logs."""

import re

import pytest

from hotlens import Filter
from hotlens.formats.v8log.spelling import split_function, text_of
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of, session_of_bytes
from tests.support.shop import SHOP, log_text, with_addresses

WALL = Filter(metric="wall")


@pytest.fixture
def opened(tmp_path):
    return lambda text, encoding="utf-8": session_of_bytes(text.encode(encoding), tmp_path)


def original(name):
    return session_of(SHOP / f"{name}.v8.log.gz")


def on_windows(text):
    return text.replace("/srv/shop/", "C:\\new\\x64\\").replace(
        "/usr/local/node6/bin/node", "C:\\nodejs\\node.exe"
    )


@pytest.mark.parametrize("name", ["node6-shop", "node10-shop", "node24-shop"])
def test_bare_upper_case_addresses_with_backslashes_and_crlf(name, opened):
    text = on_windows(with_addresses(log_text(name), lambda address: f"{address:016X}"))
    session = opened(text.replace("\n", "\r\n"))
    assert folded_stacks(session) == folded_stacks(original(name))
    assert "C:\\new\\x64\\shop.js" in {module.path for module in session.trace.modules}
    assert note_codes(session) == note_codes(original(name))


@pytest.mark.parametrize("base", [0x7FF7_44CD_0000, 0x7FF7_FF00_0000], ids=["plain", "across 4 GB"])
def test_library_ranges_cut_to_32_bits_are_recovered(base, opened):
    start, end = 0x400000, 0x1C34000
    text = with_addresses(
        on_windows(log_text("node6-shop")), lambda a: hex(a + base if start <= a <= end else a)
    )
    whole = f"{start + base:#x},{end + base:#x}"
    assert whole in text
    session = opened(text.replace(whole, f"{(start + base) % 2**32:#010x},{(end + base) % 2**32:#010x}"))
    assert folded_stacks(session) == folded_stacks(original("node6-shop"))
    assert note_codes(session) - note_codes(original("node6-shop")) == {"truncated-addresses"}


@pytest.mark.parametrize("null", ["0x0", "0000000000000000", "(nil)"])
def test_ticks_at_the_null_address_stay_in_the_total(null, opened):
    before = rows_by_name(original("node6-shop"))["[unknown]"]["selfSamples"]
    session = opened(log_text("node6-shop") + f"tick,{null},1300000,0,{null},0,{null}\n")
    assert rows_by_name(session)["[unknown]"]["selfSamples"] == before + 1


@pytest.mark.parametrize("has_time", [False, True])
def test_the_oldest_layouts(has_time, opened):
    text = re.sub(r"(?m)^v8-version.*\n", "", log_text("node6-shop"))
    text = re.sub(r"(?m)^(tick,\w+),(\d+)", r"\1,0xbffff5c0" + (r",\2" if has_time else ""), text)
    text = re.sub(r"(?m)^(code-creation,\w+),-?\d+", r"\1", text)
    session = opened(text)
    raw = Filter(metric="wall", raw_stacks=True)
    assert folded_stacks(session, raw) == folded_stacks(original("node6-shop"), raw)
    assert ("no-times" in note_codes(session)) != has_time


@pytest.mark.parametrize(
    ("version", "idle", "busy"),
    [
        ("5,1,281,111,0", 5, 4),
        ("6,2,414,50,0", 5, 7),
        ("6,8,275,32,-node.58,0", 7, 5),
        ("8,4,371,19,-node.1,0", 8, 6),
        ("14,1,1,1,-node.1,0", 10, 9),
    ],
)
def test_states_are_numbered_by_version(version, idle, busy, opened):
    ticks = f"tick,0x1,1000,0,0x0,{idle}\ntick,0x1,2000,0,0x0,{busy}\ntick,0x1,3000,0,0x0,{busy}\n"
    session = opened(f"v8-version,{version}\n{ticks}")
    assert [metric["samples"] for metric in session.info()["metrics"]] == [2, 3]


def test_code_is_looked_up_as_it_lay_at_each_tick(opened):
    lines = [
        "v8-version,11,3,244,8,0",
        "code-creation,JS,10,1,0x1000,16,first /a.js:1:15,0x9000,~",
        "tick,0x1001,1000,0,0x0,0",
        "code-move,0x1000,0x2000",
        "code-creation,JS,10,2,0x1000,16,second /a.js:2:16,0x9100,~",
        *["tick,0x1001,2000,0,0x0,0,0x2001"] * 2,
        "code-delete,0x2000",
        "tick,0x2001,3000,0,0x0,0",
    ]
    assert folded_stacks(opened("\n".join(lines) + "\n")) == {"first": 1, "first;second": 2, "[unknown]": 1}


def test_a_tick_weighs_the_interval_that_was_achieved(opened):
    ticks = "".join(f"tick,0x1,{15_600 * n + 10**6 * (n > 20)},0,0x0,0\n" for n in range(40))
    assert opened(f"v8-version,11,3,244,8,0\nprofiler,begin,1000\n{ticks}").top()["total"] == pytest.approx(
        40 * 15.6
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings(encoding, opened):
    assert folded_stacks(opened(log_text("node6-shop"), encoding)) == folded_stacks(original("node6-shop"))


def test_a_cut_last_line_costs_only_itself(opened):
    text = log_text("node10-shop")
    session = opened(text[: text.rindex("\ntick,") + 30])
    assert session.top(WALL)["samples"] == 1375 - 1
    assert "truncated" in note_codes(session)


def test_unknown_records_and_states_cost_nothing_else(opened):
    text = (
        log_text("node24-shop")
        .replace(",*'\n", ",%\n")
        .replace("profiler,end", "novelty,1\ntick,what\nprofiler,end")
    )
    session = opened(text)
    assert folded_stacks(session) == folded_stacks(original("node24-shop"))
    notes = {note["code"]: note for note in session.info()["notes"]}
    assert "novelty" in notes["unknown-records"]["message"] and "%" in notes["unknown-records"]["message"]
    assert notes["damaged"]["count"] == 1


def test_a_log_without_ticks_says_how_to_record_one(opened):
    session = opened(re.sub(r"(?m)^tick,.*\n", "", log_text("node24-shop")))
    (note,) = session.info()["notes"]
    assert note["code"] == "no-samples" and "node --prof" in note["remedy"]
    assert session.top()["total"] is None and session.gc()["count"] is None


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (rb"get size /my shop/a\x2Cb.js:22:11", ("get size", "/my shop/a,b.js", 22, 11)),
        (rb'"get native array.js:9:2"', ("get", "native array.js", 9, 2)),
        (rb'"f C:\nodejs\new.js:3"', ("f", "C:\\nodejs\\new.js", 3, 0)),
        (rb"f C:\\nodejs\\new.js:3:4", ("f", "C:\\nodejs\\new.js", 3, 4)),
        (rb"f \\server\new\app.js:3:4", ("f", "\\\\server\\new\\app.js", 3, 4)),
        (rb" file:///a.mjs:1:1", ("", "file:///a.mjs", 1, 1)),
        (rb"gr\xfffffff6\u00dfe a.js:1:2", ("größe", "a.js", 1, 2)),
    ],
)
def test_names(field, expected):
    assert split_function(text_of(field)) == expected
