"""Records a service on loopback while clients of our own call it, and times their calls."""

import gzip
import http.client
import subprocess
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.support.paths import CHECKOUT
from tests.support.recording import RECORD

_SECONDS = 120

CHECKOUT_CALLS = ("GET /checkout/{}", "GET /quotes/shop{}", "GET /report", "GET /restock", "GET /stock/{}")
"""Those of fixtures/checkout that leave its thread pool healthy."""


@contextmanager
def serving(command, own_session=False):
    """Yields the port of a service that prints its address first, and ends after a request to /quit."""
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, start_new_session=own_session
    ) as process:
        try:
            port = urlsplit(process.stdout.readline().strip()).port
            assert port, "the service did not start"
            yield port
            load(port, ["GET /quit"], clients=1, rounds=1)
            assert process.wait(_SECONDS) == 0
        finally:
            process.terminate()


def recording(folder, command, *options):
    return serving([*RECORD, "-o", folder, *options, "--", *command])


def load(port, calls, clients, rounds):
    """Each client keeps one connection, and makes all calls in turn. Returns each call's times, in ms."""
    times = defaultdict(list)

    def client(number):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_SECONDS)
        for step in range(rounds * len(calls)):
            call = calls[(number + step) % len(calls)]
            began = time.perf_counter()
            connection.request(*call.format(1000 * number + step).split())
            reply = connection.getresponse()
            reply.read()
            times[call].append(1000 * (time.perf_counter() - began))
            assert reply.status == 200, (call, reply.status)
        connection.close()

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return times


def with_route_renamed(old, new):
    """The committed recording of fixtures/checkout, as another recording. The names are of one length."""
    content = gzip.decompress((CHECKOUT / "healthy.nettrace.gz").read_bytes())
    before, after = old.encode("utf-16-le"), new.encode("utf-16-le")
    assert len(before) == len(after) and before in content
    return content.replace(before, after)
