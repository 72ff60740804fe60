"""The three compressions of [MS-XCA]."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlens.binary import lznt1, xpress_huffman
from hotlens.binary import xpress as plain
from tests.support.etl_writer import xpress
from tests.support.paths import FIXTURES
from tests.support.sessions import folded_stacks, note_codes, session_of, session_of_bytes

DECODERS = {
    "xpress": plain.decompress,
    "lznt1": lznt1.decompress,
    "huffman": lambda packed, out: xpress_huffman.decompress(
        packed, out, np.empty(xpress_huffman.TABLE_SIZE, np.int32)
    ),
}
TUNE = (
    b"F# F# G A A G F# E D D E F# F# E E F# F# G A A G F# E D D E F# E D D E E F# D E F# G F# D E F# "
    b"G F# E D E A F# F# G A A G F# E D D E F# E D D\0"
)
PACKED_TUNE = bytes.fromhex(
    "38b08846232000204720410010a24701a045204400084501507900c045200524138805b4024a44ef0358028c091601484500be00"
    "9e000401189000"
)
REPACKED = [("orders-huffman.etl", "orders.etl"), ("reuse-lznt1.etl", "reuse.etl")]


def unpacked(packed, size, kind="xpress"):
    out = np.zeros(size, np.uint8)
    return out.tobytes() if DECODERS[kind](np.frombuffer(bytearray(packed), np.uint8), out) else None


def huffman_block(lengths, bits):
    table = bytearray(256)
    for at, text in lengths.items():
        table[at : at + len(text) // 2] = bytes.fromhex(text)
    return bytes(table) + bytes.fromhex(bits)


ABC_LENGTHS = {48: "3023", 128: "02", 143: "20"}
ALPHABET = huffman_block(
    {48: "5055555555555555555555454404", 128: "04"}, "d8523ed794115be9195ff9d67cdf8d040000"
)
EXAMPLES = [
    ("xpress", bytes.fromhex("ffffff1f 616263 1700 0fff 2601"), b"abc" * 100),
    ("lznt1", PACKED_TUNE, TUNE),
    ("huffman", ALPHABET, b"abcdefghijklmnopqrstuvwxyz"),
    ("huffman", huffman_block(ABC_LENGTHS, "a8dc0000 ff2601"), b"abc" * 100),
]


@pytest.mark.parametrize(("kind", "packed", "data"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_examples_of_the_specification_are_read_and_refused_when_cut(kind, packed, data):
    assert unpacked(packed, len(data), kind) == data
    assert all(unpacked(packed[:size], len(data), kind) is None for size in range(len(packed)))


@pytest.mark.parametrize("size", [2**16, 2**16 + 1, 3 * 2**16])
def test_a_huffman_block_follows_the_match_that_ends_the_one_before(size):
    length = struct.pack("<H", size - 6) if size - 6 < 2**16 else struct.pack("<HI", 0, size - 6)
    packed = huffman_block(ABC_LENGTHS, "a8dc0000 ff") + length + ALPHABET
    assert unpacked(packed, size + 26, "huffman") == (b"abc" * size)[:size] + b"abcdefghijklmnopqrstuvwxyz"


def test_an_lznt1_chunk_may_be_stored_and_no_match_leaves_its_chunk():
    stored = struct.pack("<H", 0x3FFF) + bytes(range(256)) * 16
    assert unpacked(stored + PACKED_TUNE, 4096 + len(TUNE), "lznt1") == stored[2:] + TUNE
    assert unpacked(stored + bytes.fromhex("02b0 01 0000"), 4099, "lznt1") is None


@given(st.sampled_from(EXAMPLES), st.integers(0, 300), st.binary(min_size=1, max_size=4))
def test_damage_is_never_an_exception(example, at, noise):
    kind, packed, data = example
    at %= len(packed)
    found = unpacked(packed[:at] + noise + packed[at + len(noise) :], len(data), kind)
    assert found is None or len(found) == len(data)


@given(
    st.lists(
        st.tuples(st.binary(min_size=1, max_size=5), st.sampled_from([1, 4, 12, 30, 290, 70_000])), max_size=3
    )
)
def test_xpress_gives_back_the_bytes_and_refuses_a_cut_stream(runs):
    data = b"".join((piece * count)[:70_000] for piece, count in runs)
    packed = xpress(data)
    assert unpacked(packed, len(data)) == data
    assert not data or unpacked(packed[:-1], len(data)) is None


@pytest.mark.parametrize(("repacked", "original"), REPACKED)
def test_buffers_that_other_programs_packed_give_the_same_trace(repacked, original):
    one, other = (session_of(FIXTURES / "etl" / name) for name in (repacked, original))
    assert one.info() == other.info()
    assert folded_stacks(one) == folded_stacks(other) != {}


@pytest.mark.parametrize("name", [repacked for repacked, _ in REPACKED])
def test_a_damaged_buffer_costs_only_itself(name, tmp_path):
    content = bytearray((FIXTURES / "etl" / name).read_bytes())
    body = int.from_bytes(content[:4], "little") + 72
    content[body : body + 8] = b"\xff" * 8
    session, whole = session_of_bytes(content, tmp_path), session_of(FIXTURES / "etl" / name)
    assert "damaged" in note_codes(session)
    assert 1 < session.info()["events"] < whole.info()["events"]
