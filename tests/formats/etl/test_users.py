"""Through the command line and the server."""

import shutil
import zipfile

import pytest

from hotlens import TraceError
from tests.support.command_line import hotlens, hotlens_json
from tests.support.etl_fixtures import ETL, INDEXER_PID, ORDERS_PID
from tests.support.etl_writer import EXE, Etl
from tests.support.lsp_client import LspClient
from tests.support.paths import ORDERS
from tests.support.sessions import session_of, session_of_bytes

TRACE = ETL / "orders.etl"
ENGINE = "src/Pricing/PriceEngine.cs"


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("has_pdb", [False, True])
def test_the_pdb_in_the_zip_is_used(has_pdb, tmp_path):
    """Only a PDB can tell that the source has changed since the build."""
    shutil.copytree(ORDERS / "src", tmp_path / "work/src")
    source = tmp_path / "work" / ENGINE
    source.write_bytes(source.read_bytes().replace(b"price + 13", b"price + 14"))
    pdb = {r"..\symbols\Orders.pdb\0A1\orders.PDB": (ORDERS / "bin/Orders.pdb").read_bytes()}
    path = zipped(tmp_path / "t.etl.zip", {"t.etl": TRACE.read_bytes(), **(pdb if has_pdb else {})})
    before = set(tmp_path.rglob("*"))
    lenses = session_of(path, tmp_path / "work").annotate(source)["lenses"]
    assert [(lens["data"]["totalSamples"], lens["data"]["stale"]) for lens in lenses] == [
        (120, has_pdb),
        (80, has_pdb),
    ]
    assert set(tmp_path.rglob("*")) == before


def test_a_diagsession_is_all_of_its_etl_files(tmp_path):
    kernel, user = Etl().boot(), Etl()
    kernel.sample(1000, 7, EXE)
    user.gc(2000, 100, 7, 1, 500)
    members = {"A1/sc.user_aux.etl": kernel.bytes(), "B2/sc.etl": user.bytes()}
    with pytest.raises(TraceError, match=r"several unrelated.*sc\.user_aux\.etl"):
        session_of(zipped(tmp_path / "two.zip", members))
    session = session_of(zipped(tmp_path / "r.diagsession", {"metadata.xml": "<Package/>", **members}))
    assert (session.top()["samples"], session.gc()["count"]) == (1, 1)


def test_addresses_are_an_option():
    assert hotlens_json("top", TRACE)["functions"][0]["name"] == "indexer!?"
    assert hotlens_json("top", TRACE, "--addresses")["functions"][0]["name"] == "indexer!+0x40"


def test_info_is_bounded_and_lists_the_busy_first(tmp_path):
    etl = Etl().boot()
    for pid in range(8, 1508):
        etl.process(0, pid, "svchost.exe")
    etl.gc(2000, 1400, 7, 1, 500)
    info = session_of_bytes(etl.bytes(), tmp_path).info()
    assert (info["processCount"], len(info["processes"]), info["processes"][0]["pid"]) == (1501, 1000, 1400)
    assert "and 1,500 more" in hotlens("info", tmp_path / "trace").stdout


@pytest.mark.parametrize(
    ("has_source", "pid", "why"), [(True, ORDERS_PID, "workspace"), (False, INDEXER_PID, "busiest")]
)
def test_an_editor_starts_with_one_process(has_source, pid, why, tmp_path):
    with LspClient() as client:
        client.initialize(ORDERS if has_source else tmp_path)
        client.request("hotlens/open", {"path": str(TRACE)})
        assert client.request("hotlens/hotFunctions")["samples"] == 800
        chosen = client.command("open", str(TRACE))["preselected"]
        assert chosen["pid"] == pid
        assert why in client.next_params("window/showMessage")["message"]
        assert client.request("hotlens/hotFunctions")["samples"] == (200 if has_source else 600)
        client.command("selectProcess", "dotnet")
        assert client.request("hotlens/hotFunctions")["samples"] == 200
