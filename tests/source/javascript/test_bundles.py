"""Real webpack, Vite and esbuild bundles of one source, run by Node: their source's names, everywhere."""

import json
import re
import shutil
from functools import cache

import pytest

from hotlens import Filter
from hotlens.query.views import View
from hotlens.reports.compare.matching import match_functions
from hotlens.source.outline import Position
from tests.source.javascript.bundles import HOT, having, node, profiled
from tests.support.command_line import hotlens_json
from tests.support.invariants import check_main_answers
from tests.support.lsp_client import LspClient
from tests.support.recording import lenses_and_lines
from tests.support.sessions import note_codes, rows_by_name, session_of

BUILDS = {
    "webpack-esnext/main.js": "webpack/bin/webpack.js --env module=esnext",
    "webpack-commonjs/main.js": "webpack/bin/webpack.js --env module=commonjs",
    "vite/main.mjs": "vite/bin/vite.js build",
    "esbuild/main.js": "../esbuild.cjs",
}
WEBPACK, WEBPACK_COMMONJS, VITE, ESBUILD = BUILDS
FORMATS = ["log", "cpuprofile"]


@cache
def built(project, bundle):
    tool, *arguments = BUILDS[bundle].split()
    node(project, f"node_modules/{tool}", *arguments)
    return project / bundle


@cache
def trace_of(project, bundle, kind):
    return profiled(project, f"{bundle.partition('/')[0]}.{kind}", built(project, bundle))


def opened(project, bundle, kind="log"):
    return session_of(trace_of(project, bundle, kind), project)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("bundle", BUILDS)
def test_each_hot_function_is_one_row_and_one_fresh_lens_with_its_source_s_name(project, bundle, kind):
    session, path = opened(project, bundle, kind), project / "src/work.ts"
    rows, (lenses, _) = rows_by_name(session), lenses_and_lines(session, path)
    # With ES modules, webpack inlines cloneCatalog.
    expected = HOT | ({} if bundle == WEBPACK else {"cloneCatalog": ("function cloneCatalog", "")})
    for name, (code, _) in expected.items():
        row, lens = rows[name], having(lenses, code)["data"]
        assert (lens["id"], lens["total"], lens["self"]) == (row["id"], row["total"], row["self"])
        assert row["module"] == "work.ts" and not lens["stale"]
        assert session.callers(name)["function"]["location"]["uri"] == path.as_uri()
    assert {rows[name]["module"] for name in ("order", "serve")} == {"main.ts"}
    assert rows["compareKeys"]["module"] == "@acme/ranking"
    assert session.annotate(path)["notice"] is None and "bad-source-map" not in note_codes(session)
    check_main_answers(session)


@pytest.mark.parametrize("bundle", BUILDS)
def test_the_lines_of_minified_code_hold_its_cost(project, bundle):
    session = opened(project, bundle)
    result = session.annotate(project / "src/work.ts")
    for name, (header, code) in HOT.items():
        first = next(n for n, text in enumerate(result["lines"]) if header in text)
        last = next(n for n, text in enumerate(result["lines"]) if n > first and "return " in text)
        inner, row = (
            [each for each in result["lineHeat"] if first < each["line"] <= last],
            rows_by_name(session)[name],
        )
        assert sum(each["total"] for each in inner) >= 0.9 * row["total"]  # its own work, with Math's
        assert code in result["lines"][max(inner, key=lambda each: each["total"])["line"]]


def test_calls_that_the_minifier_has_nested_keep_their_own_lines(project):
    _, lines = lenses_and_lines(opened(project, WEBPACK_COMMONJS), project / "src/work.ts")
    assert having(lines, "JSON.stringify")["total"] and having(lines, "JSON.parse")["total"]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("webpack", [WEBPACK, WEBPACK_COMMONJS])
def test_diff_pairs_the_functions_of_a_webpack_and_a_vite_build(project, webpack, kind):
    before, after = opened(project, webpack, kind), opened(project, VITE, kind)
    paired = match_functions(before.trace, after.trace).in_baseline
    old, new = rows_by_name(before), rows_by_name(after)
    names = [*HOT, "order", "serve", "compareKeys"]
    assert [paired[new[name]["id"]] for name in names] == [old[name]["id"] for name in names]
    changes = {row["name"]: row for row in after.diff(before, limit=10**6)["functions"]}
    assert all(changes[name]["before"] and changes[name]["after"] for name in names)


def test_hovers_flame_graphs_and_exports(project, tmp_path):
    session, path = opened(project, ESBUILD), project / "src/work.ts"
    hover = session.sources.hover(session.profile(Filter()), path, Position(21, 18))[0]
    assert hover.startswith("`checksum`") and f"[`order`]({(project / 'src/main.ts').as_uri()}#L3)" in hover
    scripts = [each for each in session.trace.functions if each.name in HOT]
    assert all(re.match(r"work\.ts:\d+:", at.place) for each in scripts for at in each.script.deoptimizations)
    assert set(HOT) <= set(session.explorer.flame_graph(Filter(), View())["functions"]["name"])

    session.export(tmp_path / "out.json")
    frames = json.loads((tmp_path / "out.json").read_text())["shared"]["frames"]
    assert {"name": "checksum", "module": str(path), "file": str(path), "line": 22} in frames
    ours, theirs = (
        lenses_and_lines(each, path)[0] for each in (session, session_of(tmp_path / "out.json", project))
    )
    for code, _ in HOT.values():
        assert (
            having(theirs, code)["title"].split(" · ")[1:4] == having(ours, code)["title"].split(" · ")[1:4]
        )
        assert not having(theirs, code)["data"]["stale"]


def test_cost_by_package(project):
    trace = trace_of(project, VITE, "cpuprofile")
    functions = hotlens_json("top", trace, "--limit", "10000", cwd=project)["functions"]
    own = sum(row["selfSamples"] for row in functions if row["module"] == "@acme/ranking")
    for group, application in (("module", "work.ts"), ("package", "(application)")):
        rows = {
            row["name"]: row for row in hotlens_json("top", trace, "--group", group, cwd=project)["functions"]
        }
        assert rows["@acme/ranking"]["selfSamples"] == own > 0 and application in rows


@pytest.mark.parametrize("kind", FORMATS)
def test_a_page_s_bundle_is_found_in_the_workspace_by_its_url(project, kind, tmp_path):
    """The source has a main.js of its own, which fits the URL as well as the bundle does."""
    recorded = trace_of(project, ESBUILD, kind).read_bytes()
    url = b"https://shop.example/main.js?v=3"
    (tmp_path / "trace").write_bytes(
        re.sub(rb"(file://)?" + re.escape(bytes(project / ESBUILD)), url, recorded)
    )
    for folder in ("src", "esbuild"):
        shutil.copytree(project / folder, tmp_path / "site" / folder)
    (tmp_path / "site/src/main.js").write_text("function d() {}\n")
    session = session_of(tmp_path / "trace", tmp_path / "site")
    lenses, _ = lenses_and_lines(session, tmp_path / "site/src/work.ts")
    assert having(lenses, "function checksum")["data"]["id"] == rows_by_name(session)["checksum"]["id"]
    assert not session.annotate(tmp_path / "site/src/main.js")["lenses"]


def test_a_bundle_in_a_hidden_folder(project, tmp_path):
    recorded = trace_of(project, ESBUILD, "cpuprofile").read_bytes()
    (tmp_path / "trace").write_bytes(recorded.replace(b"/esbuild/main.js", b"/.output/main.js"))
    shutil.copytree(project / "esbuild", tmp_path / "site/.output")
    assert set(HOT) <= rows_by_name(session_of(tmp_path / "trace", tmp_path / "site")).keys()


@pytest.mark.parametrize("replaced", [["main.js.map"], ["main.js.map", "main.js"]])
def test_another_build_lends_no_names(project, replaced, tmp_path):
    trace = trace_of(project, ESBUILD, "cpuprofile")
    site = shutil.copytree(project / "esbuild", tmp_path / "esbuild")
    for name in replaced:
        shutil.copy(built(project, WEBPACK).with_name(name), site)
    session = session_of(trace, tmp_path)
    assert not {"work.ts", "main.ts"} & {row["module"] for row in rows_by_name(session).values()}
    assert "bad-source-map" in note_codes(session)


def test_the_server_renames_when_a_map_comes_and_keeps_the_names_when_the_build_goes(project, tmp_path):
    trace = trace_of(project, ESBUILD, "cpuprofile")
    shutil.copytree(project / "src", tmp_path / "src")
    with LspClient() as client:
        client.initialize(tmp_path)
        client.request("hotlens/open", {"path": str(trace)})

        def has_names():
            client.notify("workspace/didChangeWatchedFiles", {"changes": []})
            lenses = client.lenses(tmp_path / "src/work.ts")
            rows = client.request("hotlens/hotFunctions", {"limit": 1000})["functions"]
            return bool(lenses), set(HOT) <= {row["name"] for row in rows}

        assert has_names() == (False, False)
        shutil.copytree(project / "esbuild", tmp_path / "esbuild")
        assert has_names() == (True, True)
        shutil.rmtree(tmp_path / "esbuild")
        assert has_names() == (True, True)
