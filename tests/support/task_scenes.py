"""Writes the task library's events as .NET does, with planted times, into a nettrace or an ETL."""

import struct
import uuid

from tests.support import etl_writer
from tests.support.etl_writer import Etl, wide
from tests.support.nettrace_writer import NettraceWriter

TASKS = "System.Threading.Tasks.TplEventSource"
_TASKS_GUID, _HOSTING_GUID = uuid.UUID("2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5"), uuid.UUID(int=7)
_PID, _STEP_MS = 100, 0.002
_MANIFEST = b"""<instrumentationManifest xmlns="http://schemas.microsoft.com/win/2004/08/events">
<instrumentation><events><provider name="Microsoft.AspNetCore.Hosting"><events>
<event value="3" version="0" symbol="RequestStart" level="4" opcode="win:Start" template="Args"/>
<event value="4" version="0" symbol="RequestStop" level="4" opcode="win:Stop"/></events><templates>
<template tid="Args"><data name="method" inType="win:UnicodeString"/>
<data name="path" inType="win:UnicodeString"/></template>
</templates></provider></events></instrumentation></instrumentationManifest>"""
_LIBRARY = {
    "resume": ("System.Runtime.CompilerServices.AsyncTaskMethodBuilder`1+AsyncStateMachineBox`1", "MoveNext"),
    "start": ("System.Runtime.CompilerServices.AsyncMethodBuilderCore", "Start"),
    "suspend": ("System.Runtime.CompilerServices.TaskAwaiter", "OutputWaitEtwEvents"),
    "pool": ("System.Threading.ThreadPoolWorkQueue", "Dispatch"),
}


class Scene:
    """A stack is written outermost first, as in "pool resume Load Parse". Names that end in Async are state
    machines. Each event takes 2 µs."""

    def __init__(self, container):
        self._is_etl, self._addresses, self.ms, self.thread = container == "etl", {}, 1, 1
        if self._is_etl:
            self._writer = Etl(buffer_size=65536).boot()
            self._writer.program(0, _PID, "App", *range(1, 9))
            self._writer.module(10**7, _PID, 1, "App")
        else:
            self._writer = NettraceWriter()
        self._writer_has_manifest = False

    def at(self, ms, thread=1):
        self.ms, self.thread = ms, thread
        return self

    def suspends(self, task, stack, awaited=None):
        self._event(14, struct.pack("<i", task) + wide("Async: <Any>d__0") + bytes(8), f"{stack} suspend")
        return self.awaits(task, awaited, stack) if awaited else self

    def awaits(self, task, awaited, stack):
        return self._event(10, struct.pack("<5i", 1, 0, awaited, 2, task), f"{stack} suspend")

    def resumes(self, task):
        return self._event(17, struct.pack("<ii", task, 2))

    def leaves(self, times=1):
        for _ in range(times):
            self._event(18, struct.pack("<i", 2))
        return self

    def ends(self, task):
        return self._event(15, struct.pack("<ii", task, 1))

    def event(self, event_id, numbers, stack=""):
        return self._event(event_id, struct.pack(f"<{len(numbers)}i", *numbers), stack)

    def computes(self, ms, stack):
        """With a sample in the middle of each millisecond."""
        for step in range(ms):
            at_ms, frames = self.ms + step + 0.5, self._frames(stack)
            if self._is_etl:
                self._writer.sampled(round(1000 * at_ms), _PID, self.thread, *frames[::-1], etl_writer.ROOT)
            else:
                self._writer.sample(at_ms, frames, self.thread)
        self.ms += ms
        return self

    def loses(self, count):
        self._writer.drop(count, self.thread)
        return self

    def request(self, activity, path=None):
        """Its start, or without a path its stop. Only in an ETL."""
        etl, us = self._writer, self._tick()
        if not self._writer_has_manifest:
            etl.event(
                0, _PID, 1, _HOSTING_GUID, 0xFFFE, struct.pack("<4BHH", 1, 1, 0, 0x5B, 1, 0) + _MANIFEST
            )
            self._writer_has_manifest = True
        body = wide("GET") + wide(path) if path else b""
        head = struct.pack("<4HIIq", 80 + len(body), 0xC013, 0, 0, self.thread, _PID, etl.ticks(us))
        descriptor = struct.pack("<HBBBB18x", 3 if path else 4, 0, 0, 4, 1 if path else 2)
        etl.raw(us, head + _HOSTING_GUID.bytes_le + descriptor + uuid.UUID(int=activity).bytes_le + body)
        return self

    def bytes(self):
        return self._writer.bytes() if self._is_etl else self._writer.finish()

    def _tick(self):
        self.ms += _STEP_MS
        return round(1000 * self.ms)

    def _event(self, event_id, payload, stack=""):
        us, frames = self._tick(), self._frames(stack)[::-1]
        if self._is_etl:
            stack = (*frames, etl_writer.ROOT) if frames else ()
            self._writer.event(us, _PID, self.thread, _TASKS_GUID, event_id, payload, stack=stack)
        else:
            self._writer.event(TASKS, event_id, self.ms, payload, self.thread, frames)
        return self

    def _frames(self, stack):
        return [self._address(name) for name in stack.split()]

    def _address(self, name):
        if name not in self._addresses:
            machine = (f"App.Shop+<{name}>d__{len(self._addresses)}", "MoveNext")
            owner, method = _LIBRARY.get(name) or (machine if name.endswith("Async") else ("App.Shop", name))
            start, token = 0x1000000 + 0x1000 * len(self._addresses), len(self._addresses) + 1
            if self._is_etl:
                self._writer.method(10**7, _PID, 1, start, f"{owner}.{method}", token=token)
            else:
                self._writer.method(method, owner, start)
            self._addresses[name] = start + 0x10
        return self._addresses[name]


def two_requests():
    """Each awaits LoadAsync, which awaits a delay and computes. They share a thread, and end in reverse."""
    scene = Scene("etl")
    for ms, number, path in ((10, 1, "/orders/17"), (20, 2, "/orders/18")):
        scene.at(ms).request(number, path)
        scene.suspends(10 * number, "pool HandleAsync Find start LoadAsync", awaited=10 * number + 2)
        scene.suspends(10 * number + 1, "pool HandleAsync", awaited=10 * number)
    for ms, number, work_ms in ((120, 2, 30), (310, 1, 50)):
        scene.at(ms, thread=2).ends(10 * number + 2).resumes(10 * number)
        scene.computes(work_ms, "pool resume LoadAsync Parse").ends(10 * number).resumes(10 * number + 1)
        scene.computes(5, "pool resume LoadAsync resume HandleAsync Print")
        scene.request(number).ends(10 * number + 1).leaves(2)
    return scene.bytes()
