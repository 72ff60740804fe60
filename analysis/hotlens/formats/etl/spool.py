"""Keeps records until the scan is over, for decoders that need to know their processes and stacks."""

import tempfile
from collections.abc import Callable, Iterator

import numpy as np

from hotlens.binary.columns import Bytes, Longs
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.layout import Payloads
from hotlens.formats.etl.records import Kind, Records

_IN_MEMORY_BYTES = 64 * 2**20
_COLUMNS = 7


class Spool:
    """Beyond a size they go to an unnamed temporary file. Only payloads are kept, not extended items."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 (replay closes it)
        self._batches: list[tuple[Kind, int, int, Callable[[Longs], Longs]]] = []

    def add(self, records: Records) -> None:
        payloads = records.payloads
        content = np.zeros(int(payloads.size.sum()) + 7 & ~7, np.uint8)
        _pack(payloads.data, payloads.start, payloads.size, content)
        header = (records.version, records.time_ns, records.cpu, records.pid, records.tid)
        self._file.write(np.stack((payloads.size, payloads.pointer_size, *header)).data)
        self._file.write(content.data)
        self._batches.append((records.kind, len(records), len(content), records.to_ns))

    def replay(self) -> Iterator[Records]:
        """Once."""
        with self._file as file:
            file.seek(0)
            for kind, count, content_bytes, to_ns in self._batches:
                columns = np.frombuffer(bytearray(file.read(8 * _COLUMNS * count)), np.int64)
                size, pointer_size, version, time_ns, cpu, pid, tid = columns.reshape(_COLUMNS, count)
                data = np.frombuffer(bytearray(file.read(content_bytes)), np.uint8)
                start = np.cumsum(size) - size
                payloads = Payloads(data, start, size, pointer_size)
                yield Records(kind, payloads, start, version, time_ns, cpu, pid, tid, to_ns)


@lean_kernel
def _pack(data: Bytes, starts: Longs, sizes: Longs, packed: Bytes) -> None:
    filled = 0
    for row in range(len(starts)):
        for at in range(sizes[row]):
            packed[filled + at] = data[starts[row] + at]
        filled += sizes[row]
