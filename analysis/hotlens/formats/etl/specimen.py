"""The smallest trace that runs every kernel of the reader, so that they can be compiled in advance."""

import struct

from hotlens.formats.etl.runtime import RUNTIME
from hotlens.formats.etl.stacks import LATE_USER_HALF


def specimen() -> bytes:
    log_header = struct.pack("<I40xI208xq16x", 1024, 8, 10_000_000)
    thread = struct.pack("<II", 8, 12)
    stack_item = struct.pack("<4H8xII", 24, 5, 0, 16, 0x1000, 0x2000)
    records = [
        struct.pack("<4H24x", 2, 0xC002, 32 + len(log_header), 0) + log_header,
        _kernel_record(0x0F2E, struct.pack("<qII", -0x1000, 12, 1)),
        _kernel_record(0x0525, struct.pack("<qI76xQ", 1, 12, 3)),
        _kernel_record(0x1820, struct.pack("<q8sq", 1, thread, -0x1000)),
        struct.pack("<4HIIq16sH38x", 104, 0xC013, 1, 0, 12, 8, 2, LATE_USER_HALF.provider.bytes_le, 18),
        stack_item,
        struct.pack("<4HIIq16sH38x", 80, 0xC013, 0, 0, 12, 8, 2, RUNTIME.bytes_le, 1),
    ]
    content = b"".join(records)
    return (struct.pack("<I44xI20x", 1024, 72 + len(content)) + content).ljust(1024, b"\xff")


def _kernel_record(hook: int, payload: bytes) -> bytes:
    return struct.pack("<4Hq", 2, 0xC011, 16 + len(payload), hook, 1) + payload
