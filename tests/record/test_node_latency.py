"""Node's hooks, on services with planted delays."""

import json
import shutil
import signal
import statistics
import subprocess
import sys
import threading
import time
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

from hotlens import Filter, Session, open_trace
from tests.editor.tools import require
from tests.support.npm_tools import with_npm_tools
from tests.support.paths import FIXTURES
from tests.support.recording import RECORD, lenses_and_lines, record
from tests.support.service import load, recording

LATENCY = Filter(metric="latency")
ROUNDS, CLIENTS = 2, 4
SECRET = "open" + "sesame"
PLANTED = {  # a call, its route, and what that takes
    f"GET /checkout/{{}}?token={SECRET}": ("/checkout/:id", 200),
    "GET /shops/s{}/quotes": ("/shops/:shop/quotes", 151),
    "GET /receipt/{}": ("/receipt/:id", 210),
    "POST /restock": ("POST /restock", 100),
}


class Served(NamedTuple):
    session: Session
    folder: object
    client_ms: dict  # each route's median
    ping_ms: float  # of the request behind a block


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    require("node")
    folder = tmp_path_factory.mktemp("node") / "storefront"
    shutil.copytree(FIXTURES / "storefront", folder)
    return with_npm_tools(folder)


@pytest.fixture(scope="module")
def served(project):
    with recording(project / "out", ["node", project / "server.js"], "--goal", "latency") as port:
        load(port, ["GET /checkout/1"], 1, 1)
        times = load(port, [*PLANTED, "GET /rates"], CLIENTS, ROUNDS)
        load(port, ["GET /rates"], CLIENTS, 1)
        report = threading.Thread(target=load, args=(port, ["GET /report"], 1, 1))
        report.start()
        time.sleep(0.1)
        (ping_ms,) = load(port, ["GET /ping"], 1, 1)["GET /ping"]
        report.join()
    client_ms = {route: statistics.median(times[call]) for call, (route, _) in PLANTED.items()}
    return Served(open_trace(project / "out", workspace=project), project, client_ms, ping_ms)


def totals(session, **chosen):
    rows = session.top(Filter(**chosen), limit=5000)["functions"]
    return {row["name"].split(" ")[0]: row["total"] for row in rows if row["total"]}


def test_routes_go_by_template_and_take_what_their_clients_saw(served):
    routes = {row["route"]: row for row in served.session.requests()["routes"]}
    assert routes["/tax/{id}"]["count"] == routes["/checkout/:id"]["count"] == ROUNDS * CLIENTS + 1
    for route, planted_ms in PLANTED.values():
        assert 0.97 * planted_ms <= routes[route]["p50Ms"] <= 1.1 * served.client_ms[route]


@pytest.mark.parametrize(
    ("line", "route", "planted_ms"),
    [
        ("await new Promise((resolve) => setTimeout(resolve, 80));", "/checkout/:id", 80),
        ("const reply = await fetch(upstreamUrl(`/tax/${id}`));", "/checkout/:id", 120),
        ("const tax = await getTax(cart.id);", "/checkout/:id", 120),
        ("await Promise.all([askNear(), askFar()]);", "/shops/:shop/quotes", 151),
        ("await sleep(60);", "/shops/:shop/quotes", 60),
        ("setTimeout(function onPrinted() {", "/receipt/:id", 90),
        ("fs.readFile(__filename, function onTemplate() {", "/receipt/:id", 0),
        (
            'http.get(upstreamUrl("/stamp"), (reply) => reply.resume().on("end", () => response.end()));',
            "/receipt/:id",
            120,
        ),
        ("await sleep(100.5);", "POST /restock", 100),
    ],
)
def test_a_line_has_its_planted_time(served, line, route, planted_ms):
    awaits = lenses_and_lines(served.session, served.folder / "server.js", LATENCY)[1][line]["awaits"]
    slowed_ms = served.client_ms[route] - dict(PLANTED.values())[route]  # by a busy machine
    assert 0.97 * planted_ms <= awaits["typicalMs"] <= 1.1 * planted_ms + slowed_ms
    assert (awaits["route"], awaits["count"]) == (route, ROUNDS * CLIENTS + (route == "/checkout/:id"))


def test_the_parts_of_each_request_add_up(served):
    for request in served.session.requests(limit=1000)["slowest"]:
        parts = [request[part] for part in ("cpuMs", "awaitMs", "blockedMs", "gcMs", "queueMs")]
        assert sum(parts) == pytest.approx(request["durationMs"], rel=0.05, abs=0.01)


def test_overlapping_awaits_count_once_for_their_awaiter(served):
    found = totals(served.session, metric="latency", route="quotes")
    (route,) = served.session.requests(Filter(route="quotes"))["routes"]
    assert found["askFar"] * 0.9 <= found["quotes"] <= 1.05 * route["totalMs"]
    assert found["askNear"] >= 58 * ROUNDS * CLIENTS


def test_work_that_nobody_awaits_is_in_no_request(served):
    assert totals(served.session, metric="latency")["audit"] >= 205 * ROUNDS * CLIENTS
    assert "writeAudit" in totals(served.session)
    assert "writeAudit" not in totals(served.session, route="restock")
    _, lines = lenses_and_lines(served.session, served.folder / "server.js", LATENCY)
    assert lines["await sleep(200);"]["awaits"]["route"] is None
    still_open = lines['await new Promise((resolve) => upstream.on("close", resolve));']
    assert still_open["awaits"]["typicalMs"] is None
    assert still_open["total"] > 2000


def test_a_shared_promise_is_the_work_of_the_request_that_made_it(served):
    requests = served.session.requests(Filter(route="/rates"), limit=100)["slowest"]
    loaders = sum(
        "loadRates" in totals(served.session, metric="latency", request=each["id"]) for each in requests
    )
    _, lines = lenses_and_lines(served.session, served.folder / "server.js", LATENCY)
    assert loaders == lines["await sleep(100);"]["awaits"]["count"] < len(requests)


def test_a_continuation_stands_under_its_awaiter(served):
    stacks = [
        [frame["name"] for frame in each["frames"]] for each in served.session.stacks(limit=5000)["stacks"]
    ]
    parsing = [stack for stack in stacks if "parseRates" in stack and "(garbage collector)" not in stack]
    assert parsing
    assert all("getRates" in stack for stack in parsing)
    assert "parseRates" in totals(served.session, route="/rates")


@pytest.mark.parametrize(("route", "path"), [("/checkout/:id", "/tax/"), ("/receipt/:id", "/stamp")])
def test_a_waterfall_has_the_outgoing_call(served, route, path):
    steps = served.session.waterfall(Filter(route=route))["steps"]
    (call,) = (step for step in steps if step["kind"] == "http")
    assert path in call["label"]
    assert "?" not in call["label"]
    assert call["durationMs"] >= 118


def test_no_query_is_recorded(served):
    assert all(SECRET.encode() not in file.read_bytes() for file in (served.folder / "out").iterdir())


def test_the_request_after_a_block_is_not_given_its_samples(served):
    assert "buildReport" not in totals(served.session, route="/ping")


def test_a_block_is_timed_and_is_its_requests(served):
    (block,) = served.session.blocks(Filter(route="/report"))["blocks"]
    assert not block["estimated"]
    assert block["durationMs"] >= 300
    assert "buildReport" in [frame["name"] for frame in block["stack"]]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows what lies unread")
def test_a_request_behind_a_block_is_queued(served):
    (ping,) = served.session.requests(Filter(route="/ping"))["slowest"]
    assert ping["queueMs"] <= served.ping_ms
    assert ping["queueMs"] > 0 or served.ping_ms < 150  # on a slow machine it may have missed the block


def test_requests_in_a_queue_of_callbacks_are_not_given_each_others_work(project):
    with recording(project / "queue", ["node", project / "queue.js"], "--goal", "latency") as port:
        load(port, ["GET /job"], 3, 1)
    slowest = open_trace(project / "queue").requests()["slowest"][0]
    assert slowest["durationMs"] > 150
    assert (slowest["cpuMs"], slowest["awaitMs"]) == (None, None)


def test_every_kind_of_await_agrees_with_a_stopwatch_and_prints_the_same(project):
    command = ["node", project / "awaits.js", project / "stopwatch.json"]
    plain = subprocess.run(command, capture_output=True, text=True, check=True)
    found = record(project / "kinds", "--goal", "latency", "--", *command, workspace=project)
    assert found.printed == plain.stdout
    stopwatch, measured = json.loads(command[-1].read_text()), totals(found.session, metric="latency")
    assert measured["main"] >= 0.95 * sum(stopwatch.values())
    del stopwatch["returned"]  # it has returned before its promise is awaited
    assert {name: measured[name] for name in stopwatch} == pytest.approx(stopwatch, rel=0.1, abs=25)
    _, lines = lenses_and_lines(found.session, project / "awaits.js", LATENCY)
    assert lines["for (let page = 0; page < 4; page++) yield await sleep(25, page);"]["awaits"]["count"] == 4


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_typescript_has_its_awaits_and_survives_ctrl_c(project):
    build = "orders.ts --bundle --minify --sourcemap --platform=node --packages=external --outdir=dist"
    subprocess.run(
        [project / "node_modules/.bin/esbuild", *build.split()], cwd=project, check=True, capture_output=True
    )
    command = [*RECORD, "-o", project / "ts", "--goal", "latency", "--", "node", project / "dist/orders.js"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            load(urlsplit(process.stdout.readline().strip()).port, ["GET /orders/n{}"], 2, 3)
            time.sleep(0.5)
        finally:
            process.send_signal(signal.SIGINT)
    session = open_trace(project / "ts", workspace=project)
    assert [(row["route"], row["count"]) for row in session.requests()["routes"]] == [("/orders/:name", 6)]
    _, lines = lenses_and_lines(session, project / "orders.ts", LATENCY)
    for line in ("await sleep(80);", "const rate = await fetchRates();"):
        assert lines[line]["awaits"]["typicalMs"] >= 78
        assert (lines[line]["awaits"]["count"], lines[line]["awaits"]["route"]) == (6, "/orders/:name")
