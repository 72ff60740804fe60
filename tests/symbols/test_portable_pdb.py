import contextlib
import random

import pytest

from hotlens.symbols.assembly import embedded_pdb
from hotlens.symbols.errors import SymbolError
from hotlens.symbols.metadata import BlobReader
from hotlens.symbols.portable_pdb import PortablePdb
from tests.support.paths import FIXTURES, ORDERS

ORDERS_PDB = ORDERS / "bin/Orders.pdb"
SHAPES_DLL = FIXTURES / "shapes/bin/Shapes.dll"


# The examples of ECMA-335 II.23.2.
@pytest.mark.parametrize(
    ("encoded", "value"),
    [
        ("06", 3),
        ("7b", -3),
        ("8080", 64),
        ("01", -64),
        ("c0004000", 8192),
        ("8001", -8192),
        ("c0000001", -(1 << 28)),
    ],
)
def test_signed_numbers(encoded, value):
    assert BlobReader(bytes.fromhex(encoded)).signed() == value


# The lines are those that Microsoft's reader gives.
@pytest.mark.parametrize(
    ("token", "path", "first", "last"),
    [
        (0x06000031, "/_/Pricing/PriceEngine.cs", 50, 53),
        (0x0600002E, "/_/Pricing/PriceEngine.cs", 8, 20),
        (0x06000044, "/_/Checkout.cs", 7, 21),
    ],
)
def test_the_lines_of_a_method(token, path, first, last):
    points = PortablePdb(ORDERS_PDB.read_bytes()).sequence_points(token)
    assert {point.document.path for point in points} == {path}
    assert (min(point.start_line for point in points), max(point.end_line for point in points)) == (
        first,
        last,
    )


def test_an_async_method_leads_to_its_state_machine():
    pdb = PortablePdb(ORDERS_PDB.read_bytes())
    assert pdb.sequence_points(0x06000001) == []
    assert pdb.state_machine_body(0x06000001) == 0x06000039


@pytest.mark.parametrize("token", [0, 0x06000000, 0x06FFFFFF, 0x02000031])
def test_a_token_that_names_no_method(token):
    assert PortablePdb(ORDERS_PDB.read_bytes()).sequence_points(token) == []


def test_an_embedded_pdb_with_embedded_source():
    pdb = PortablePdb(embedded_pdb(SHAPES_DLL.read_bytes()))
    source = (FIXTURES / "shapes/src/Members.cs").read_bytes()
    document = pdb.document_with(source)
    assert document.path == "C:/agent/_work/1/s/Shapes/Members.cs"
    assert pdb.embedded_source(document) == source
    assert pdb.document_with(source + b" ") is None


@pytest.mark.parametrize("content", [b"", b"MZ", (ORDERS / "bin/Orders.dll").read_bytes()], ids=range(3))
def test_files_that_embed_no_pdb(content):
    assert embedded_pdb(content) is None


def test_a_windows_pdb_is_refused_with_a_remedy():
    with pytest.raises(SymbolError, match="DebugType"):
        PortablePdb(b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0")


def test_a_cut_pdb_is_refused():
    content = ORDERS_PDB.read_bytes()
    for size in range(0, len(content) - 4, 61):
        with pytest.raises(SymbolError):
            PortablePdb(content[:size])


def test_damage_is_refused_on_opening_or_reads_as_absent():
    generator, opened = random.Random(0), 0
    original = embedded_pdb(SHAPES_DLL.read_bytes())
    for _ in range(200):
        content = bytearray(original)
        for _ in range(6):
            content[generator.randrange(generator.choice([300, len(content)]))] = generator.randrange(256)
        try:
            pdb = PortablePdb(bytes(content))
        except SymbolError:
            continue
        opened += 1
        for token in range(0x06000001, 0x06000100, 5):
            pdb.sequence_points(pdb.state_machine_body(token) or token)
        for document in pdb.documents:
            source = pdb.embedded_source(document)
            assert source is None or pdb.document_with(source) == document
    assert opened > 10


def test_a_damaged_assembly_fails_only_with_a_symbol_error():
    generator, original, found = random.Random(0), SHAPES_DLL.read_bytes(), 0
    for _ in range(300):
        content = bytearray(original)
        content[generator.randrange(generator.choice([600, len(content)]))] = generator.randrange(256)
        with contextlib.suppress(SymbolError):
            found += embedded_pdb(bytes(content)) is not None
    assert found > 0
