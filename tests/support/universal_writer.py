"""Writes machine-wide nettrace files, as dotnet-trace collect-linux does. A thread is (pid, tid)."""

import gzip
import struct

from tests.support.nettrace_writer import START_TICKS, TICKS_PER_MS, NettraceWriter, narrow, sized, varint
from tests.support.paths import FIXTURES

UNIVERSAL = FIXTURES / "universal"
JIT_MEMORY = "/memfd:doublemapper (deleted)"
KERNEL = 0xFFFF_8000_0000_0000
_NAMES = {7: "cswitch", 8: "cpu"}


class UniversalWriter(NettraceWriter):
    def __init__(self, interval_ns=2_000_000):
        super().__init__(version=6)
        del self._bytes[20:]
        facts = ("ExpectedCPUSamplingRate", str(interval_ns)) if interval_ns else ()
        clock = struct.pack("<16xqqiI", START_TICKS, TICKS_PER_MS * 1000, 8, len(facts) // 2)
        self.block(1, "", clock + b"".join(map(narrow, facts)))
        self._mappings = 0
        self._labels = {}

    def process(self, pid, name):
        self._system(0, 0, pid, varint(1) + sized(name.encode()) + sized(b"Unknown"))

    def mapping(self, pid, path, start, size, symbols=(), offset=0, ms=0):
        """Each symbol gets 0x100 bytes and, as from a perf map, ends where the next starts."""
        number, self._mappings = varint(self._mappings), self._mappings + 1
        place = varint(start) + varint(start + size) + varint(offset)
        self._system(3, ms, pid, number + place + sized(path.encode()) + varint(0))
        for index, name in enumerate(symbols):
            place = varint(start + 0x100 * index) + varint(start + 0x100 * (index + 1))
            self._system(4, ms, pid, varint(index) + number + place + sized(name.encode()))

    def cpu(self, ms, thread, stack):
        """`stack` is outermost first."""
        self.event("Universal.Events", 8, ms, varint(1), thread, stack[::-1], None)

    def switch_out(self, ms, thread, stack, for_ms):
        self.event("Universal.Events", 7, ms, varint(for_ms * TICKS_PER_MS), thread, stack[::-1], None)

    def _system(self, event_id, ms, pid, payload):
        self.event("Universal.System", event_id, ms, payload, (pid, 0), version=None)

    def sequence_point(self):
        super().sequence_point()
        self._labels.clear()

    def _label_id(self, version):
        """An event's version is only in its labels, behind others."""
        if version is not None and version not in self._labels:
            number = self._labels[version] = len(self._labels) + 1
            labels = b"\5" + narrow("key") + narrow("value") + bytes([0x80 | 10, version])
            self.block(8, "", struct.pack("<II", number, 1) + labels)
        return self._labels.get(version, 0)

    def _type_id(self, provider, event_id, _version):
        if (key := (provider, event_id)) not in self._types:
            number = self._types[key] = len(self._types) + 1
            name = _NAMES[event_id] if provider == "Universal.Events" else ""
            row = varint(number) + narrow(provider) + varint(event_id) + narrow(name) + b"\0\0"
            self.block(3, "", sized(b"") + sized(row + sized(b"")))
        return self._types[key]

    def _thread_id(self, thread):
        if thread not in self._threads:
            number = self._threads[thread] = len(self._threads) + 1
            self.block(6, "", sized(varint(number) + b"\2" + varint(thread[0]) + b"\3" + varint(thread[1])))
        return self._threads[thread]


def shapes():
    names = (UNIVERSAL / "shapes-symbols.txt").read_text(encoding="utf-8").splitlines()
    writer = UniversalWriter()
    writer.process(100, "Shapes")
    writer.mapping(100, "/usr/lib/libc.so.6", 0x10000, 0x1000, ["start_thread"])
    writer.mapping(100, JIT_MEMORY, 0x100000, 0x100000, names)
    writer.process(200, "gzip")
    writer.mapping(200, "/usr/bin/gzip", 0x100000, 0x1000, ["main"], offset=0x3000)
    writer.mapping(200, "vmlinux", KERNEL, 2**47 - 1, ["schedule"])
    for index in range(len(names)):
        writer.cpu(1 + 2 * index, (100, 101), [0x10010, 0x100000 + 0x100 * index])
    writer.cpu(1, (200, 200), [0x100010, 0x100800])
    writer.switch_out(3, (200, 200), [0x100010, KERNEL + 8], 40)
    return writer.finish()


if __name__ == "__main__":
    (UNIVERSAL / "shapes.nettrace.gz").write_bytes(gzip.compress(shapes(), mtime=0))
