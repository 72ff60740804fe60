"""The large inputs, by name. Each is made once, into a folder that later runs reuse."""

import json
import lzma
import random
import shutil
import struct
import subprocess
import sys
import zipfile
from functools import partial

import numba
import numpy as np

from tests.benchmarks import named_inputs
from tests.support.paths import SHARED

_BUFFER_BYTES, _BUFFER_HEADER_BYTES = 65536, 72
_FILLED_AT, _FLAGS_AT, _COMPRESSED = 48, 52, 0x40
_WINDOW, _LONGEST_MATCH = 8192, 270


class MissingSourceError(Exception):
    pass


def _shared(name):
    if not (SHARED / name).exists():
        raise MissingSourceError(f"it is made from ../shared/{name}, which is absent")
    return SHARED / name


def _unpacked(name, _, target):
    with lzma.open(_shared(f"bench/{name}.xz")) as source, target.open("wb") as file:
        shutil.copyfileobj(source, file)


def _generated_etl(megabytes, _, target):
    command = [sys.executable, _shared("tools/make_etl.py"), "big", target, "--mb", str(megabytes)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _zipped_etl(folder, target):
    source = input_path("etl", folder)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(source, source.name)


def _compressed_etl(folder, target):
    packed = np.empty(2 * _BUFFER_BYTES, np.uint8)
    with input_path("etl", folder).open("rb") as source, target.open("wb") as file:
        file.write(source.read(_BUFFER_BYTES))
        while buffer := bytearray(source.read(_BUFFER_BYTES)):
            (filled,) = struct.unpack_from("<I", buffer, _FILLED_AT)
            size = _xpress(np.frombuffer(buffer, np.uint8)[_BUFFER_HEADER_BYTES:filled], packed)
            struct.pack_into("<I", buffer, 0, _BUFFER_HEADER_BYTES + size)
            buffer[_FLAGS_AT] |= _COMPRESSED
            file.write(buffer[:_BUFFER_HEADER_BYTES] + packed[:size].tobytes())


@numba.njit
def _xpress(data, packed):
    """Greedy plain LZ77, as in MS-XCA. Returns the packed size."""
    last_seen = np.full(_WINDOW, -2 * _WINDOW, np.int64)
    at = size = tokens = flags_at = 0
    half_used_at = -1
    while at < len(data):
        if tokens % 32 == 0:
            flags_at, size = size, size + 4
            packed[flags_at:size] = 0
        length = earlier = 0
        if at + 3 < len(data):
            slot = ((data[at] | data[at + 1] << 8 | data[at + 2] << 16) * 2654435761 >> 12) % _WINDOW
            earlier, last_seen[slot] = last_seen[slot], at
            longest = min(_LONGEST_MATCH, len(data) - at) if at - earlier <= _WINDOW else 0
            while length < longest and data[earlier + length] == data[at + length]:
                length += 1
        if length < 3:
            packed[size] = data[at]
            size, at = size + 1, at + 1
        else:
            packed[flags_at + 3 - tokens % 32 // 8] |= 128 >> tokens % 8
            match = (at - earlier - 1) << 3 | min(length - 3, 7)
            packed[size], packed[size + 1] = match & 255, match >> 8
            size, at = size + 2, at + length
            if length >= 10 and half_used_at < 0:
                packed[size] = min(length - 10, 15)
                half_used_at, size = size, size + 1
            elif length >= 10:
                packed[half_used_at] |= min(length - 10, 15) << 4
                half_used_at = -1
            if length >= 25:
                packed[size] = length - 25
                size += 1
        tokens += 1
    return size


def _cpuprofile(_, target):
    """A random call tree of 250,000 nodes over 20,000 functions, with a million samples."""
    draw = random.Random(1)
    nodes = []
    for number in range(1, 250_001):
        function = draw.randrange(20_000)
        frame = {
            "functionName": f"handle{function}" if nodes else "(root)",
            "scriptId": str(function // 50 + 1) if nodes else "0",
            "url": f"file:///srv/app/dist/module{function // 50}.js" if nodes else "",
            "lineNumber": function % 50 * 20 if nodes else -1,
            "columnNumber": 16 if nodes else -1,
        }
        if nodes:
            nodes[draw.randrange(len(nodes) // 2, len(nodes))].setdefault("children", []).append(number)
        nodes.append({"id": number, "callFrame": frame, "hitCount": 0})
    samples = [draw.randrange(2, len(nodes) + 1) for _ in range(1_000_000)]
    deltas = [draw.randrange(900, 1300) for _ in samples]
    for sample in samples:
        nodes[sample - 1]["hitCount"] += 1
    profile = {"nodes": nodes, "startTime": 0, "endTime": sum(deltas), "samples": samples}
    target.write_text(json.dumps({**profile, "timeDeltas": deltas}, separators=(",", ":")))


def _devtools(_, target):
    """500 MB: four threads with 150,000 nodes each, whose samples are a quarter of the file. The panel's own
    traces have more screenshots and fewer samples, and so are lighter."""
    draw, nodes_of_thread, time = random.Random(1), 150_000, 1_000_000
    counts = dict.fromkeys(range(1, 5), 0)

    def node(number):
        function = draw.randrange(20_000)
        url = f"https://shop.example/assets/module{function // 50}.js"
        frame = {"functionName": f"handle{function}", "url": url, "lineNumber": function % 50 * 20}
        return {"callFrame": frame, "id": number, "parent": draw.randrange(number // 2, number)}

    def events_of_task(thread):
        first = counts[thread] + 1
        counts[thread] = min(first + 9, nodes_of_thread)
        leaves = [draw.randrange(1, counts[thread] + 1) for _ in range(20)]
        profile = {
            "nodes": [*map(node, range(first, counts[thread] + 1))],
            "samples": draw.choices(leaves, k=100),
        }
        data = {"cpuProfile": profile, "lines": draw.choices(range(1, 4), k=100), "timeDeltas": [200] * 100}
        yield {"name": "ProfileChunk", "ph": "P", "id": thread, "args": {"data": data}}
        yield {"name": "RunTask", "ph": "X", "dur": 19_000, "tdur": 18_000}
        yield {"name": "MinorGC", "ph": "X", "dur": 300, "args": {"usedHeapSizeBefore": 9000}}
        yield {"name": "frame", "ph": "I", "cat": "blink.user_timing"}
        for _ in range(20):
            yield {
                "name": "Layout",
                "ph": "X",
                "dur": 9,
                "cat": "devtools.timeline",
                "args": {"frame": "F" * 32},
            }

    with target.open("w") as file:
        heads = [
            {"name": "Profile", "ph": "P", "pid": 1, "tid": each, "ts": time, "id": each} for each in counts
        ]
        file.write(f'{{"traceEvents":{json.dumps(heads)[:-1]}')
        while file.tell() < 500e6:
            for thread in counts:
                events = [each | {"pid": 1, "tid": thread, "ts": time} for each in events_of_task(thread)]
                file.write(f",{json.dumps(events, separators=(',', ':'))[1:-1]}\n")
            time += 20_000
        file.write("]}")


_BUSY_SCRIPT = """
const fs = require("fs");
for (let round = 0; fs.statSync(process.argv[2]).size < 1.2e9; round++) {
  const run = new Function("n", `let sum = 0;
    for (let i = 0; i < n; i++) sum += { ["key" + (i & 63)]: i, of${round}: 1 }.of${round};
    return sum;`);
  for (let call = 0; call < 20; call++) run(100);
}
"""


def _log_of_everything(_, target):
    if not shutil.which("node"):
        raise MissingSourceError("it is written by Node.js, which is absent")
    flags = ["--prof", "--log-all", "--no-logfile-per-isolate", f"--logfile={target}"]
    subprocess.run(["node", *flags, "-", target], input=_BUSY_SCRIPT, text=True, check=True)


INPUTS = {
    "nettrace": ("orders-big.nettrace", partial(_unpacked, "orders-big.nettrace")),
    "etl": ("big.etl", partial(_generated_etl, 1000)),
    "v8log": ("tsc.v8.log", partial(_unpacked, "tsc.v8.log")),
    "etl-compressed": ("compressed.etl", _compressed_etl),
    "etl-zip": ("big.etl.zip", _zipped_etl),
    "cpuprofile": ("big.cpuprofile", _cpuprofile),
    "devtools": ("big.json", _devtools),
    "perf": ("big.perf", named_inputs.perf_text),
    "folded": ("big.folded", named_inputs.folded_stacks),
    "pprof": ("big.pb.gz", named_inputs.pprof),
    "functions": ("functions.folded", named_inputs.million_functions),
    "deep-stacks": ("deep.folded", named_inputs.deep_stacks),
    "etl-100mb": ("tenth.etl", partial(_generated_etl, 100)),
    "v8log-all": ("all.v8.log", _log_of_everything),
    "etl-4gb": ("huge.etl", partial(_generated_etl, 4000)),
}


def input_path(name, folder):
    file_name, make = INPUTS[name]
    path = folder / file_name
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        print(f"Making {path}", flush=True)
        unfinished = folder / f"unfinished-{file_name}"
        make(folder, unfinished)
        unfinished.replace(path)
    return path
