"""What one symbol file gave for one module of one trace, as it is kept in the cache."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgpack

from hotlens.model.native import Chain, Level, NativeFunction
from hotlens.store import cache

Outcome = Literal["pdb", "elf", "exports", "mismatch", "damaged", "inaccessible", "no-names"]

RANK_OF_OUTCOME = {"exports": 1, "pdb": 2, "elf": 2}
"""Of those that name code. A module's names give way only to better ones."""

_CHECKSUM_BYTES = 4


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""  # why it was not used, or cannot be any more


def write_reading(path: Path, verdict: Verdict, chains: dict[int, Chain]) -> None:
    numbers: dict[NativeFunction, int] = {}
    rows = [
        (offset, [(numbers.setdefault(level.function, len(numbers)), level.line) for level in chain])
        for offset, chain in chains.items()
    ]
    body = msgpack.packb((*verdict, msgpack.packb((list(numbers), rows))), unicode_errors="replace")
    write_whole(path, _checksum(body) + body)


def write_whole(path: Path, content: bytes) -> None:
    try:
        with cache.create(partial := cache.partial_in(path.parent)) as file:
            file.write(content)
        partial.replace(path)
    finally:
        cache.remove(partial)


def read_verdict(path: Path) -> Verdict | None:
    """None if the entry is absent or damaged."""
    with suppress(OSError):
        content = path.read_bytes()
        if content[:_CHECKSUM_BYTES] == _checksum(body := content[_CHECKSUM_BYTES:]) and body:
            return Verdict(*msgpack.unpackb(body)[:2])
    return None


def read_chains(path: Path) -> dict[int, Chain]:
    described, rows = msgpack.unpackb(msgpack.unpackb(path.read_bytes()[_CHECKSUM_BYTES:])[2])
    functions = [NativeFunction(*each) for each in described]
    return {
        offset: tuple(Level(functions[number], line) for number, line in levels) for offset, levels in rows
    }


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES, "little")
