"""The smallest trace that runs every kernel of the reader, so that they can be compiled in advance."""

import struct

from hotlens.formats.nettrace.blocks import BlockKind


def specimen() -> bytes:
    sampler, tasks = b"Microsoft-DotNETCore-SampleProfiler", b"System.Threading.Tasks.TplEventSource"
    kinds = [
        bytes([1, len(sampler)]) + sampler + bytes(6),
        bytes([2, len(tasks)]) + tasks + b"\x11" + bytes(5),
    ]
    deepest_stack = bytes(8 * 100)
    sample = bytes([0x89, 1, 1, 1, 4]) + bytes(4)  # metadata 1, stack 1, a tick later, 4 bytes of payload
    task_resumes = bytes([0x89, 2, 1, 1, 8]) + struct.pack("<II", 1, 2)
    blocks = {
        BlockKind.TRACE: struct.pack("<16xqqiI", 0, 1000, 8, 0),
        BlockKind.METADATA: bytes(2) + b"".join(struct.pack("<H", len(kind)) + kind for kind in kinds),
        BlockKind.STACKS: struct.pack("<III", 1, 1, len(deepest_stack)) + deepest_stack,
        BlockKind.EVENTS: struct.pack("<HH16x", 20, 1) + task_resumes + sample * 2,
        BlockKind.SEQUENCE_POINT: bytes(16),
        BlockKind.END: b"",
    }
    framed = (struct.pack("<I", kind << 24 | len(body)) + body for kind, body in blocks.items())
    return struct.pack("<8sIII", b"Nettrace", 0, 6, 0) + b"".join(framed)
