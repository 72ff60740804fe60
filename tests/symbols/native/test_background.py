"""The language server answers first, and names native code afterwards."""

import threading

from tests.support.lsp_client import LspClient
from tests.support.native import IMAGE, PDB, SQUARE, put, serve_routes, symbol_server, write_trace


def names(client):
    return {row["id"]: row["name"] for row in client.request("hotlens/hotFunctions", {})["functions"]}


def status(client, **params):
    return client.request("hotlens/symbols", params)["modules"][0]["status"]


def test_names_improve_and_ids_keep_their_meaning(tmp_path):
    trace = write_trace(tmp_path)
    with LspClient() as client:
        client.initialize(tmp_path, workspace={"codeLens": {"refreshSupport": True}})
        client.request("hotlens/open", {"path": str(trace)})
        assert status(client, wait=True) == "not-found"
        held = names(client)
        for file, expected in ((IMAGE, "exports"), (PDB, "resolved")):
            client.received.clear()
            changed = put(file, tmp_path / "out" / file.name)
            client.notify(
                "workspace/didChangeWatchedFiles", {"changes": [{"uri": changed.as_uri(), "type": 1}]}
            )
            client.next_params("hotlens/didChange")
            assert status(client, wait=True) == expected
            held |= {number: name for number, name in names(client).items() if number not in held}
            for number, name in held.items():
                assert client.request("hotlens/neighbours", {"function": number})["function"]["name"] == name
        assert {"routes!?", "plan [nearest export]", SQUARE} <= set(held.values())
        client.next_params("workspace/codeLens/refresh")


def test_a_slow_server_holds_nothing_up_and_is_asked_only_once_it_is_set(tmp_path):
    trace, may_answer = write_trace(tmp_path), threading.Event()

    def slowly(handler):
        may_answer.wait(60)
        serve_routes(handler)

    with symbol_server(slowly) as (url, asked), LspClient({"_NT_SYMBOL_PATH": f"srv*{url}"}) as client:
        client.initialize(tmp_path)
        client.request("hotlens/open", {"path": str(trace)})
        assert (status(client, wait=True), asked) == ("not-found", [])
        client.notify("workspace/didChangeConfiguration", {"settings": {"hotlens": {"symbolServers": [url]}}})
        while status(client) != "pending":
            client.next_params("hotlens/didChange")
        assert "routes!?" in names(client).values()
        may_answer.set()
        assert status(client, wait=True) == "resolved"
        assert SQUARE in names(client).values()
        assert [path.split("/")[2] for path in asked] == ["routes.pdb", "ntdll.pdb"]  # hottest first
