"""The container of a Windows PDB: numbered streams, scattered over blocks of one size."""

import mmap
import struct
from itertools import accumulate

import numpy as np

from hotlens.symbols.errors import SymbolError

Content = bytes | mmap.mmap

MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
NO_STREAM = 0xFFFF

_HEADER = struct.Struct("<32sI4xII4x")  # magic, block size, blocks, bytes in the directory
_DELETED = 0xFFFFFFFF


class Msf:
    def __init__(self, content: Content) -> None:
        if content[: len(MAGIC)] != MAGIC:
            raise SymbolError("it is not a Windows PDB")
        _, block_size, blocks, length = _HEADER.unpack_from(content)
        self._block_size: int = block_size
        if self._block_size not in [2**power for power in range(9, 17)] or length > len(content):
            raise SymbolError("its header is damaged")
        if blocks * self._block_size > len(content):
            raise SymbolError("it is cut short")
        self._content = content
        directory_blocks = self._blocks_for(length)
        map_blocks = struct.unpack_from(f"<{self._blocks_for(4 * directory_blocks)}I", content, _HEADER.size)
        block_list = np.frombuffer(self._join(list(map_blocks)), "<u4", directory_blocks)
        directory = np.frombuffer(self._join(block_list.tolist()), "<u4", length // 4)
        count = int(directory[0])
        self._sizes = [0 if size == _DELETED else size for size in directory[1 : 1 + count].tolist()]
        self._blocks = directory[1 + count :]
        self._first = [0, *accumulate(map(self._blocks_for, self._sizes))]
        if (
            self._first[-1] > min(len(self._blocks), blocks)
            or (self._blocks[: self._first[-1]] >= blocks).any()
        ):
            raise SymbolError("its directory is damaged")

    def size(self, stream: int) -> int:
        return self._sizes[stream] if stream < len(self._sizes) and stream != NO_STREAM else 0

    def read(self, stream: int, start: int = 0, size: int | None = None) -> bytes:
        """Fewer bytes at the stream's end, and none of a stream that is absent."""
        end = self.size(stream) if size is None else min(start + size, self.size(stream))
        if not 0 <= start < end:
            return b""
        first, skipped = self._first[stream], start % self._block_size
        blocks = self._blocks[first + start // self._block_size : first + self._blocks_for(end)]
        return self._join(blocks.tolist())[skipped : skipped + end - start]

    def _blocks_for(self, size: int) -> int:
        return -(-size // self._block_size)

    def _join(self, blocks: list[int]) -> bytes:
        size = self._block_size
        return b"".join(self._content[block * size : (block + 1) * size] for block in blocks)


def text_at(data: Content, start: int) -> str:
    """A string that ends in a zero byte."""
    end = data.find(b"\0", start)
    if end < 0:
        raise SymbolError("a name in it has no end")
    return data[start:end].decode("utf-8", "replace")
