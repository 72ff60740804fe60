"""What each goal costs a service: its CPU time for a request, over that of an unrecorded copy.

All copies run side by side and take load in turn, so that a busy host slows them alike.
"""

import random
import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from hotlens.record.cpu_clocks import process_clock
from tests.support.dotnet import build
from tests.support.npm_tools import with_npm_tools
from tests.support.paths import FIXTURES
from tests.support.service import load, recording, serving

_CLIENTS = 4
_SETTLING_SECONDS = 0.1  # a recorder that catches up would slow the next copy
_WARM_UP_ROUNDS, _ROUNDS_PER_RUN = 6, 5


class Service(NamedTuple):
    name: str
    command: list
    calls: dict  # how many of each a client makes in one round
    options: dict  # of `record`, by name


def dotnet_service(folder):
    requests = "--provider", "Microsoft.AspNetCore.Hosting:0:4"
    options = {goal: ("--goal", goal) for goal in ("gc", "cpu", "general", "latency")}
    options["general, with requests"] = ("--goal", "general", *requests)
    return Service(".NET", build("catalog", folder), {"GET /search/{}": 80, "GET /ping": 200}, options)


def node_service(folder):
    script = shutil.copy(FIXTURES / "storefront/catalog.js", with_npm_tools(folder))
    options = {goal: ("--goal", goal) for goal in ("cpu", "general", "latency")}
    return Service("Node", ["node", script], {"GET /search/{}": 60, "GET /ping": 100}, options)


SERVICES = {"dotnet": dotnet_service, "node": node_service}


def measure_overhead(name, runs):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        _measure(SERVICES[name](Path(folder)), Path(folder), running, runs)


def _measure(service, folder, running, runs):
    # As under `record`: Linux shares the CPUs out among sessions.
    ports = {"unrecorded": running.enter_context(serving(service.command, own_session=True))}
    for number, (name, options) in enumerate(service.options.items()):
        ports[name] = running.enter_context(recording(folder / f"out{number}", service.command, *options))
    servers = {name: _listener(port) for name, port in ports.items()}
    draw = random.Random(1)
    costs = {(name, call): [] for name in ports for call in service.calls}
    for _ in range(_WARM_UP_ROUNDS + _ROUNDS_PER_RUN * runs):
        for call, count in service.calls.items():
            for name, port in draw.sample([*ports.items()], len(ports)):
                time.sleep(_SETTLING_SECONDS)
                before = _cpu_ns(servers[name])
                load(port, [call], _CLIENTS, count)
                costs[name, call].append((_cpu_ns(servers[name]) - before) / (_CLIENTS * count))
    for call in service.calls:
        plain = costs["unrecorded", call][_WARM_UP_ROUNDS:]
        print(f"{service.name}, {call}: {statistics.median(plain) / 1000:,.0f} µs of CPU unrecorded")
        for name in service.options:
            recorded = costs[name, call][_WARM_UP_ROUNDS:]
            lost = sorted(100 * (1 - one / other) for one, other in zip(plain, recorded, strict=True))
            quartiles = statistics.quantiles(lost)
            print(
                f"  {name:24}{statistics.median(recorded) / 1000:7,.0f} µs, throughput lost "
                f"{quartiles[1]:.0f}% (quartiles {quartiles[0]:.0f} to {quartiles[2]:.0f})",
                flush=True,
            )


def _listener(port):
    """Among the processes that this one started."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any(
                each.status == psutil.CONN_LISTEN and each.laddr.port == port
                for each in child.net_connections()
            ):
                return child
    raise LookupError(f"nothing of ours listens on port {port}")


def _cpu_ns(process):
    return process_clock(process.pid)
