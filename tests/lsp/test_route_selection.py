"""A route and a request as an editor's selection: with a baseline, and over a new recording."""

import shutil
from pathlib import Path

import pytest

from tests.support.command_line import hotlens
from tests.support.lsp_client import LspClient
from tests.support.paths import CHECKOUT, ORDERS
from tests.support.service import with_route_renamed

HEALTHY = CHECKOUT / "healthy.nettrace.gz"
ROUTE = "/checkout/{id}"


def active_after(client, action):
    client.received.clear()
    action()
    changes = [each["params"] for each in client.received if each.get("method") == "hotlens/didChange"]
    return changes[-1]["active"]


def chosen(selection):
    return tuple(selection["filter"][field] for field in ("metric", "route", "request"))


def test_the_baseline_follows_the_route_and_a_new_recording_keeps_it(tmp_path):
    path = Path(shutil.copy(HEALTHY, tmp_path / "app.nettrace"))
    with LspClient() as client:
        client.initialize(CHECKOUT)
        client.request("hotlens/open", {"path": str(path)})
        client.command("selectBaseline", str(HEALTHY))
        client.request("hotlens/select", {"baselineFilter": {"fromMs": 1}})
        client.choose = lambda actions: next((each for each in actions if each["title"] == "/report"), None)
        active = active_after(client, lambda: client.command("selectRoute"))
        assert chosen(active) == ("latency", "/report", None)
        assert "route /report" in active["baseline"]["label"]
        assert client.request("hotlens/diff")["whole"]["change"] == 0

        slowest = client.request("hotlens/requests", {"filter": {"route": ROUTE}})["slowest"][0]["id"]
        active = active_after(client, lambda: client.command("selectRoute", {"request": slowest}))
        assert chosen(active) == ("latency", None, slowest)
        assert (active["baseline"]["usedFilter"]["route"], active["baseline"]["usedFilter"]["request"]) == (
            ROUTE,
            None,
        )
        result = client.request("hotlens/diff")
        assert (result["basis"], result["scale"]) == (
            "request",
            pytest.approx(1 / result["routes"][0]["beforeCount"]),
        )
        one, every = (
            client.request("hotlens/hotFunctions", {"filter": {"metric": "latency", **each}})["total"]
            for each in ({"request": slowest}, {"route": ROUTE})
        )
        assert result["whole"]["change"] == pytest.approx(one / (every * result["scale"]) - 1)
        assert one > every * result["scale"]

        path.write_bytes(with_route_renamed("/quotes/", "/offers/"))
        assert chosen(active_after(client, lambda: client.command("reload"))) == ("latency", ROUTE, None)
        active = active_after(client, lambda: client.command("selectRoute", "offers"))
        assert active["baseline"]["label"].endswith("does not fit")

        shutil.copy(ORDERS / "cpu-gc.nettrace", path)
        assert chosen(active_after(client, lambda: client.command("reload"))) == (None, None, None)


def test_the_command_lists_routes_and_passes_where_one_is_only_renamed(tmp_path):
    (renamed := tmp_path / "renamed.nettrace").write_bytes(with_route_renamed("/restock", "/[b]\x1b[1m"))
    done = hotlens("diff", HEALTHY, renamed, "--metric", "latency", "--fail-above", 0)
    assert done.returncode == 0, done.stdout
    first_words = {line.split()[-1]: line.split()[0] for line in done.stdout.splitlines() if " to " in line}
    assert [first_words[route] for route in (ROUTE, "/restock", "/[b]\\x1b[1m")] == [
        "0%",
        "gone",
        "new",
    ]
