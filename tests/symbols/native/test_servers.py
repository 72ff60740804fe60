"""Symbol servers, each a server of the test's own on loopback."""

import os
import threading
import time
from dataclasses import replace

import pytest

from hotlens import UsageError, open_trace
from hotlens.errors import CancelledError
from hotlens.symbols.native import download
from tests.support.command_line import hotlens_json
from tests.support.native import KEY, NATIVE, PDB, identity, serve_routes, symbol_server, write_trace

CONTENT = PDB.read_bytes()


def fetch(folder, *servers, name="routes.pdb", cancel=None):
    return download.Downloader(servers, folder, cancel or threading.Event()).fetch(
        name, identity(), folder / name
    )


def kept(folder):
    return [path.name for path in folder.iterdir() if path.suffix != ".miss"]


def test_only_the_flag_turns_a_server_on_and_nothing_is_asked_twice(tmp_path, monkeypatch):
    with symbol_server(serve_routes) as (url, asked):
        monkeypatch.setenv("_NT_SYMBOL_PATH", f"srv*{tmp_path / 'store'}*{url}")
        trace = write_trace(tmp_path, replace(identity(), path=f"{url}/../routes.pdb"))
        routes = open_trace(trace, workspace=tmp_path).symbols()["modules"][0]
        assert (routes["status"], asked) == ("not-found", [])
        assert "_NT_SYMBOL_PATH" in routes["remedy"]
        routes, ntdll = hotlens_json("symbols", trace, "--symbol-server", url, cwd=tmp_path)["modules"]
        assert (routes["status"], ntdll["status"]) == ("resolved", "not-found")
        assert "does not have it" in ntdll["reasons"][-1]
        again = open_trace(trace, workspace=tmp_path, symbol_servers=[url])
        assert again.symbols()["modules"] == [routes, ntdll]
        assert (asked[0], len(asked)) == (f"/symbols/routes.pdb/{KEY}/routes.pdb", 2)


def test_a_miss_is_forgotten_after_a_day(tmp_path):
    with symbol_server(lambda handler: handler.reply(404)) as (url, asked):
        fetch(tmp_path, url)
        for hours, requests in ((23, 1), (25, 2)):
            for marker in tmp_path.iterdir():
                os.utime(marker, (time.time() - hours * 3600,) * 2)
            fetch(tmp_path, url)
            assert len(asked) == requests


def test_the_next_server_and_its_redirect(tmp_path):
    with (
        symbol_server(lambda handler: handler.reply(200, CONTENT)) as (storage, _),
        symbol_server(lambda handler: handler.reply(302, Location=f"{storage}/blob?sig=1")) as (second, _),
        symbol_server(lambda handler: handler.reply(404)) as (first, _),
    ):
        assert len(fetch(tmp_path, first, second + "/")) == 1
    assert (tmp_path / "routes.pdb").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "body", "headers", "reason"),
    [
        (200, CONTENT[:5000], {"Content-Length": len(CONTENT)}, "cut short"),
        (200, CONTENT[:5000], {}, "cut short"),
        (200, b"", {}, "cut short"),
        (200, b"<html>Please sign in</html>", {}, "not a Windows PDB"),
        (200, (NATIVE / "bin/routes32.pdb").read_bytes(), {}, "another build"),
        (503, b"", {}, "HTTP status 503"),
        (302, b"", {"Location": "/round"}, "HTTP status 302"),
        (302, b"", {"Location": PDB.as_uri()}, "HTTP status 302"),
    ],
    ids=["dropped", "half", "empty", "page", "other build", "error", "loop", "file"],
)
def test_a_bad_answer_leaves_no_file(tmp_path, status, body, headers, reason):
    with symbol_server(lambda handler: handler.reply(status, body, **headers)) as (url, _):
        (failure,) = fetch(tmp_path, url)
    assert reason in failure
    assert kept(tmp_path) == []


def test_a_redirect_stays_on_the_web(tmp_path):
    def to_ftp(handler):
        handler.reply(302, Location=f"ftp://127.0.0.1:{handler.server.server_port}/routes.pdb")

    with symbol_server(to_ftp) as (url, _):
        assert "redirects from http to ftp" in fetch(tmp_path, url)[0]


def test_a_silent_server_is_waited_for_once(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.5)
    over = threading.Event()
    with symbol_server(lambda _: over.wait(30)) as (url, asked):
        failures = [*fetch(tmp_path, url), *fetch(tmp_path, url, name="other.pdb")]
        over.set()
    assert ["timed out" in failure for failure in failures] == [True, True]
    assert not any("other" in path for path in asked)
    assert kept(tmp_path) == []


def test_cancelling_leaves_nothing(tmp_path):
    cancel = threading.Event()

    def cancel_and_serve(handler):
        cancel.set()
        serve_routes(handler)

    with symbol_server(cancel_and_serve) as (url, _), pytest.raises(CancelledError):
        fetch(tmp_path, url, cancel=cancel)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "server", ["symbols", "file:///symbols", "http://", "http://me:pw@127.0.0.1", "http://[1"]
)
def test_what_is_no_server_is_refused(tmp_path, server):
    with pytest.raises(UsageError):
        open_trace(tmp_path / "absent.etl", symbol_servers=[server])
