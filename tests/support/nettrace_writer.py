"""Writes nettrace files with planted answers, for the cases that no real recording of ours holds."""

import itertools
import struct
from collections import Counter

RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
SAMPLER_THREAD = 99
START_TICKS = 5_000_000
TICKS_PER_MS = 10_000


def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def wide(text):
    return text.encode("utf-16-le") + b"\0\0"


def narrow(text):
    return varint(len(text.encode())) + text.encode()


def sized(body):
    return struct.pack("<H", len(body)) + body


class NettraceWriter:
    def __init__(self, version=4, pointer_size=8, compressed=True, processors=8):
        self.version, self.pointer_size, self.compressed = version, pointer_size, compressed
        self.events = 0
        self._numbers = Counter()
        self._pending = []
        self._types, self._stacks, self._threads = {}, {}, {}
        self._addresses = itertools.count(0x10000, 0x1000)
        clock = struct.pack("<16xqqi", START_TICKS, TICKS_PER_MS * 1000, pointer_size)
        if version >= 6:
            self._bytes = bytearray(b"Nettrace" + struct.pack("<III", 0, version, 0))
            facts = ("ProcessId", "4242", "HardwareThreadCount", str(processors))
            self.block(1, "", clock + struct.pack("<I", 2) + b"".join(map(narrow, facts)))
        else:
            self._bytes = bytearray(b"Nettrace" + struct.pack("<I", 20) + b"!FastSerialization.1")
            self._bytes += (
                self._object_head("Trace") + clock + struct.pack("<iii", 4242, processors, 10**6) + b"\6"
            )

    def event(self, provider, event_id, ms, payload=b"", thread=1, stack=(), version=1, capture=None):
        capture = thread if capture is None else capture
        self._numbers[capture] += 1
        self.events += 1
        ids = self._type_id(provider, event_id, version), self._thread_id(thread), self._thread_id(capture)
        ticks = START_TICKS + round(ms * TICKS_PER_MS)
        row = self._numbers[capture], self._stack_id(tuple(stack)), ticks, self._label_id(version), payload
        self._pending.append((*ids, *row))

    def sample(self, ms, stack, thread=1, managed=True):
        """`stack` is outermost first."""
        payload = struct.pack("<I", 2 if managed else 1)
        self.event(SAMPLER, 0, ms, payload, thread, stack[::-1], 0, SAMPLER_THREAD)

    def method(self, name, type_name="App.Program", start=None, event=(RUNDOWN, 144), ms=10_000):
        """Returns an address inside it."""
        start = next(self._addresses) if start is None else start
        token = 0x06000000 + self.events + 1
        fixed = struct.pack("<QQQIII", start, 1, start, 0x800, token, 8)
        self.event(*event, ms, fixed + wide(type_name) + wide(name) + wide("void  ()") + b"\0\0")
        return start + 0x100

    def suspension(self, begin, stopped, restarted, reason=1, thread=1):
        self.event(RUNTIME, 9, begin, struct.pack("<IIH", reason, 0, 0), thread)
        self.event(RUNTIME, 8, stopped, b"\0\0", thread)
        if restarted is not None:
            self.event(RUNTIME, 3, restarted, b"\0\0", thread)

    def collection(self, number, start, end, generation=0, gc_type=0, thread=1):
        self.event(RUNTIME, 1, start, struct.pack("<IIIIH", number, generation, 0, gc_type, 0), thread)
        if end is not None:
            self.event(RUNTIME, 2, end, struct.pack("<IIH", number, generation, 0), thread)

    def drop(self, count, capture=SAMPLER_THREAD):
        self._numbers[capture] += count

    def sequence_point(self):
        self.flush()
        self._stacks.clear()
        numbers = [(self._thread_id(thread), number) for thread, number in self._numbers.items()]
        if self.version >= 6:
            body = struct.pack("<qII", 0, 0, len(numbers)) + b"".join(
                varint(t) + varint(n) for t, n in numbers
            )
        else:
            body = struct.pack("<qi", 0, len(numbers)) + b"".join(
                struct.pack("<qI", *pair) for pair in numbers
            )
        self.block(4, "SPBlock", body)

    def flush(self):
        if self._pending:
            self.block(2, "EventBlock", self._rows(self._pending))
            self._pending = []

    def finish(self):
        self.flush()
        return bytes(self._bytes) + (bytes(4) if self.version >= 6 else b"\1")

    def block(self, kind, name, body):
        if self.version >= 6:
            self._bytes += struct.pack("<I", kind << 24 | len(body)) + body
        else:
            self._bytes += self._object_head(name) + struct.pack("<i", len(body))
            self._bytes += bytes(-len(self._bytes) % 4) + body + b"\6"

    def _object_head(self, name):
        return b"\5\5\1" + struct.pack("<iii", 4, 4, len(name)) + name.encode() + b"\6"

    def _type_id(self, *key):
        if key not in self._types:
            provider, event_id, version = key
            number = self._types[key] = len(self._types) + 1
            if self.version >= 6:
                row = varint(number) + narrow(provider) + varint(event_id) + narrow("") + b"\0\0"
                self.block(3, "", sized(b"") + sized(row + sized(bytes([8, 4, 9, version]))))
            else:
                payload = struct.pack("<i", number) + wide(provider) + struct.pack("<i", event_id) + wide("")
                payload += struct.pack("<Qiii", 0, version, 4, 0)
                if self.version == 5:
                    payload += struct.pack("<iBB", 1, 1, 0)  # an opcode tag
                self.block(3, "MetadataBlock", self._rows([(0, 0, 0, 0, 0, 0, 0, payload)]))
        return self._types[key]

    def _label_id(self, version):
        return 0

    def _thread_id(self, tid):
        if self.version < 6:
            return tid
        if tid not in self._threads:
            self._threads[tid] = len(self._threads) + 1
            self.block(
                6, "", sized(varint(self._threads[tid]) + b"\3" + varint(tid) + b"\1" + narrow(f"T{tid}"))
            )
        return self._threads[tid]

    def _stack_id(self, stack):
        if stack and stack not in self._stacks:
            number = self._stacks[stack] = len(self._stacks) + 1
            addresses = b"".join(address.to_bytes(self.pointer_size, "little") for address in stack)
            self.block(5, "StackBlock", struct.pack("<III", number, 1, len(addresses)) + addresses)
        return self._stacks.get(stack, 0)

    def _rows(self, rows):
        body = bytearray(struct.pack("<HH16x", 20, self.compressed))
        previous_number = previous_ticks = 0
        for type_id, thread, capture, number, stack, ticks, label, payload in rows:
            if self.compressed:
                step = (number - previous_number - 1) % 2**32
                fields = (type_id, step, capture, 0xFFFFFFFF, thread, stack, ticks - previous_ticks)
                labels = varint(label) if self.version >= 6 else bytes(16)
                body += b"\x9f" + b"".join(map(varint, fields)) + labels + varint(len(payload)) + payload
                previous_number, previous_ticks = number, ticks
            else:
                row = struct.pack("<IIQQIIq", type_id, number, thread, capture, 0, stack, ticks)
                row += bytes(4 if self.version >= 6 else 32) + struct.pack("<I", len(payload)) + payload
                body += (
                    struct.pack("<I", len(row)) + row + (b"" if self.version >= 6 else bytes(-len(row) % 4))
                )
        return bytes(body)
