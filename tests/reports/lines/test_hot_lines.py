"""The workspace's lines and functions, ranked by the cost that they cause."""

import pytest

from hotlens import Filter
from hotlens.reports.lenses.sources import path_of
from tests.support.paths import CHECKOUT, FIXTURES, ORDERS
from tests.support.sessions import session_of

SHOP = FIXTURES / "shop"


@pytest.fixture
def program(tmp_path):
    """`main` only calls `parse`, which is dear through a library, and `add`, which is dear itself."""
    (tmp_path / "main.py").write_text("def main():\n    parse()\n    add()\n")
    (tmp_path / "parse.py").write_text("def parse():\n    json.loads(text, object_hook=add)\n")
    (tmp_path / "add.py").write_text("def add():\n    x = 1\n    return x + 1\n")
    through_library = "main (main.py:2);parse (parse.py:2);loads (/usr/lib/json/__init__.py:346)"
    stacks = [
        f"{through_library} 50",
        f"{through_library};add (add.py:3) 10",
        "main (main.py:2);parse (parse.py:2) 5",
        "main (main.py:3);add (add.py:3) 20",
        "main (main.py:3);add (add.py:2) 15",
    ]
    (tmp_path / "a.folded").write_text("\n".join(stacks) + "\n")
    return session_of(tmp_path / "a.folded", tmp_path)


def test_a_line_that_calls_a_library_comes_first_and_one_that_passes_through_is_left_out(program):
    rows = program.lines()["lines"]
    assert [(row["place"], row["caused"], row["self"], row["total"]) for row in rows] == [
        ("parse.py:2", 55, 5, 65),
        ("add.py:3", 30, 30, 30),
        ("add.py:2", 15, 15, 15),
    ]
    assert (rows[1]["text"], rows[1]["label"]) == ("return x + 1", "30% · 30 samples")
    assert rows[1]["location"]["range"]["start"] == {"line": 2, "character": 4}


def test_files_that_cannot_hold_a_listed_line_are_not_asked_for_lines(program, monkeypatch):
    index, asked = program.sources.index, set()
    lines = index.lines
    monkeypatch.setattr(index, "lines", lambda path, places: asked.add(path.name) or lines(path, places))
    assert [row["place"] for row in program.lines(limit=1)["lines"]] == ["parse.py:2"]
    assert asked == {"parse.py"}


def test_functions_are_ranked_by_what_they_cause(program):
    rows = program.top(sort="caused")["functions"]
    assert [(row["place"], row["caused"], row["self"]) for row in rows] == [
        ("parse.py:1", 55, 5),
        ("add.py:1", 45, 45),
    ]
    assert rows[0]["title"].startswith("55% · parse")


@pytest.mark.parametrize(
    ("trace", "chosen"),
    [
        (ORDERS / "cpu-gc.nettrace", Filter(metric="wall", from_ms=500, to_ms=3000)),
        (ORDERS / "cpu-gc.nettrace", Filter(raw_stacks=True)),
        (CHECKOUT / "healthy.nettrace.gz", Filter(metric="latency")),
        (SHOP / "bundle.v8.log.gz", Filter()),
        (SHOP / "node24-shop.cpuprofile.gz", Filter()),
    ],
    ids=["wall", "raw", "latency", "bundle", "cpuprofile"],
)
def test_lines_agree_with_line_heat_and_with_their_functions(trace, chosen):
    session = session_of(trace, trace.parent)
    rows = session.lines(chosen, limit=10**6)["lines"]
    assert len(rows) >= 3 and session.lines(chosen, limit=3)["lines"] == rows[:3]
    for row in rows:
        heat = session.line_heat(path_of(row["location"]), chosen)["lines"]
        (same,) = (each for each in heat if each["line"] == row["location"]["range"]["start"]["line"])
        assert (row["self"], row["total"]) == (same["self"], same["total"])
        assert row["self"] <= row["caused"] <= (row["total"] or row["self"])
    functions = session.top(chosen, sort="caused", limit=10**6)["functions"]
    assert sum(row["caused"] for row in rows) <= sum(row["caused"] for row in functions) + 1e-6


@pytest.mark.parametrize(
    ("trace", "workspace", "reason"),
    [
        ("gc-only.nettrace", ORDERS, "no CPU samples. Record with"),
        ("cpu-gc.nettrace", SHOP, "--workspace"),
        ("cpu-gc.nettrace", ORDERS / "src", "Put the PDB beside the trace"),
        ("perf-map.perf.gz", ORDERS, "only by name"),
    ],
)
def test_without_lines_it_says_why_and_how_to_get_them(tmp_path, trace, workspace, reason):
    (tmp_path / trace).write_bytes((ORDERS / trace).read_bytes())
    result = session_of(tmp_path / trace, workspace).lines()
    assert result["lines"] == [] and reason in result["withheld"]
