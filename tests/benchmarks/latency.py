"""Times what an editor waits for, over LSP."""

import math
import random
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.lsp_client import LspClient, LspError

_LINES, _LINES_OF_A_METHOD = 5000, 10
_REPEATS = 40
_PAUSE_SECONDS = 0.02


class Timings:
    def __init__(self):
        self._seconds = defaultdict(list)

    @contextmanager
    def of(self, name):
        start = time.perf_counter()
        yield
        self.add(name, time.perf_counter() - start)

    def add(self, name, seconds):
        self._seconds[name].append(seconds)

    def show(self):
        print("      p95   median    first  count")
        for name, seconds in self._seconds.items():
            p95 = sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]
            figures = "".join(f"{s * 1000:6.0f} ms" for s in (p95, statistics.median(seconds), seconds[0]))
            print(f"{figures} {len(seconds):6}  {name}", flush=True)


def measure_latency(trace, runs):
    timings, opening = Timings(), {"path": str(trace.absolute())}
    with tempfile.TemporaryDirectory() as folder:
        workspace, cache = Path(folder, "workspace"), Path(folder, "cache")
        workspace.mkdir()
        with LspClient({"HOTLENS_CACHE_DIR": str(cache)}) as client:
            client.initialize(workspace)
            _cancel(client, timings, opening, cache)
            duration_ms = _load(client, timings, opening, workspace)["durationMs"]
            for _ in range(_REPEATS // 2 * runs):
                client.request("hotlens/close", {})
                with timings.of("reopening from the cache"):
                    client.request("hotlens/open", opening)
            _edit(client, timings, workspace, _REPEATS * runs)
            _select_ranges(client, timings, duration_ms, _REPEATS * runs)
    print(f"{trace.name} over LSP")
    timings.show()


def _cancel(client, timings, opening, cache):
    for delay in (0.1, 0.5, 1.0):
        request = client.start("hotlens/open", opening)
        time.sleep(delay)
        with timings.of("cancelling a load"), suppress(LspError):
            client.notify("$/cancelRequest", {"id": request})
            client.result_of(request)
        time.sleep(0.5)
        assert not psutil.Process(client.process.pid).children(), "a process is left"
        assert not [path for path in (cache / "traces").glob("*") if path.is_file()], "a file is left"


def _load(client, timings, opening, workspace):
    source = workspace / "Small.cs"
    source.write_text("class Small { void Run() {} }\n")
    client.open_document(source)
    request = client.start("hotlens/open", opening)
    while not any(each.get("id") == request and "method" not in each for each in client.received):
        with timings.of("a request while the trace loads"):
            client.lenses(source)
        time.sleep(_PAUSE_SECONDS)
    return client.result_of(request)


def _source_of(functions):
    """C# that declares the hottest managed functions."""
    by_type = defaultdict(list)
    names = [each["name"].partition("(")[0].split(".") for each in functions]
    names = [parts for parts in names if len(parts) > 2 and all(map(str.isidentifier, parts))]
    for *namespace, type_name, method in names[: _LINES // _LINES_OF_A_METHOD]:
        by_type[".".join(namespace), type_name].append(method)
    lines = []
    for (namespace, type_name), methods in by_type.items():
        lines.append(f"namespace {namespace} {{ class {type_name} {{")
        for method in methods:
            body = [
                f"        total += Step({step}, items[{step}]);" for step in range(_LINES_OF_A_METHOD - 3)
            ]
            lines += [f"    void {method}()", "    {", *body, "    }"]
        lines.append("} }")
    return "\n".join(lines) + "\n"


def _edit(client, timings, workspace, repeats):
    source = workspace / "Large.cs"
    source.write_text(_source_of(client.request("hotlens/hotFunctions", {"limit": 2000})["functions"]))
    client.open_document(source)
    for _ in range(repeats):
        with timings.of(f"lenses of {_LINES:,} lines"):
            lenses = client.lenses(source)
    assert lenses, "no function of the trace was found in the source"
    for number in range(repeats):
        start = lenses[number * len(lenses) // repeats]["range"]["start"]
        place = {"line": start["line"] + 2, "character": 0}
        change = {"range": {"start": place, "end": place}, "text": " "}
        document = {"uri": source.as_uri(), "version": number + 2}
        with timings.of("the same after an edit"):
            client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
            client.lenses(source)
        with timings.of("hover"):
            assert client.at("hover", source.as_uri(), start["line"], start["character"])


def _select_ranges(client, timings, duration_ms, repeats):
    draw = random.Random(1)
    for _ in range(repeats):
        for method in ("hotFunctions", "flameGraph", "timeline"):
            from_ms, to_ms = sorted(draw.uniform(0, duration_ms) for _ in range(2))
            with timings.of(f"{method} of a new range"):
                client.request(f"hotlens/{method}", {"filter": {"fromMs": from_ms, "toMs": to_ms}})
