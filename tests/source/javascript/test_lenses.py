"""Lenses on JavaScript and TypeScript, from real recordings of real builds."""

import gzip
import json
import re
import shutil

import pytest

from hotlens import Filter
from hotlens.source.outline import Position
from tests.support.sessions import note_codes, rows_by_name, session_of
from tests.support.shop import SHOP

SHOP_JS = [
    "node6-shop.v8.log.gz",
    "node10-shop.v8.log.gz",
    "node24-shop.v8.log.gz",
    "node24-shop.cpuprofile.gz",
]
COMPILED = ["node24-ts.v8.log.gz", "node24-ts.cpuprofile.gz"]
BUNDLED = ["bundle.v8.log.gz", "bundle.cpuprofile.gz"]


@pytest.fixture
def shop(tmp_path):
    return shutil.copytree(SHOP / "src", tmp_path / "checkout")


def lenses(session, path):
    """By the text from each lens to the end of its line."""
    result = session.annotate(path)
    starts = [(lens["range"]["start"], lens["data"]) for lens in result["lenses"]]
    return {result["lines"][start["line"]][start["character"] :]: data for start, data in starts}


def costs(found):
    return {code: (data["id"], data["totalSamples"]) for code, data in found.items()}


def staleness(found):
    return {data["stale"] for data in found.values()}


def lines(session, path):
    return [lens["range"]["start"]["line"] + 1 for lens in session.annotate(path)["lenses"]]


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes().decode()).encode())


def change_map(path, change):
    rewrite(path, lambda text: json.dumps(change(json.loads(text))))


@pytest.mark.parametrize("trace", sorted(path.name for path in SHOP.glob("forms-*")))
def test_every_form_of_function_gets_its_lens(trace):
    path = SHOP / "src/forms/forms.tsx"
    marked = [
        n
        for n, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1)
        if line.endswith("// lens") or line == "main();"
    ]
    assert lines(session_of(SHOP / trace, SHOP / "src"), path) == marked


@pytest.mark.parametrize("trace", SHOP_JS)
def test_namesakes_have_their_own_lenses_with_the_figures_of_top(trace, shop):
    session = session_of(SHOP / trace, shop)
    found, rows = lenses(session, shop / "shop.js"), rows_by_name(session)
    for code, name in [
        ("total(priceOf) {", "total (shop.js:14)"),
        ("total(carts) {", "total (shop.js:33)"),
        ("größe(carts) {", "größe"),
    ]:
        assert found[code] == {key: rows[name].get(key, False) for key in found[code]}


@pytest.mark.parametrize("trace", COMPILED + BUNDLED)
def test_source_maps_lead_to_typescript(trace, shop):
    session = session_of(SHOP / trace, shop)
    assert {11, 16, 19, 32} <= set(lines(session, shop / "ts/src/main.ts")) <= {11, 16, 19, 27, 32}
    assert {15, 20} <= set(lines(session, shop / "ts/src/stock.ts")) <= {13, 15, 20, 29}
    assert staleness(lenses(session, shop / "ts/src/main.ts")) == {False}
    hottest = session.top(own_first=True)["functions"][0]
    assert hottest["location"]["uri"].endswith("main.ts")


@pytest.mark.parametrize("is_saved", [False, True], ids=["in the editor", "before opening"])
@pytest.mark.parametrize("added", [1, 7, 19])  # 19 lines put Cart.total where Invoice.total was
@pytest.mark.parametrize(
    ("trace", "file"),
    [*((each, "shop.js") for each in SHOP_JS), *((each, "ts/src/main.ts") for each in COMPILED + BUNDLED)],
)
def test_lenses_follow_inserted_lines_and_are_stale(trace, file, added, is_saved, shop):
    path = shop / file
    before = lenses(session_of(SHOP / trace, shop), path)
    session = session_of(SHOP / trace, shop)
    edited = "function added() {}" + "\n" * added + path.read_text(encoding="utf-8")
    if is_saved:
        path.write_bytes(edited.encode())
    else:
        session.sources.workspace.set_buffer(path, edited)
    after = lenses(session, path)
    assert costs(after) == costs(before)
    assert staleness(after) == {True}


def test_edited_moved_and_half_typed_code(shop):
    session, path = session_of(SHOP / "node20-shop.v8.log.gz", shop), shop / "shop.js"
    text, before = path.read_text(encoding="utf-8"), costs(lenses(session, path))
    invoice = text[text.index("class Invoice") : text.index("function makePricer")]
    for edited in (
        invoice + text.replace(invoice, "").replace("let sum = 0", "let sum = 1"),
        text,
        text.replace("    let sum = 0;", "    let sum = 0; if (sum) { foo(`"),
    ):
        session.sources.workspace.set_buffer(path, edited)
        assert costs(lenses(session, path)) == before
    session.sources.workspace.set_buffer(path, text.replace(invoice, ""))
    assert costs(lenses(session, path)) == {
        code: cost for code, cost in before.items() if code not in invoice
    }


@pytest.mark.parametrize("trace", SHOP_JS)
def test_line_endings_and_marks_make_nothing_stale(trace, shop):
    before = lenses(session_of(SHOP / trace, shop), shop / "shop.js")
    rewrite(shop / "shop.js", lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    assert lenses(session_of(SHOP / trace, shop), shop / "shop.js") == before


@pytest.mark.parametrize("trace", SHOP_JS)
def test_another_file_of_the_same_name_gets_no_lens(trace, shop):
    other = "\n" * 64 + "function main(rounds) {}\n"
    (shop / "tools").mkdir()
    (shop / "tools/shop.js").write_text(other)
    session = session_of(SHOP / trace, shop)
    assert lenses(session, shop / "shop.js") and not lenses(session, shop / "tools/shop.js")
    (shop / "shop.js").unlink()
    assert not lenses(session_of(SHOP / trace, shop), shop / "tools/shop.js")


def test_a_dependency_is_not_taken_for_the_users_file(shop, tmp_path):
    content = gzip.decompress((SHOP / "node24-shop.cpuprofile.gz").read_bytes())
    (tmp_path / "trace").write_bytes(content.replace(b"/srv/shop/", b"/srv/node_modules/pricing/"))
    session = session_of(tmp_path / "trace", shop)
    assert not lenses(session, shop / "shop.js")
    (shop / "node_modules/pricing").mkdir(parents=True)
    assert lenses(session, shutil.copy(shop / "shop.js", shop / "node_modules/pricing"))


def as_index_map(source_map):
    return {"version": 3, "sections": [{"offset": {"line": 0, "column": 0}, "map": source_map}]}


def with_source_root(source_map):
    return {
        **source_map,
        "sourceRoot": "../src",
        "sources": [url.rpartition("/")[2] for url in source_map["sources"]],
    }


def as_from_webpack(source_map):
    return {**source_map, "sources": [f"webpack://shop/.{url[2:]}?4a2f" for url in source_map["sources"]]}


def without_content(source_map):
    return {**source_map, "sourcesContent": None}


@pytest.mark.parametrize("change", [as_index_map, with_source_root, as_from_webpack, without_content])
@pytest.mark.parametrize("trace", BUNDLED)
def test_kinds_of_map(trace, change, shop):
    before = lenses(session_of(SHOP / trace, shop), shop / "ts/src/main.ts")
    change_map(shop / "ts/dist/bundle.js.map", change)
    assert lenses(session_of(SHOP / trace, shop), shop / "ts/src/main.ts") == before


@pytest.mark.parametrize("trace", COMPILED + BUNDLED)
def test_a_map_is_enough_without_the_generated_file(trace, shop):
    before = lenses(session_of(SHOP / trace, shop), shop / "ts/src/main.ts")
    for path in (shop / "ts/dist").glob("*.js"):
        path.unlink()
    assert lenses(session_of(SHOP / trace, shop), shop / "ts/src/main.ts") == before


def test_an_inline_map_in_the_log_needs_no_build_output(shop):
    shutil.rmtree(shop / "forms/dist")
    assert len(lines(session_of(SHOP / "forms-minified.v8.log.gz", shop), shop / "forms/forms.tsx")) == 24


@pytest.mark.parametrize("trace", COMPILED)
def test_a_rebuild_after_the_recording(trace, shop):
    before = lenses(session_of(SHOP / trace, shop), shop / "ts/src/main.ts")
    rewrite(shop / "ts/dist/main.js", lambda text: "\n" * 5 + text)
    change_map(shop / "ts/dist/main.js.map", lambda found: {**found, "mappings": ";" * 5 + found["mappings"]})
    after = lenses(session_of(SHOP / trace, shop), shop / "ts/src/main.ts")
    assert costs(after) == costs(before) and staleness(after) == {True}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "no file is named"),
        ("{", "not valid JSON"),
        ('{"sources": ["../src/main.ts"], "mappings": "A!"}', "damaged"),
    ],
)
@pytest.mark.parametrize("trace", COMPILED)
def test_a_broken_map_leaves_the_lenses_on_the_generated_file_and_says_why(trace, content, reason, shop):
    path = shop / "ts/dist/main.js.map"
    whole = path.read_bytes()
    path.unlink() if content is None else path.write_text(content)
    session = session_of(SHOP / trace, shop)
    assert "buildBins(depth) {" in lenses(session, shop / "ts/dist/main.js")
    assert "bad-source-map" in note_codes(session)
    assert reason in session.sources.why_no_lens(
        session.profile(Filter()), shop / "ts/src/main.ts", Position(11, 0)
    )
    path.write_bytes(whole)
    session.sources.workspace.files_changed()
    assert lenses(session, shop / "ts/src/main.ts") and "bad-source-map" not in note_codes(session)


def hover(session, path, text):
    found = path.read_text(encoding="utf-8").split("\n")
    line = next(n for n, each in enumerate(found) if text in each)
    result = session.sources.hover(session.profile(Filter()), path, Position(line, found[line].index(text)))
    return result and result[0]


def test_hovers_show_tiers_deoptimizations_and_what_calls_mean(shop):
    session, path = session_of(SHOP / "node24-shop.v8.log.gz", shop), shop / "shop.js"
    assert re.search(
        r"tier\*\* · inlined into callers 9\d% · optimized", hover(session, path, "priceOf(sku)")
    )
    assert hover(session, path, "countBundles(21)") == hover(session, path, "countBundles(n) {")
    assert hover(session, path, "fill(r, 300)") == hover(session, path, "fill(id, n)")
    unsure = hover(session, path, "total(kept)")
    assert "does not tell" in unsure and "shop.js:14" in unsure and "shop.js:33" in unsure
    assert "does not tell" in hover(session, path, "priceOf(line.sku)")
    text = hover(session_of(SHOP / "bundle.v8.log.gz", shop), shop / "ts/src/main.ts", "restock(rounds")
    assert "**Deoptimized**" in text and "Insufficient type feedback" in text


def test_a_file_that_the_listing_missed_is_own_code_once_it_has_lenses(tmp_path):
    session = session_of(SHOP / "node24-shop.v8.log.gz", tmp_path)
    assert not session.sources.index.own_functions()
    assert lenses(session, shutil.copyfile(SHOP / "src" / "shop.js", tmp_path / "shop.js"))
    assert session.sources.index.own_functions()
