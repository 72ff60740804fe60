import json
import re

import pytest

import hotlens as api
from tests.support.command_line import hotlens, hotlens_json
from tests.support.nettrace_writer import NettraceWriter
from tests.support.paths import ORDERS

TRACE = "cpu-gc.nettrace"


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["info"], r"wall +39\.0 s +18,398"),
        (["top"], r"~21% +\d+ ms +~21% +\d+ ms +454 +Orders\.Pricing\.PriceEngine\.Quote\(int\) +\S+\.cs:48"),
        (["lines"], r"~17% +772 ms +src/Pricing/PriceEngine\.cs:52 +price \+= \(price \+ 13\) % i;"),
        (["stacks"], r"  Program\.PriceEverything\(int\) +src/Program\.cs:35"),
        (["tree"], r".* 442 {8}PriceEngine\.Quote\(int\) +src/Pricing/PriceEngine\.cs:48"),
        (["callers", "Rank"], r"100% +\d+ ms +214 +Program\.PriceEverything\(int\) +src/Program\.cs:35"),
        (["timeline"], r"0\.000 s .*█+"),
        (
            ["gc"],
            r"25\.9 ms +0\.02 ms +25\.8 ms +3\.441 s +26440 +55 +2 +1 +68\.2 MB +45\.7 MB +40\.2 MB"
            r" +9\.6 MB +5\.4 GB/s +yes +blocking +induced",
        ),
        (
            ["annotate", "src/Pricing/PriceEngine.cs"],
            r"» CPU ~21% · .* 454 samples\n +48 +public long Quote\(int id\)",
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_each_command_prints_a_readable_result_also_without_samples(arguments, line):
    done = hotlens(arguments[0], TRACE, *arguments[1:])
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(rf"(?m)^ *{line}$", done.stdout), done.stdout

    done = hotlens(arguments[0], "gc-only.nettrace", *arguments[1:])
    assert done.returncode == (2 if arguments[0] == "callers" else 0)
    assert "no cpu samples" in (done.stdout + done.stderr).lower()


@pytest.mark.quick
def test_the_python_api_returns_what_json_prints():
    session = api.open_trace(ORDERS / TRACE, workspace=ORDERS)
    chosen = api.Filter(
        metric="wall", process="Orders", thread=26440, from_ms=100, to_ms=900, raw_stacks=True
    )
    flags = [
        "--metric",
        "wall",
        "--process",
        "Orders",
        "--thread",
        26440,
        "--from",
        100,
        "--to",
        900,
        "--raw-stacks",
    ]
    assert hotlens_json("top", TRACE, *flags, "--sort", "total") == session.top(chosen, sort="total")
    assert hotlens_json("info", TRACE, *flags) == session.info()
    assert hotlens_json("annotate", TRACE, "src/Checkout.cs") == session.annotate(ORDERS / "src/Checkout.cs")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "it is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "no trace that hotlens reads"),
        (b"Nettrace\x14\0\0", "cut short"),
        (b"\x14\0\0\0!FastSerialization.1\5\5\1\3\0\0\0\0\0\0\0\5\0\0\0Trace\6", ".netperf"),
        (b"PK\3\4 and no more", "zip that is cut short"),
        (b"\x1f\x8b and no more", "damaged"),
    ],
)
def test_unusable_input_gets_one_line(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.nettrace").write_bytes(content)
    done = hotlens("top", "a.nettrace", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(rf"hotlens: Cannot open a\.nettrace: .*{cause}.*\n", done.stderr)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["top", TRACE, "--metric", "heat"], "It has: cpu, wall"),
        (["timeline", TRACE, "--buckets", "0"], "--buckets"),
        (["callers", TRACE, "Quote"], "3 functions match"),
        (["callers", TRACE, "Refund"], "No sampled function"),
    ],
)
def test_wrong_usage_exits_with_2(arguments, message):
    done = hotlens(*arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_partial_read_succeeds_and_warns():
    done = hotlens("top", "killed.nettrace")
    assert done.returncode == 0
    assert "(truncated)" in done.stderr


@pytest.mark.parametrize("command", [["top"], ["info"], ["health"], ["io"], ["gc"], ["diff", TRACE]], ids=str)
def test_warnings_reach_standard_error_under_json(command):
    done = hotlens(*command, "killed.nettrace", "--json")
    assert json.loads(done.stdout) and done.stderr.count("warning (truncated)") == 1


@pytest.mark.parametrize("command", ["info", "health", "io"])
def test_a_table_with_notes_of_its_own_shows_each_warning_once(command):
    done = hotlens(command, "killed.nettrace")
    assert (done.stdout + done.stderr).count("warning (truncated)") == 1


def test_names_stay_text_in_a_terminal(tmp_path):
    writer = NettraceWriter()
    markup = "<b>[red]:fire: **c** [a](command:x)"
    writer.sample(1, [writer.method(f"{markup}\x1b[2J中")])
    (tmp_path / "a.nettrace").write_bytes(writer.finish())
    for command, *more in (["top"], ["stacks"], ["tree"], ["callers", "fire"], ["diff", "a.nettrace"]):
        assert f"{markup}\\x1b[2J中" in hotlens(command, "a.nettrace", *more, cwd=tmp_path).stdout
    assert hotlens("timeline", "a.nettrace", cwd=tmp_path, PYTHONIOENCODING="ascii").returncode == 0


def test_sampled_gc_pauses_show_what_they_interrupted():
    log = ORDERS.parent / "shop/node24-shop.v8.log.gz"
    assert re.search(r"Pause +At +Interrupted\n─+\n *~\d", hotlens("gc", log).stdout)


def test_diff_warns_of_its_baseline_too():
    assert "(truncated): Baseline: " in hotlens("diff", "killed.nettrace", "cpu-gc.nettrace", "--json").stderr
