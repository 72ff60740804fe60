"""The real server and its workers, while things go wrong around them."""

import json
import os
import shutil
import signal
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from hotlens.store.cache import PARTIAL_SUFFIX
from tests.support.command_line import hotlens
from tests.support.lsp_client import LspClient, LspError
from tests.support.paths import ORDERS

BIG, BIG_EVENTS = ORDERS / "cpu-gc.nettrace", 32558
SMALL, SMALL_EVENTS = ORDERS / "gc-only.nettrace", 3776

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "caché 缓存"


HOLD_AT_A_FILE = """
import os, signal, sys

def hold(event, arguments):
    if event == "open" and arguments[0] != flag and os.path.exists(flag):
        with open(flag) as file:
            is_awaited = str(arguments[0]).endswith(file.read())
        if is_awaited:
            os.remove(flag)
            with open(arguments[0], "ab") as file:
                file.write(b"hotlens" * ("w" in arguments[1]))
            os.kill(os.getpid(), signal.SIGSTOP)

flag = os.path.join(os.path.dirname(__file__), "hold")
if "hotlens.store.worker" in sys.orig_argv:
    sys.addaudithook(hold)
"""


@contextmanager
def serving(cache):
    (cache.parent / "sitecustomize.py").write_text(HOLD_AT_A_FILE)
    with LspClient({"HOTLENS_CACHE_DIR": str(cache), "PYTHONPATH": str(cache.parent)}) as client:
        client.hold_flag = cache.parent / "hold"
        client.initialize(ORDERS)
        yield client


@pytest.fixture
def server(cache):
    with serving(cache) as client:
        yield client


def events(client, path):
    return client.request("hotlens/open", {"path": str(path)})["events"]


def soon(probe):
    deadline = time.monotonic() + 60
    while not (found := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def arguments_of(pid):
    """Empty once it has ended."""
    with suppress(OSError):
        return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]
    return []


def workers_of(client):
    pids = []
    for task in Path(f"/proc/{client.process.pid}/task").iterdir():
        with suppress(OSError):
            pids += map(int, (task / "children").read_text().split())
    return [pid for pid in pids if "hotlens.store.worker" in arguments_of(pid)]


def stopped_while_saving(client, path):
    """Starts a load, and holds its worker with a part of its output written."""
    return stopped_on_opening(PARTIAL_SUFFIX, client, path)


def stopped_on_opening(end_of_name, client, path):
    client.hold_flag.write_text(end_of_name)
    request = client.start("hotlens/open", {"path": str(path)})
    (worker,) = soon(lambda: workers_of(client))
    soon(lambda: "T (stopped)" in Path(f"/proc/{worker}/status").read_text())
    return request, worker


def entries(cache):
    return sorted((cache / "traces").iterdir())


@on_linux
def test_a_killed_or_cancelled_worker_leaves_nothing_and_the_next_load_works(server, cache):
    request, worker = stopped_while_saving(server, BIG)
    os.kill(worker, signal.SIGKILL)
    with pytest.raises(LspError, match=r"^Cannot open .* may have run out of memory$"):
        server.result_of(request)
    assert entries(cache) == []

    request, worker = stopped_while_saving(server, BIG)
    server.notify("$/cancelRequest", {"id": request})
    with pytest.raises(LspError):
        server.result_of(request)
    soon(lambda: not Path(f"/proc/{worker}").exists() and not entries(cache))
    assert events(server, BIG) == BIG_EVENTS


@on_linux
@pytest.mark.parametrize("end", [lambda process: process.kill(), lambda process: process.stdin.close()])
def test_the_worker_ends_with_the_server(server, cache, end):
    _, worker = stopped_while_saving(server, BIG)
    try:
        end(server.process)
        server.process.wait(60)
    finally:
        with suppress(ProcessLookupError):
            os.kill(worker, signal.SIGCONT)
    soon(lambda: not arguments_of(worker))
    assert entries(cache) == []


@on_linux
def test_a_trace_opens_though_the_disk_fills_up(server, cache):
    import resource

    events(server, SMALL)
    before = entries(cache)
    request, worker = stopped_while_saving(server, BIG)
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (4096, 4096))
    os.kill(worker, signal.SIGCONT)
    assert server.result_of(request)["events"] == BIG_EVENTS
    assert entries(cache) == before
    assert server.request("hotlens/hotFunctions")["functions"]


def test_a_cache_that_cannot_be_written_is_done_without_and_leaves_nothing(cache, tmp_path):
    cache.touch()  # unlike permissions, this stops root too
    (temporary := tmp_path / "temporary").mkdir()
    with LspClient({"HOTLENS_CACHE_DIR": str(cache), "TMPDIR": str(temporary)}) as client:
        client.initialize(ORDERS)
        assert events(client, SMALL) == SMALL_EVENTS
        assert client.command("showRecipe")
    assert list(temporary.iterdir()) == []


def test_a_damaged_cleared_or_deleted_cache_is_rebuilt(server, cache):
    def damage():
        (entry,) = entries(cache)
        entry.write_bytes(entry.read_bytes()[:100])

    def clear():
        shown = json.loads(hotlens("cache", "--json", HOTLENS_CACHE_DIR=str(cache)).stdout)
        assert shown["sections"][0]["bytes"] == entries(cache)[0].stat().st_size
        assert server.command("showRecipe")
        (own := cache / "traces/mine.nettrace").touch()
        assert hotlens("cache", "--clear", HOTLENS_CACHE_DIR=str(cache)).stdout.startswith(f"0 B in {cache}")
        assert [path for path in cache.rglob("*") if path.is_file()] == [own]

    events(server, BIG)
    hot = server.request("hotlens/hotFunctions")["functions"]
    for harm in (damage, clear, lambda: shutil.rmtree(cache)):
        harm()
        assert server.request("hotlens/hotFunctions")["functions"] == hot
        server.request("hotlens/close")
        events(server, BIG)
        assert server.request("hotlens/hotFunctions")["functions"] == hot
    assert os.name == "nt" or (cache / "traces").stat().st_mode & 0o077 == 0


def test_a_trace_that_grows_or_is_replaced_is_read_again(server, tmp_path):
    path, whole = tmp_path / "trace", BIG.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    part = server.request("hotlens/open", {"path": str(path)})
    assert 0 < part["events"] < BIG_EVENTS
    assert "truncated" in {note["code"] for note in part["notes"]}
    path.write_bytes(whole)
    assert events(server, path) == BIG_EVENTS
    path.unlink()
    assert server.request("hotlens/hotFunctions")["functions"]


@on_linux
def test_a_trace_swapped_during_its_load_is_not_remembered_as_the_old_one(server, tmp_path):
    path = Path(shutil.copy(BIG, tmp_path / "trace"))
    request, worker = stopped_on_opening(path.name, server, path)
    aside = path.replace(tmp_path / "aside")
    shutil.copy(SMALL, path)
    os.kill(worker, signal.SIGCONT)
    assert server.result_of(request)["events"] == SMALL_EVENTS
    aside.replace(path)
    assert events(server, path) == BIG_EVENTS


def test_two_editors_open_one_trace_at_once(server, cache):
    with serving(cache) as other:
        loads = [(each, each.start("hotlens/open", {"path": str(BIG)})) for each in (server, other)]
        assert [each.result_of(request)["events"] for each, request in loads] == [BIG_EVENTS] * 2
        assert server.request("hotlens/hotFunctions") == other.request("hotlens/hotFunctions")
    assert [path.suffix for path in entries(cache)] == [".trace"]


def readers_among(loads):
    """Waits for the loads, and counts those that started a reader."""
    assert [each.result_of(request)["events"] for each, request in loads] == [BIG_EVENTS] * len(loads)
    received = [message for client in {client for client, _ in loads} for message in client.received]
    reports = [message["params"]["value"] for message in received if message.get("method") == "$/progress"]
    return sum(report.get("message") == "Starting" for report in reports)


def start_opening(client, token):
    return client, client.start("hotlens/open", {"path": str(BIG), "workDoneToken": token})


@pytest.mark.parametrize("has_cache", [True, False])
def test_six_opens_in_one_editor_start_one_reader(cache, has_cache):
    if not has_cache:
        cache.touch()
    with serving(cache) as client:
        assert readers_among([start_opening(client, token) for token in range(1, 7)]) == 1


@on_linux
@pytest.mark.parametrize("fate", ["finishes", "is cancelled", "crashes", "loses its editor"])
def test_editors_wait_for_one_reader_and_one_of_them_takes_over(server, cache, fate):
    with serving(cache) as second, serving(cache) as third:
        request, worker = stopped_while_saving(server, BIG)
        try:
            _, given_up = start_opening(second, 1)
            loads = [start_opening(third, 1)]
            for each in second, third:
                each.take(lambda message: "Waiting for another" in str(message))
            loads.append(start_opening(second, 2))
            second.notify("$/cancelRequest", {"id": given_up})
            with pytest.raises(LspError, match="cancel"):
                second.result_of(given_up)
            second.take(lambda message: "Waiting for another" in str(message))
            assert workers_of(second) == workers_of(third) == []
            if fate == "is cancelled":
                server.notify("$/cancelRequest", {"id": request})
            elif fate == "crashes":
                os.kill(worker, signal.SIGKILL)
            elif fate == "loses its editor":
                server.process.kill()
        finally:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGCONT)
        assert readers_among(loads) == (fate != "finishes")
    assert list((cache / "locks").iterdir()) == []
