"""The readers of PDBs, export tables and ELF symbols, against what other tools say."""

import contextlib
import random
import re
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest

from hotlens.model.code import PdbIdentity
from hotlens.symbols.errors import OUT_OF_BOUNDS, MismatchError, NoNamesError, SymbolError
from hotlens.symbols.native.compiland import inlined_spans
from hotlens.symbols.native.elf import elf_chains
from hotlens.symbols.native.exports import export_chains
from hotlens.symbols.native.msf import MAGIC, Msf
from hotlens.symbols.native.pdb import pdb_chains
from hotlens.symbols.native.pdb_types import qualified_name
from tests.support.native import IMAGE, LENGTH, NATIVE, PDB, identity, offsets_of, symbolizer_answers
from tests.support.paths import CORPUS, ORDERS, needs_corpus

CODE = np.array(list(symbolizer_answers()))
FOLDED = "pears(int) [or apples(int)]"
DBI, ABSENT = 3, b"\xff\xff"


def plain(name):
    """Without what llvm-symbolizer and we spell differently."""
    return re.sub(r"\b(struct|class|void)\b| ", "", name)


def names_of(content, name="routes", offsets=CODE):
    return {at: chain[0].function.name for at, chain in pdb_chains(content, identity(name), offsets).items()}


def streams_of(name="routes"):
    msf = Msf((NATIVE / "bin" / f"{name}.pdb").read_bytes())
    return [bytearray(msf.read(number)) for number in range(20)]


def written(streams, block_size=512):
    """A PDB in which no stream's blocks are in order."""
    blocks = [b""] * 3

    def store(data):
        pieces = [bytes(data[at : at + block_size]) for at in range(0, len(data), block_size)]
        blocks.extend(reversed(pieces))
        return struct.pack(f"<{len(pieces)}I", *(len(blocks) - 1 - n for n in range(len(pieces))))

    directory = struct.pack(f"<{len(streams) + 1}I", len(streams), *map(len, streams))
    directory += b"".join(map(store, streams))
    block_map = store(store(directory))
    blocks[0] = MAGIC + struct.pack("<5I", block_size, 1, len(blocks), len(directory), 0) + block_map
    return b"".join(block.ljust(block_size, b"\0") for block in blocks)


def strip(streams):
    """As public PDBs are: no object file has a stream."""
    for found in re.finditer(rb"C:\\build\\routes\\(\w+\.obj)\0C:", bytes(streams[DBI])):
        streams[DBI][found.start() - 30 : found.start() - 28] = ABSENT
    return streams


def optional_stream(row):
    return slice(-22 + 2 * row, -20 + 2 * row or None)


@pytest.mark.parametrize("name", ["routes", "routes32"])
def test_every_byte_resolves_as_llvm_symbolizer_resolves_it(name):
    answers = symbolizer_answers(name)
    chains = pdb_chains(
        (NATIVE / "bin" / f"{name}.pdb").read_bytes(), identity(name), np.array(list(answers))
    )
    assert max(map(len, chains.values())) == 3
    for offset, expected in answers.items():
        if not expected[0]["Line"]:  # padding, which it gives to the function before
            assert offset not in chains
        elif re.search("apples|pears", expected[0]["FunctionName"]):  # of which it picks one
            assert [(level.function.name, level.function.file) for level in chains[offset]] == [(FOLDED, "")]
        else:
            for level, theirs in zip(chains[offset], expected, strict=True):
                assert (level.function.file, level.line) == (theirs["FileName"], theirs["Line"])
                ours = (
                    level.function.name
                    if "(" in theirs["FunctionName"]
                    else level.function.name.split("(")[0]
                )
                assert plain(ours) == plain(re.sub("^_", "", theirs["FunctionName"]))


@pytest.mark.parametrize(
    "annotations",
    [
        "0310 0408 0602 0318 0404",  # clang: an offset, then a length, after which the next offset counts
        "0c0810 0602 0c0420",  # MSVC: both at once, and the next offset counts from this one
    ],
)
def test_inlined_code_in_two_pieces(annotations):
    assert inlined_spans(bytes.fromhex(annotations), 0, 7) == [(0x10, 0x18, 0, 7), (0x30, 0x34, 0, 8)]


def test_msvc_s_inlined_constructors_are_named_as_their_own_bodies():
    assert qualified_name("geo::Route", "{ctor}") == "geo::Route::Route"
    assert qualified_name("geo::Grid<geo::Point>", "{dtor}") == "geo::Grid<geo::Point>::~Grid<geo::Point>"


@needs_corpus
def test_code_from_msvc_and_an_age_raised_after_linking():
    content = (CORPUS / "pdb/samply-WriteArgument.pdb").read_bytes()
    wanted = PdbIdentity("df5016e17d4c30144c4c44205044422e", 1, "")
    chains = pdb_chains(content, wanted, np.arange(0x1000, 0x2400))
    found = {tuple(level.function.name for level in chain) for chain in chains.values()}
    assert {("mainCRTStartup()", "__scrt_common_main()"), ("exit",)} <= found
    with pytest.raises(MismatchError):
        pdb_chains(content, PdbIdentity(wanted.guid, 2, ""), CODE)


@pytest.mark.parametrize("name", ["routes", "routes32"])
def test_public_symbols_name_the_same_code_and_no_static_function(name):
    full, public = names_of(written(streams_of(name)), name), names_of(written(strip(streams_of(name))), name)
    in_c = {"main()": "main", "plan(int)": "plan"}
    assert public == {
        at: in_c.get(text, text) for at, text in full.items() if not re.search("tally|checksum", text)
    }
    assert LENGTH in public.values()


def test_a_public_name_that_may_cover_static_functions_says_so():
    streams, own_unit, shared_unit = strip(streams_of()), b"\x20\x10\x50\x60", b"\x20\x00\x50\x60"
    at = offsets_of("length", 25)[0]
    assert names_of(written(streams))[at] == LENGTH
    streams[DBI] = streams[DBI].replace(own_unit, shared_unit)
    assert names_of(written(streams))[at] == f"{LENGTH} [nearest public]"


def test_ngen_has_tokens_in_names_and_no_section_headers():
    mangled = b"?length@Route@geo@@QEBAHXZ"
    streams = [each.replace(mangled, b"Geo.Route.Sum()$#A#6000AE6") for each in strip(streams_of())]
    streams[DBI][optional_stream(5)] = ABSENT
    assert names_of(written(streams))[offsets_of("length", 25)[0]] == "Geo.Route.Sum()"


def test_an_image_that_was_reordered_after_linking():
    streams = streams_of()
    streams[DBI][optional_stream(10)] = streams[DBI][optional_stream(5)]
    streams[DBI][optional_stream(3)] = struct.pack("<H", len(streams))
    streams.append(struct.pack("<6I", 0x1000, 0, 0x5000, offsets_of("length", 21)[0], 0x5010, 0))
    assert names_of(written(streams), offsets=np.array([0x10, 0x1004, 0x5004, 0x5014])) == {0x5004: LENGTH}


def test_an_export_ends_where_the_unwind_table_says():
    chains = export_chains(IMAGE.read_bytes(), identity(), CODE)
    assert set(chains) == {at for at, name in names_of(PDB.read_bytes()).items() if name == "plan(int)"}


def test_a_portable_pdb_is_not_called_damaged():
    with pytest.raises(NoNamesError):
        pdb_chains((ORDERS / "bin/Orders.pdb").read_bytes(), identity(), CODE)


@pytest.mark.parametrize(("file", "read"), [(PDB, pdb_chains), (IMAGE, export_chains)])
def test_damage_raises_only_what_is_reported(file, read):
    whole = written(streams_of()) if file == PDB else file.read_bytes()
    chance, wanted, refused = random.Random(7), identity(), 0
    for _ in range(400):
        content = bytearray(whole)
        for at in chance.sample(range(len(content) - 4), 8):
            content[at : at + 4] = chance.choice([bytes(4), b"\xff" * 4, chance.randbytes(4)])
        refused += 1
        with contextlib.suppress(SymbolError, *OUT_OF_BOUNDS):
            read(bytes(content), wanted, CODE[::9])
            refused -= 1
    assert 0 < refused < 400


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("g++"), reason="needs g++ on Linux")
def test_elf_symbols_are_those_that_nm_lists(tmp_path):
    library = tmp_path / "libroutes.so"
    subprocess.run(["g++", "-O1", "-shared", "-fPIC", "-o", library, NATIVE / "src/route.cpp"], check=True)
    listed = subprocess.check_output(["nm", "-CS", library], text=True)
    segments = subprocess.check_output(["readelf", "-lW", library], text=True)
    start, address, size = (
        int(n, 16) for n in re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", segments).groups()
    )
    end = start + size + -(start + size) % 4096
    expected = {
        at - address + start: name
        for first, length, name in re.findall(r"(\w+) (\w+) [Tt] (.*)", listed)
        for at in range(int(first, 16), int(first, 16) + int(length, 16))
    }
    chains = elf_chains(library.read_bytes(), [end], np.arange(end))
    assert {at: chain[0].function.name for at, chain in chains.items()} == expected
    assert LENGTH in expected.values()
    with pytest.raises(MismatchError):
        elf_chains(library.read_bytes(), [end + 4096], np.arange(end))
