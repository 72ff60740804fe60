"""Code that a loader, or a bundler in development, compiled in memory: with its map and without."""

import base64
import json

import pytest

from hotlens.model.code import Function, ScriptFunction
from hotlens.runtimes.v8.names import script_module
from hotlens.source.index import SourceIndex
from hotlens.source.workspace import Workspace
from tests.source.javascript.bundles import HOT, having, node, profiled
from tests.source.javascript.test_loose_placement import lenses, written
from tests.support.cpuprofiles import frame, open_profile
from tests.support.recording import lenses_and_lines
from tests.support.sessions import rows_by_name, session_of

JEST = frame("requireModule", 0, 9, "file:///ci/node_modules/jest-runtime/build/index.js")
WORK = """function spin(n) {
  return n;
}

function twice(f) {
  return () => f(f());
}

test("one", () => spin(1));

test("two", () => {
  twice(spin)();
  other();
});

test("six", () => other());
function other() {}
"""


def assert_fresh_lenses(session, project):
    rows, (found, _) = rows_by_name(session), lenses_and_lines(session, project / "src/work.ts")
    for name, (code, _) in HOT.items():
        lens = having(found, code)["data"]
        assert (lens["id"], lens["total"], lens["stale"]) == (rows[name]["id"], rows[name]["total"], False)
    assert rows["serve"]["total"] > rows["checksum"]["total"]  # the body of an async function counts


def test_a_cpuprofile_of_tsx_has_the_source_s_positions(project):
    session = session_of(profiled(project, "tsx.cpuprofile", "--import", "tsx", "src/main.ts"), project)
    assert_fresh_lenses(session, project)
    assert session.annotate(project / "src/work.ts")["lineHeat"] == []


@pytest.mark.parametrize("devtool", ["eval", "eval-source-map", "cheap-source-map"])
def test_webpack_in_development(project, devtool):
    """The first has no map, and the last has the output of TypeScript for its originals."""
    node(project, "node_modules/webpack/bin/webpack.js", "--env", "module=esnext", f"devtool={devtool}")
    trace = profiled(project, f"{devtool}.log", f"webpack-{devtool}/main.js")
    assert_fresh_lenses(session_of(trace, project), project)


def test_without_its_map_jest_s_code_binds_only_where_that_is_certain(tmp_path):
    path = written(tmp_path / "app.js", WORK)
    top = JEST, frame("Object.<anonymous>", 0, 113)
    spin, other = frame("spin", 0, 177), frame("other", 14, 14)
    # `spin` is also passed around, so anything may have called it. Two functions call `other`.
    calls = [(frame("", 6, 12), spin), (frame("", 11, 12), other), (frame("", 7, 12), frame("twice", 3, 14))]
    session = open_profile(tmp_path, [(1, *top), *((1, JEST, *each) for each in calls)])
    assert lenses(session, path) == dict.fromkeys((1, 5, 9, 11, 17), (1, False))
    assert {"(top level) (app.js)", "(anonymous) (app.js:11)", "(anonymous) (app.js [compiled]:7)"} <= set(
        rows_by_name(session)
    )


def test_typescript_from_elsewhere_is_not_called_stale(tmp_path):
    path = written(tmp_path / "app.ts", WORK)
    session = open_profile(tmp_path, [(1, frame("twice", 7, 14, "file:///ci/app.ts"))])
    assert lenses(session, path) == {5: (1, False)}


@pytest.mark.parametrize(
    ("opening", "closing", "times"),
    [
        ('({"Object.<anonymous>":function(module,exports,require,__dirname,__filename,jest){', "\n}});", 2),
        ('({"Object.<anonymous>":function(module,exports,require,__dirname,__filename,jest){', "\n}});", 1),
        ("'use strict';async (__vite_ssr_import__,require)=>{{", "\n}}", 0),
    ],
    ids=["jest 29", "older jest", "vitest 3"],
)
def test_a_runner_s_wrapper_moves_no_function_of_the_first_line(opening, closing, times, tmp_path):
    source = "run(() => 1,\n  () => 2);\n"
    path = written(tmp_path / "app.js", source)
    source_map = {"sources": ["app.js"], "sourcesContent": [source], "mappings": "AAAA,IAAI,MACF"}
    url = f"data:application/json;base64,{base64.b64encode(json.dumps(source_map).encode()).decode()}"
    ran = f"{opening}run(()=>1,()=>2);\n//# sourceMappingURL={url}{closing}"
    functions = [
        Function("", "", 0, script=ScriptFunction("", 1, at + times * len(opening))) for at in (5, 11)
    ]
    index = SourceIndex(
        Workspace([tmp_path]), tmp_path / "t", functions, [script_module("/ci/app.js", ran.encode())]
    )
    found = [(each.functions, each.name_span.start.line, each.stale) for each in index.bindings(path)]
    assert found == [((0,), 0, False), ((1,), 1, False)]
