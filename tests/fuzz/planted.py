"""Small traces with the kinds of record that those under fixtures/ lack, or hold too thinly to be hit."""

import json
import struct
import uuid

from tests.support import etl_io, gc_scenes, task_scenes
from tests.support.etl_writer import EXE, NTDLL, ROOT, RUNTIME, wide
from tests.support.nettrace_writer import NettraceWriter

_MANIFEST = b"""<instrumentationManifest xmlns="http://schemas.microsoft.com/win/2004/08/events">
<instrumentation><events><provider name="Shop"><events>
<event value="1" version="1" symbol="Saved" level="4" template="Args"/></events><templates>
<template tid="Args"><data name="n" inType="win:UInt32"/><data name="bytes" inType="win:Binary" length="n"/>
<data name="ids" inType="win:Int16" count="2"/></template>
</templates></provider></events></instrumentation></instrumentationManifest>"""


def _nettrace(**options):
    writer = NettraceWriter(**options)
    stack = [writer.method(name) for name in ("Main", "<Main>b__0_0", "Work")]
    for number in range(1, 5):
        for ms in range(10 * number, 10 * number + 4):
            writer.sample(ms, stack[: 1 + ms % 3], thread=1 + ms % 2)
        writer.suspension(10 * number + 5, 10 * number + 6, 10 * number + 9)
        writer.collection(number, 10 * number + 7, 10 * number + 8, gc_type=number % 2)
        writer.drop(number)
        writer.sequence_point()
    return writer.finish()


def _busy_etl():
    """File and disk I/O, cached stacks, the runtime's costs and the application's own events."""
    etl, shop = etl_io.IoEtl(), uuid.UUID(int=1)
    stack = (NTDLL + 0x500, etl_io.LOAD + 8, EXE + 4, ROOT)
    etl.volume(etl_io.VOLUME, "C:\\")
    etl.create(100, 0xA0, etl_io.VOLUME + r"\a.db")
    etl.name(110, etl_io.NAME, 0xB0, etl_io.VOLUME + r"\a.db")
    etl.transfer(200, etl_io.READ, 0xA0, 0xB0, 4096, stack=True)
    etl.transfer(300, etl_io.WRITE, 0xA0, 0xB0, 512)
    etl.disk_read(400, 0xB0, 4096, 50)
    etl.hard_fault(500, 0xB0, 4096, 50)
    etl.simple(600, etl_io.CLOSE, 0xA0)
    etl.sample(700, 11, stack[0])
    etl.use_key(701, 700, 100, 11, 0xC0)
    etl.define_key(702, 0xC0, stack)
    etl.event(800, 100, 11, RUNTIME, 10, struct.pack("<IIHQ8x", 9, 0, 0, 9) + wide("A") + bytes(4), 2, stack)
    etl.event(810, 100, 11, RUNTIME, 80, wide("Oops") + wide("why"))
    etl.event(811, 100, 11, RUNTIME, 82, struct.pack("<4xI", 4) + etl.pointers(*stack))
    etl.event(820, 100, 11, RUNTIME, 81, bytes(3), 0, stack)
    etl.event(830, 100, 11, RUNTIME, 91, bytes(3), 0)
    etl.gc(1000, 100, 11, 1, 100)
    etl.event(2000, 100, 11, shop, 1, struct.pack("<I2shh", 2, b"ab", -1, 2))
    etl.event(2001, 100, 11, shop, 0xFFFE, struct.pack("<4BHH", 1, 1, 0, 0x5B, 1, 0) + _MANIFEST)
    schema = b"\x20\0\0Load\0who\0\x98\2id\0\x07ok\0\x84\3list\0\x46\0"
    body = struct.pack("<4H", 40, 11, 0, 31) + b"\x1f" + schema[1:] + struct.pack("<iBHH", -5, 1, 1, 7)
    header = struct.pack("<4HIIq", 80 + len(body), 0xC013, 1, 0, 11, 100, etl.ticks(2100))
    etl.raw(2100, header + uuid.UUID(int=2).bytes_le + bytes(40) + body)
    return etl.bytes()


def _old_cpuprofile():
    leaf = {"functionName": "f", "url": "a.js", "lineNumber": 2, "id": 2, "hitCount": 3, "children": []}
    root = {"functionName": "(root)", "id": 1, "children": [leaf]}
    return json.dumps({"head": root, "startTime": 1, "endTime": 2}).encode()


def _evented_speedscope():
    names = ["Process64 App (7) Args: ", "Threads", "Thread (9)", "App!App.Program.Main()", "CPU_TIME"]
    events = [{"type": "O", "frame": frame, "at": frame} for frame in range(5)]
    events += [{"type": "C", "frame": frame, "at": 20 - frame} for frame in reversed(range(5))]
    profile = {"type": "evented", "name": "Thread (9)", "unit": "milliseconds", "events": events}
    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": name} for name in names]},
        "profiles": [profile],
    }
    return json.dumps(document).encode()


PLANTED = {
    "v4.nettrace": _nettrace,
    "v4-plain-32bit.nettrace": lambda: _nettrace(compressed=False, pointer_size=4),
    "v6.nettrace": lambda: _nettrace(version=6),
    "busy.etl": _busy_etl,
    "compact-switches.etl": lambda: gc_scenes.pauses(switches="compact").bytes(),
    "requests.etl": task_scenes.two_requests,
    "old.cpuprofile": _old_cpuprofile,
    "evented.speedscope": _evented_speedscope,
}
