"""Writes small ETL files. It shares no code with the reader. Times are microseconds from the start."""

import struct
import uuid
from collections import defaultdict

RUNTIME = uuid.UUID("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4")
RUNDOWN = uuid.UUID("a669021c-c450-4609-a035-5af59af4df18")
MERGE = uuid.UUID("b3e675d7-2554-4f18-830b-2762732560de")
START, END, OPENING, CLOSING = 1, 2, 3, 4
QPC, SYSTEM_TIME, CYCLES = 1, 2, 3
NTDLL, EXE = 0x77000000, 0x00400000
ROOT = NTDLL + 0x10

_FILETIME = 133_800_000_000_000_000
_TICKS_PER_US = {QPC: 3, SYSTEM_TIME: 10, CYCLES: 2400}


def wide(text):
    return text.encode("utf-16-le") + b"\0\0"


def xpress(data):
    """Greedy plain LZ77, after [MS-XCA] 2.3."""
    out, seen = bytearray(), {}
    at = count = flags_at = 0
    nibble_at = None
    while at < len(data):
        if count % 32 == 0:
            flags_at = len(out)
            out += bytes(4)
        earlier = seen.get(data[at : at + 3], -(2**20))
        seen[data[at : at + 3]] = at
        length = 0
        while (
            at - earlier <= 8192 and at + length < len(data) and data[earlier + length] == data[at + length]
        ):
            length += 1
        if length < 3:
            out.append(data[at])
            at += 1
        else:
            out[flags_at + 3 - count % 32 // 8] |= 0x80 >> count % 8
            extra = length - 3
            out += struct.pack("<H", (at - earlier - 1) << 3 | min(extra, 7))
            if extra >= 7 and nibble_at is None:
                nibble_at = len(out)
                out.append(min(extra - 7, 15))
            elif extra >= 7:
                out[nibble_at] |= min(extra - 7, 15) << 4
                nibble_at = None
            if extra >= 22:
                out.append(min(extra - 22, 255))
            if extra >= 22 + 255:
                out += struct.pack("<H", extra) if extra < 2**16 else struct.pack("<HI", 0, extra)
            at += length
        count += 1
    return bytes(out)


class Etl:
    def __init__(self, pointer=8, clock=QPC, compressed=False, buffer_size=4096, start_us=0):
        self.pointer, self.clock, self.compressed = pointer, clock, compressed
        self.buffer_size, self.start_us = buffer_size, start_us
        self.kernel = 0x82000000 if pointer == 4 else 0xFFFFF800_00000000
        self.events_lost = self.buffers_lost = self.end_us = 0
        self.circular = False
        self.records = defaultdict(list)

    def ticks(self, us):
        return (_FILETIME if self.clock == SYSTEM_TIME else 7 * 10**9) + us * _TICKS_PER_US[self.clock]

    def pointers(self, *values, size=None):
        return b"".join(value.to_bytes(size or self.pointer, "little") for value in values)

    def raw(self, us, record, cpu=0):
        self.end_us = max(self.end_us, us)
        self.records[cpu].append((us, record + bytes(-len(record) % 8)))

    def hook(self, us, hook, body, version=2, cpu=0, header="perf", counters=0):
        narrow, rest = {
            "perf": (0x10, struct.pack("<q", self.ticks(us))),
            "system": (0x01, struct.pack("<iiq8x", -1, -1, self.ticks(us))),
            "compact": (0x03, struct.pack("<iiq", -1, -1, self.ticks(us))),
        }[header]
        rest += b"\xaa" * 8 * counters + body
        kind = 0xC000 + narrow + (self.pointer == 8)
        self.raw(us, struct.pack("<4H", version | counters << 8, kind, 8 + len(rest), hook) + rest, cpu)

    def classic(self, us, provider, opcode, body, version=2, instance=False):
        kind = 0xC000 + (0x0A if self.pointer == 4 else 0x14) + instance
        rest = provider.bytes_le + bytes(32 if instance else 8) + body
        self.raw(
            us, struct.pack("<HHBxHiiq", 24 + len(rest), kind, opcode, version, -1, -1, self.ticks(us)) + rest
        )

    def event(self, us, pid, tid, provider, event_id, body=b"", version=1, stack=(), pointer=None, cpu=0):
        pointer, items = pointer or self.pointer, b""
        if stack:
            frames = bytes(8) + self.pointers(*stack, size=pointer)
            padded = frames + bytes(-len(frames) % 8)
            items = struct.pack("<4H16x", 24, 1, 1, 16)  # a related activity comes first
            items += struct.pack("<4H", 8 + len(padded), 5 + (pointer == 8), 0, len(frames)) + padded
        size, kind = 80 + len(items) + len(body), 0xC012 + (pointer == 8)
        header = struct.pack("<4HIIq", size, kind, bool(stack), 0, tid, pid, self.ticks(us))
        self.raw(
            us, header + provider.bytes_le + struct.pack("<HB37x", event_id, version) + items + body, cpu
        )

    def process(self, us, pid, name, opcode=OPENING):
        key = self.kernel + 0x1000000 + pid * 0x100 + sum(name.encode())
        owner = self.pointers(1, 0) + struct.pack("<BB6xI", 1, 1, 18)
        body = self.pointers(key) + struct.pack("<I12x", pid) + self.pointers(0) + bytes(4) + owner
        self.hook(us, 0x0300 + opcode, body + name.encode() + b"\0" + wide(name), 4, header="system")

    def thread(self, us, pid, tid, opcode=OPENING, name=""):
        body = struct.pack("<II", pid, tid) + bytes(7 * self.pointer + 8) + wide(name)
        self.hook(us, 0x0500 + opcode, body, 3, header="system")

    def image(self, us, pid, base, name, opcode=OPENING, merged=True, size=0x100000):
        body = self.pointers(base, size) + struct.pack("<I12x", pid) + self.pointers(base) + bytes(16)
        hook = 0x030A if opcode == START else 0x1400 + opcode
        self.hook(us, hook, body + wide(rf"\Device\HarddiskVolume3\App\{name}"), 3, header="system")
        if merged:
            identity = struct.pack("<I", pid) + uuid.uuid5(MERGE, name).bytes_le + struct.pack("<I", 1)
            self.classic(us, MERGE, 36, self.pointers(base) + identity + name[:-3].encode() + b"pdb\0")

    def program(self, us, pid, name, *tids, opcode=OPENING):
        """A process with its threads, its executable at EXE and ntdll at NTDLL."""
        self.process(us, pid, f"{name}.exe", opcode)
        self.image(us, pid, EXE, f"{name}.exe", opcode)
        self.image(us, pid, NTDLL, "ntdll.dll", opcode)
        for tid in tids:
            self.thread(us, pid, tid, opcode)

    def boot(self, interval_us=1000):
        self.image(self.start_us, 0, self.kernel, "ntoskrnl.exe")
        if interval_us:
            self.interval(self.start_us, 0x0F49, interval_us, interval_us)
        return self

    def interval(self, us, hook, new_us, old_us, source=0):
        self.hook(us, hook, struct.pack("<III", source, new_us * 10, old_us * 10))

    def sample(self, us, tid, address, flags=0, cpu=0, **header):
        self.hook(us, 0x0F2E, self.pointers(address) + struct.pack("<IHBx", tid, 1, flags), cpu=cpu, **header)

    def walk(self, us, target_us, pid, tid, frames, cpu=0, hook=0x1820):
        self.hook(
            us, hook, struct.pack("<qII", self.ticks(target_us), pid, tid) + self.pointers(*frames), cpu=cpu
        )

    def use_key(self, us, target_us, pid, tid, key, kernel=False, cpu=0):
        self.walk(us, target_us, pid, tid, [key], cpu, 0x1825 if kernel else 0x1826)

    def define_key(self, us, key, frames, closing=False, cpu=0):
        self.hook(us, 0x1823 + closing, self.pointers(key, *frames), cpu=cpu)

    def sampled(self, us, pid, tid, *frames, cpu=0):
        self.sample(us, tid, frames[0], cpu=cpu)
        self.walk(us + 1, us, pid, tid, frames, cpu)

    def module(self, us, pid, tid, name, pdb_guid=bytes(16), pointer=None):
        body = struct.pack("<QQ8x", 0x5000, 0x6000) + wide(rf"C:\App\{name}.dll") + wide("") + bytes(2)
        body += pdb_guid + struct.pack("<I", 1) + wide(f"{name}.pdb") + bytes(20) + wide("")
        self.event(us, pid, tid, RUNDOWN, 154, body, 2, pointer=pointer)

    def method(
        self, us, pid, tid, start, name, signature="void  ()", token=1, event=(RUNDOWN, 144), **header
    ):
        owner, _, own = name.rpartition(".")
        body = struct.pack("<QQQIII", start, 0x5000, start, 0x100, 0x06000000 | token, 8)
        self.event(
            us, pid, tid, *event, body + wide(owner) + wide(own) + wide(signature) + bytes(2), **header
        )

    def gc(self, us, pid, tid, number, pause_us):
        for at, event_id, body in (
            (us, 9, struct.pack("<II2x", 1, number)),
            (us + 1, 8, bytes(2)),
            (us + 2, 1, struct.pack("<4I2x", number, 0, 0, 0)),
            (us + pause_us - 1, 2, struct.pack("<II2x", number, 0)),
            (us + pause_us, 3, bytes(2)),
        ):
            self.event(at, pid, tid, RUNTIME, event_id, body)

    def buffers(self):
        """The header's first. The last CPU's come next, so file order is not time order."""
        filled = []
        for cpu in sorted(self.records, reverse=True):
            filled.append([cpu, b""])
            for _, record in sorted(self.records[cpu], key=lambda timed: timed[0]):
                if 72 + len(filled[-1][1]) + len(record) > self.buffer_size:
                    filled.append([cpu, b""])
                filled[-1][1] += record
        body = struct.pack(
            "<I8xIq8xII4xIII", self.buffer_size, 4, _FILETIME + self.end_us * 10, 2 if self.circular else 1,
            len(filled) + 1, self.pointer, self.events_lost, 2400,
        )  # fmt: skip
        body += bytes(2 * self.pointer + 184)
        body += struct.pack("<qqII", 3 * 10**6, _FILETIME + self.start_us * 10, self.clock, self.buffers_lost)
        kind = 0xC001 + (self.pointer == 8)
        header = struct.pack("<4Hiiq8x", 2, kind, 32 + len(body), 0, -1, -1, self.ticks(self.start_us)) + body
        return [self._buffer(0, header, False), *(self._buffer(*each, self.compressed) for each in filled)]

    def bytes(self):
        return b"".join(self.buffers())

    def _buffer(self, cpu, records, compressed):
        body = xpress(records) if compressed else records.ljust(self.buffer_size - 72, b"\xff")
        used, flags = 72 + len(records), 0x60 if compressed else 0x20
        return struct.pack("<II32xH6xIH18x", 72 + len(body), used, cpu, used, flags) + body
