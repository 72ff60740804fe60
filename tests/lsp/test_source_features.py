"""Lenses, hovers and the hot-stacks document, over stdio."""

import re
import shutil
import stat

import pytest

from hotlens_lsp.server import path_of
from tests.support.lsp_client import LspClient
from tests.support.paths import ORDERS

ENGINE, PROGRAM = ORDERS / "src/Pricing/PriceEngine.cs", ORDERS / "src/Program.cs"


def place_of(path, text):
    """The line and column at which a text starts."""
    line, found = next((n, line) for n, line in enumerate(path.read_text().splitlines()) if text in line)
    return line, found.index(text)


def lens_on(client, path, line):
    (lens,) = (lens for lens in client.lenses(path) if lens["range"]["start"]["line"] == line)
    return lens


@pytest.mark.parametrize("with_pdb", [True, False])
@pytest.mark.parametrize("trace", ["cpu-gc.nettrace", "net8-cpu-gc.nettrace"])
def test_every_sampled_method_has_a_lens_with_its_row_in_top(tmp_path, trace, with_pdb):
    shutil.copytree(ORDERS, tmp_path / "app", ignore=None if with_pdb else shutil.ignore_patterns("bin*"))
    with LspClient() as client:
        client.initialize(tmp_path / "app")
        client.request("hotlens/open", {"path": trace})
        rows = client.request("hotlens/hotFunctions", {"limit": 10_000})["functions"]
        # The entry point that the compiler writes around async top-level statements has no source.
        expected = [row for row in rows if row["module"] == "Orders" and "entry point" not in row["name"]]
        lenses = [lens for path in (tmp_path / "app").rglob("*.cs") for lens in client.lenses(path)]
        figures = ("id", "self", "total", "selfSamples", "totalSamples")
        assert sorted((lens["data"] for lens in lenses), key=lambda data: data["id"]) == [
            {**{name: row[name] for name in figures}, "inlined": None, "stale": False}
            for row in sorted(expected, key=lambda row: row["id"])
        ]
        assert len(lenses) >= 25


@pytest.mark.quick
def test_a_lens_reads_as_its_cost_and_follows_the_selection(client):
    line, _ = place_of(ENGINE, "Quote(int id)")
    title = lens_on(client, ENGINE, line)["command"]["title"]
    assert re.fullmatch(r"CPU ~21% · \d+ ms total · \d+ ms self · 454 samples", title)
    client.command("selectMetric", "wall")
    client.next_params("workspace/codeLens/refresh")
    assert lens_on(client, ENGINE, line)["command"]["title"].startswith("Wall 2.")
    client.request("hotlens/select", {"filter": {"toMs": 50}})
    assert client.lenses(ENGINE) == []


def test_a_click_lists_callers_and_callees_and_jumps(client):
    command = lens_on(client, ENGINE, place_of(ENGINE, "Rank(int round)")[0])["command"]
    client.choose = lambda actions: next(action for action in actions if "Tiebreak" in action["title"])
    client.request("workspace/executeCommand", command)
    titles = [action["title"] for action in client.next_params("window/showMessageRequest")["actions"]]
    assert titles[0].startswith("Caller: Program.PriceEverything(int) · 100%")
    shown = client.next_params("window/showDocument")
    line, character = place_of(ENGINE, "Tiebreak(long score)")
    assert (shown["uri"], shown["selection"]["start"]) == (
        ENGINE.as_uri(),
        {"line": line, "character": character},
    )


@pytest.mark.quick
def test_a_hover_gives_the_same_context_at_a_declaration_and_at_a_call(client):
    declared = client.at("hover", ENGINE.as_uri(), *place_of(ENGINE, "Rank(int round)"))["contents"]["value"]
    assert (
        declared
        == client.at("hover", PROGRAM.as_uri(), *place_of(PROGRAM, "Rank(round)"))["contents"]["value"]
    )
    line, _ = place_of(PROGRAM, "static long PriceEverything")
    caller = f"[`Program.PriceEverything(int)`]({PROGRAM.as_uri()}#L{line + 1})"
    assert f"**Callers**\n\n- {caller} · 100%" in declared
    for part in ("214 samples", "100% is 4.5 s of estimated CPU", "**Callees**", "**Hottest stack**"):
        assert part in declared
    assert client.at("hover", ENGINE.as_uri(), *place_of(ENGINE, "Refund")) is None
    assert client.at("hover", ENGINE.as_uri(), 10_000, 10_000) is None


def test_frames_of_the_hot_stacks_have_a_hover_and_a_definition(client):
    uri = client.command("showHotStacks")["uri"]
    assert client.next_params("window/showDocument")["uri"] == uri
    path = path_of(uri)
    assert not path.stat().st_mode & stat.S_IWUSR
    lines = client.open_document(path).splitlines()
    frame = lines.index("  Orders.Pricing.PriceEngine.Quote(int)")
    line, character = place_of(ENGINE, "Quote(int id)")
    assert (
        client.at("hover", uri, frame, 5)["contents"]
        == client.at("hover", ENGINE.as_uri(), line, character)["contents"]
    )
    assert client.at("definition", uri, frame, 5)["range"]["start"] == {"line": line, "character": character}
    assert client.at("hover", uri, 0, 5) is None
    assert client.command("showHotStacks")["uri"] == uri


def test_why_there_is_no_lens(client):
    def reason(text):
        line, character = place_of(ENGINE, text)
        return client.command(
            "whyNoLens", {"uri": ENGINE.as_uri(), "position": {"line": line, "character": character}}
        )

    assert "sample" in reason("Refund")["reason"]
    assert "has a lens" in reason("Quote(int id)")["reason"]
    client.request("hotlens/select", {"filter": {"toMs": 50}})
    assert reason("Quote(int id)")["reason"] == (
        "The trace shows no cpu samples of PriceEngine.Quote(int) in 0.000 s to 0.050 s. "
        "There are some outside this selection."
    )


def test_withheld_line_heat_says_why_in_the_reply_and_in_hovers(tmp_path):
    root = shutil.copytree(ORDERS, tmp_path / "app", ignore=shutil.ignore_patterns("bin*"))
    engine = root / ENGINE.relative_to(ORDERS)
    with LspClient() as client:
        client.initialize(root)
        client.request("hotlens/open", {"path": "cpu-gc.nettrace"})

        def hover():
            return client.at("hover", engine.as_uri(), *place_of(engine, "Quote(int id)"))["contents"][
                "value"
            ]

        reply = client.request("hotlens/lineHeat", {"uri": engine.as_uri()})
        assert reply["lines"] == []
        assert "Orders.pdb" in reply["withheld"]
        assert hover().endswith(f"**No line heat in this file:** {reply['withheld']}")
        client.notify("workspace/didChangeConfiguration", {"settings": {"hotlens": {"lineHeat": False}}})
        assert "No line heat" not in hover()


@pytest.mark.parametrize(("encoding", "width"), [("utf-16", 3), ("utf-8", 6), ("utf-32", 2)])
def test_lenses_follow_edits_in_the_clients_columns(encoding, width):
    def insert(line, character, text):
        at = {"line": line, "character": character}
        change = {"range": {"start": at, "end": at}, "text": text}
        document = {"uri": ENGINE.as_uri(), "version": 2}
        client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

    with LspClient() as client:
        client.initialize(ORDERS, general={"positionEncodings": [encoding]})
        client.request("hotlens/open", {"path": "cpu-gc.nettrace"})
        client.open_document(ENGINE)
        line, character = place_of(ENGINE, "Quote(int id)")
        before = lens_on(client, ENGINE, line)
        insert(0, 0, "/* a form feed \f is no line break */\r\n\n")
        insert(line + 2, 0, "/*é🔥")
        insert(line + 2, 2 + width, "*/")
        after = lens_on(client, ENGINE, line + 2)
        assert after["range"]["start"]["character"] == character + 4 + width
        assert after["data"] == {**before["data"], "stale": True}
        assert "stale" in after["command"]["title"]
        assert (
            "454 samples"
            in client.at("hover", ENGINE.as_uri(), line + 2, character + 4 + width)["contents"]["value"]
        )
