"""What is planted in fixtures/checkout, and the checks that any healthy recording of it must pass."""

import statistics

import pytest

from hotlens import Filter
from tests.support.recording import lenses_and_lines

LATENCY = Filter(metric="latency")
PARTS = ("cpuMs", "awaitMs", "blockedMs", "gcMs", "queueMs")

AWAITS = {
    "Orders.cs": {
        "var cart = await LoadCartAsync(id);": 120,
        "var tax = await GetTaxAsync(id);": 300,
        "await Task.Delay(80);": 80,
        "await Task.Delay(250);": 250,
        "var quotes = await Task.WhenAll(AskNearAsync(shop), AskFarAsync(shop), AskFarAsync(shop));": 200,
        "await Task.Delay(100);": 100,
        "await Task.Delay(200);": 200,
    },
    "Warehouse.cs": {
        "await gate.WaitAsync();": 70,
        "int stock = await deliveries.Reader.ReadAsync();": 150,
        "await foreach (var count in CountShelvesAsync())": 50,
    },
}
ROUTES = {
    "GET /checkout/{}": "/checkout/{id}",
    "GET /quotes/shop{}": "/quotes/{shop}",
    "GET /report": "/report",
    "GET /restock": "/restock",
    "GET /stock/{}": "/stock/{item}",
}


def check_await_lines(session, source):
    for file, planted in AWAITS.items():
        _, lines = lenses_and_lines(session, source / file, LATENCY)
        typical = {text: lines[text]["awaits"]["typicalMs"] for text in planted}
        assert typical == pytest.approx(planted, rel=0.1), typical


def check_routes(session, client_ms):
    routes = {row["route"]: row for row in session.requests()["routes"]}
    assert set(routes) == {*ROUTES.values(), "/tax/{id}", "/quit"}
    for call, times in client_ms.items():
        assert routes[ROUTES[call]]["count"] == len(times)
        assert routes[ROUTES[call]]["p50Ms"] == pytest.approx(statistics.median(times), rel=0.1)


def check_parts(session):
    requests = session.requests(limit=1000)["slowest"]
    for request in requests:
        assert sum(request[part] for part in PARTS) == pytest.approx(request["durationMs"], rel=0.05, abs=0.5)
    checkouts = [request for request in requests if request["route"] == "/checkout/{id}"]
    assert statistics.median(request["awaitMs"] for request in checkouts) == pytest.approx(500, rel=0.1)
