"""Editors that speak only standard LSP."""

import shutil

import pytest

from hotlens.session.editing.hovers import as_plain_text
from hotlens.store.loading import load_trace
from hotlens.wording.text import markdown_code
from tests.editor.workbench import line_of
from tests.support.lsp_client import LspClient
from tests.support.paths import ORDERS

ENGINE = ORDERS / "src/Pricing/PriceEngine.cs"
QUOTE = line_of(ENGINE, "public long Quote(int id)") - 1, 22


def test_a_named_trace_answers_the_first_hover_as_plain_text_and_is_read_again_unasked(tmp_path):
    trace = shutil.copy(ORDERS / "cpu-gc.nettrace", tmp_path / "app.nettrace")
    load_trace(trace)  # into the cache, since the server waits only so long for it
    with LspClient() as client:
        formats = {"hover": {"contentFormat": ["plaintext", "markdown"]}}
        client.initialize(ORDERS, {"trace": str(trace)}, textDocument=formats)
        contents = client.at("hover", ENGINE.as_uri(), *QUOTE)["contents"]
        assert contents["kind"] == "plaintext"
        assert contents["value"].startswith("Orders.Pricing.PriceEngine.Quote(int)\nCPU ~")
        assert "\nCallers\n\n- Program.PriceEverything(" in contents["value"]
        assert not [mark for mark in ("`", "**", "file:") if mark in contents["value"]]

        shutil.copy(ORDERS / "net8-cpu-gc.nettrace", trace)
        while client.next_params("hotlens/didChange")["active"]["traceId"] == "1":
            pass
        assert client.at("hover", ENGINE.as_uri(), *QUOTE)["contents"] != contents


@pytest.mark.parametrize(
    ("named", "told"), [("gone.nettrace", "gone.nettrace"), (7, "trace must be a string")]
)
def test_a_wrong_name_is_told_and_the_server_registers_for_files_all_the_same(named, told):
    with LspClient() as client:
        watching = {"didChangeWatchedFiles": {"dynamicRegistration": True}}
        client.initialize(ORDERS, {"hotlens": {"trace": named}}, workspace=watching)
        assert told in client.next_params("window/showMessage")["message"]
        [registration] = client.next_params("client/registerCapability")["registrations"]
        [watcher] = registration["registerOptions"]["watchers"]
        suffixes = watcher["globPattern"].removeprefix("**/*.{").removesuffix("}").split(",")
        assert registration["method"] == "workspace/didChangeWatchedFiles"
        assert {"cs", "ts", "py", "pdb", "map"} <= set(suffixes)
        assert client.lenses(ENGINE) == []


@pytest.mark.parametrize("name", ["a**b**", "List`1", "``", "[x](y)", "a\\*b", " "])
def test_plain_text_keeps_a_name_as_it_is(name):
    code = markdown_code(name)
    assert as_plain_text(f"**[{code}](file:///a.cs#L1)** {code}  \n\\*") == f"{name} {name}\n*"


def test_a_trace_with_its_own_workspace_keeps_it_to_itself(tmp_path):
    with LspClient() as client:
        client.initialize(tmp_path)
        for name, workspace in (("cpu-gc.nettrace", str(ORDERS)), ("net8-cpu-gc.nettrace", None)):
            client.request("hotlens/open", {"path": str(ORDERS / name), "workspace": workspace})
            [row] = client.request("hotlens/hotFunctions", {"ownFirst": True, "limit": 1})["functions"]
            assert (row["location"] is not None) == (workspace is not None)
