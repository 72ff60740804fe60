"""Lenses where recorded positions are not those of declarations, and where a declaration has gone."""

import os
import time

import pytest

from hotlens import Filter
from hotlens.source.outline import Position
from tests.support.cpuprofiles import ENGINES, frame, open_profile
from tests.support.sessions import rows_by_name, session_of

APP = """function weigh(n) {
  let s = 0;
  for (let i = 0; i < n; i++) s += i;
  return s;
}
function label(n) {
  return String(n);
}
function main() {
  weigh(9);
  label(9);
}
"""
CART = """class Cart {
  total(rows: Row[]): number {
    return 1;
  }
}
class Tax {
  total(rows: Row[]): number {
    return 2;
  }
}
function fill(n: number) {
  return rows.map(() => n);
}
"""
RUNNING = [
    *[
        (1, frame("main", 9, 7), frame("weigh", *place))
        for place in [(1, 10)] * 3 + [(2, 18)] * 3 + [(2, 35)] * 4
    ],
    *[(1, frame("main", 10, 7), frame("label", 6, 15))] * 6,
]


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def lenses(session, path):
    """{line: (milliseconds, is stale)}"""
    return {
        lens["range"]["start"]["line"] + 1: (lens["data"]["total"], lens["data"]["stale"])
        for lens in session.annotate(path)["lenses"]
    }


def test_running_lines_make_one_row_and_one_lens(tmp_path):
    path, session = written(tmp_path / "app.js", APP), open_profile(tmp_path, RUNNING)
    assert {name: row["total"] for name, row in rows_by_name(session).items()} == {
        "weigh": 10,
        "label": 6,
        "main": 16,
    }
    assert lenses(session, path) == {1: (10, False), 6: (6, False), 9: (16, False)}
    assert {row["line"] + 1: row["total"] for row in session.line_heat(path)["lines"]} == {
        2: 3,
        3: 7,
        7: 6,
        10: 10,
        11: 6,
    }


def test_running_lines_after_an_edit_are_stale(tmp_path):
    path = written(tmp_path / "app.js", "\n" * 4 + APP)
    assert lenses(open_profile(tmp_path, RUNNING), path) == {5: (10, True), 10: (6, True), 13: (16, True)}


def test_one_running_line_is_told_from_an_edit_by_its_column(tmp_path):
    path = written(tmp_path / "app.js", APP)
    assert lenses(open_profile(tmp_path, [(1, frame("weigh", 2, 18))]), path) == {1: (1, False)}
    assert lenses(open_profile(tmp_path, [(1, frame("weigh", 2, 14))]), path) == {1: (1, True)}


def test_namesakes_that_cannot_be_told_apart_get_no_lens(tmp_path):
    path = written(tmp_path / "app.js", CART.replace(": Row[]): number", ")").replace(": number", ""))
    samples = [
        (1, frame("fill", 11, 9), frame("total", *place)) for place in [(2, 4), (2, 11), (7, 4), (7, 11)]
    ]
    assert lenses(open_profile(tmp_path, samples), path) == {11: (4, False)}


@pytest.mark.parametrize("version", ["1.3.2", "1.3.14"])
def test_real_profiles_of_bun(version):
    session = session_of(ENGINES / f"calls-bun-{version}.cpuprofile.gz", ENGINES / "src")
    found, rows = lenses(session, ENGINES / "src/calls.js"), rows_by_name(session)
    top_level = {31} if "(top level) (calls.js)" in rows else set()
    assert found.keys() == {3, 10, 16, 17, 18, 19, 20, 24} | top_level
    assert not any(stale for _, stale in found.values())
    methods = sorted((row["total"] for name, row in rows.items() if name.startswith("total")), reverse=True)
    assert methods == [found[3][0], found[10][0]]
    hottest = max(session.line_heat(ENGINES / "src/calls.js")["lines"], key=lambda row: row["self"])
    assert hottest["line"] + 1 in (5, 26)


@pytest.mark.parametrize("name", ["nap-bun", "nap-bun-old"])
def test_the_top_level_of_bun_is_not_the_first_function(name):
    session = session_of(ENGINES / f"{name}.cpuprofile", ENGINES / "src")
    rows = rows_by_name(session, Filter())
    assert lenses(session, ENGINES / "src/nap.js") == {
        1: (rows["weigh"]["total"], False),
        10: (rows["(top level) (nap.js)"]["total"], False),
        11: (rows["wake"]["total"], False),
    }


def test_text_compiled_onto_one_line_is_bound_by_name_and_order(tmp_path):
    path = written(tmp_path / "cart.ts", CART)
    ran = [("total", 157, 6), ("total", 300, 2), ("fill", 420, 4), ("", 440, 1)]
    samples = [(1, frame(name, 1, column, "/srv/kiln/cart.ts")) for name, column, n in ran for _ in range(n)]
    assert lenses(open_profile(tmp_path, samples), path) == {2: (6, False), 7: (2, False), 11: (4, False)}
    assert lenses(open_profile(tmp_path, samples[6:]), path) == {11: (4, False)}


@pytest.mark.parametrize("is_edited", [False, True])
def test_typescript_that_is_older_than_the_trace_has_not_changed(is_edited, tmp_path):
    path = written(tmp_path.resolve() / "cart.ts", CART)
    os.utime(path, (0, time.time() + (3600 if is_edited else -3600)))
    session = open_profile(tmp_path, [(1, frame("fill", 20, 13, path.as_uri()))])
    assert lenses(session, path) == {11: (1, is_edited)}


def test_a_renamed_function_is_not_said_to_have_no_samples(tmp_path):
    path = written(tmp_path / "app.js", APP.replace("weigh", "measure"))
    main = frame("main", 8, 13)
    session = open_profile(
        tmp_path, [*[(1, main, frame("weigh", 0, 14))] * 9, (1, main, frame("label", 5, 14))]
    )
    reason = session.sources.why_no_lens(session.profile(Filter()), path, Position(1, 2))
    assert "renamed" in reason and "weigh (9.0 ms)" in reason and "no samples" not in reason


def test_top_level_code_has_its_lens_on_the_first_statement_that_works(tmp_path):
    text = (
        '"use strict";\nconst fs = require("fs");\nconst f = () => 1;\nexports.f = f;\nconst a = f();\nf();\n'
    )
    path, session = written(tmp_path / "app.js", text), open_profile(tmp_path, [(1, frame("", 0, 0))] * 3)
    assert lenses(session, path) == {5: (3, False)}
    assert session.annotate(path)["lenses"][0]["title"].endswith(" · top-level code")
    session.sources.workspace.set_buffer(path, "\n" + text)
    assert lenses(session, path) == {6: (3, True)}
