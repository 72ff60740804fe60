"""The verdict from the command line, and from the server over stdio."""

import pytest

from hotlens_lsp.server import path_of
from tests.support.command_line import hotlens, hotlens_json
from tests.support.gc_scenes import FIXTURE
from tests.support.lsp_client import LspClient, LspError

SOURCE = "namespace App;\nclass Camera\n{\n    void PollFrame() { }\n}\n"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "Camera.cs").write_text(SOURCE)
    return folder


@pytest.fixture(scope="module")
def client(workspace):
    with LspClient() as client:
        client.initialize(workspace)
        client.request("hotlens/open", {"path": str(FIXTURE)})
        yield client


@pytest.mark.parametrize(
    ("method", "params", "arguments", "text"),
    [
        ("explainPause", {"number": 2}, ("explain", "--gc", 2), "Lower the priority of thread 21"),
        (
            "gcPauses",
            {"sort": "time", "offset": 1},
            ("gc", "--sort", "time", "--offset", 1),
            "99th percentile",
        ),
        ("heapSizes", {}, ("heap",), "After the last GC"),
        ("threadStates", {}, ("threads",), "thread 11 of App (100)"),
    ],
)
def test_commands_and_requests_agree(client, workspace, method, params, arguments, text):
    command, *options = arguments
    assert client.request(f"hotlens/{method}", params) == hotlens_json(
        command, FIXTURE, *options, cwd=workspace
    )
    assert text in hotlens(command, FIXTURE, *options).stdout


def test_the_verdict_leads_to_the_culprits_source(client, workspace):
    uri = client.command("explainPause", "2")["uri"]
    assert client.next_params("window/showDocument")["uri"] == uri
    frame = client.open_document(path_of(uri)).splitlines().index("  App.Camera.PollFrame()")
    location = client.at("definition", uri, frame, 5)
    assert (location["uri"], location["range"]["start"]["line"]) == ((workspace / "Camera.cs").as_uri(), 3)
    assert client.request("hotlens/explainPause", {"number": 2})["culprits"][0]["location"] == location
    assert client.command("explainPause")["summary"].startswith("GC 3 ")


@pytest.mark.parametrize("argument", [99, "two", {"number": "2"}, {"pid": 5}])
def test_a_wrong_argument_is_refused(client, argument):
    with pytest.raises(LspError) as refusal:
        client.command("explainPause", argument)
    assert refusal.value.code == -32602
