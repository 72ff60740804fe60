from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from hotlens import Filter
from hotlens.model.metrics import METRICS, MetricKind
from hotlens.query.filter import scope_of
from hotlens.query.profile import Profile
from hotlens.wording import phrases
from hotlens.wording.text import markdown_code, printable
from hotlens.wording.units import format_ms, format_share
from tests.support.paths import ORDERS
from tests.support.sessions import session_of


@pytest.mark.parametrize(
    ("ms", "text"),
    [
        (None, "unknown"),
        (0, "0 ms"),
        (0.001, "<0.01 ms"),
        (0.999, "1.0 ms"),
        (57.26, "57.3 ms"),
        (999.6, "1.0 s"),
    ],
)
def test_durations(ms, text):
    assert format_ms(ms) == text


@pytest.mark.parametrize(
    ("part", "text"),
    [(0, "~0%"), (1, "<0.1%"), (420, "~4.2%"), (999, "~10%"), (9999, ">99%"), (10_000, "~100%")],
)
def test_a_share_is_never_rounded_to_none_or_all(part, text):
    assert format_share(part, 10_000, estimated=True) == text


@pytest.mark.parametrize(
    "name", ["List<int>.Add", "`a`` [x](command:quit) <img src=x>", "a]b[*c*\n\n# d\x1b[2J`"]
)
def test_a_name_stays_text_inside_a_markdown_link(name):
    (_, inline, _) = MarkdownIt().parse(f"[{markdown_code(name)}](https://example.com/a.cs#L1)")
    assert [token.type for token in inline.children] == ["link_open", "code_inline", "link_close"]
    assert inline.children[1].content == printable(name)
    assert not {"\n", "\x1b"} & set(printable(name))


def test_a_gc_pause_without_samples_is_not_called_idle():
    session = session_of(ORDERS / "cpu-gc.nettrace")
    summary = session.top(Filter(from_ms=3441, to_ms=3466))["summary"]
    assert summary.endswith("GC pauses take 100% of this time, and the GC's work is not sampled.")
    assert session.top()["summary"].endswith("cores were busy.")


def test_a_row_in_the_table_words_a_new_metric(monkeypatch):
    trace = session_of(ORDERS / "cpu-gc.nettrace").trace
    metric = replace(trace.every_sample, id="jit")
    profile = Profile(scope_of(replace(trace, metrics=(metric,)), Filter()))
    hottest = profile.ranked("self")[:1].tolist()
    assert phrases.cost_label(profile, metric, hottest).startswith("jit ")

    monkeypatch.setitem(METRICS, "jit", MetricKind("JIT", "ms", "compiling", sample_noun="method"))
    assert phrases.cost_label(profile, metric, hottest).startswith("JIT ")
    assert f" of compiling ({len(metric.weight):,} methods) in " in phrases.whole_label(profile)
