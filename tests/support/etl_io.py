"""Writes file and disk events into an Etl."""

import struct
import uuid

from tests.support.etl_writer import EXE, NTDLL, ROOT, Etl, wide

NAME, KEY_CREATED, KEY_DELETED, KEY_RUNDOWN = 0x0400, 0x0420, 0x0423, 0x0424
READ, WRITE, CLOSE, QUERY = 0x0443, 0x0444, 0x0442, 0x044A
VOLUME = r"\Device\HarddiskVolume3"
LOAD = 0x5000000


class IoEtl(Etl):
    """Process 100, App, with thread 11."""

    def __init__(self, pointer=8, version=3, **options):
        super().__init__(pointer, **options)
        self.version = version
        self.boot().program(0, 100, "App", 11)
        self.method(1, 100, 11, LOAD, "App.Store.Load")

    def volume(self, device, drive):
        self.classic(0, uuid.UUID("9b79ee91-b5fd-41c0-a243-4248e266e9d0"), 35, wide(device) + wide(drive), 0)

    def name(self, us, hook, key, path):
        self.hook(us, hook, self.pointers(key) + wide(path))

    def create(self, us, file_object, path, status=0):
        self.hook(us, 0x0440, self._ids(file_object) + bytes(12) + wide(path), self.version)
        self.end(us + 10, 1, status)

    def simple(self, us, hook, file_object):
        self.hook(us, hook, self._ids(file_object, 0), self.version)

    def transfer(
        self, us, hook, file_object, key, size, moved=None, status=0, flags=0, ends=True, stack=False
    ):
        self.hook(
            us, hook, bytes(8) + self._ids(file_object, key) + struct.pack("<II", size, flags), self.version
        )
        if stack:
            self._stack(us)
        if ends:
            self.end(us + 10, size if moved is None else moved, status)

    def end(self, us, moved, status=0):
        self.hook(us, 0x044C, self.pointers(0x9000, moved) + struct.pack("<I", status), self.version, cpu=1)

    def disk_read(self, us, key, size, took_us):
        tid = struct.pack("<I", 11) * (self.version >= 3)
        self.hook(us, 0x010C, self.pointers(0x9100) + tid, self.version)
        self._stack(us)
        body = struct.pack("<8xI12x", size) + self.pointers(key, 0x9100)
        self.hook(
            us + took_us,
            0x010A,
            body + struct.pack("<Q", self.ticks(took_us) - self.ticks(0)) + tid,
            self.version,
        )

    def hard_fault(self, us, key, size, took_us):
        body = struct.pack("<q8x", self.ticks(us)) + self.pointers(0, key) + struct.pack("<II", 11, size)
        self.hook(us + took_us, 0x0220, body)

    def _stack(self, us):
        self.walk(us + 1, us, 100, 11, (self.kernel + 8, NTDLL + 0x500, LOAD + 8, EXE + 4, ROOT))

    def _ids(self, *addresses):
        if self.version < 3:
            return self.pointers(0x9000, 11, *addresses)
        return self.pointers(0x9000, *addresses) + struct.pack("<I", 11)
