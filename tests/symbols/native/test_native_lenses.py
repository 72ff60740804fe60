"""A C++ program's lenses and line heat, from its PDB."""

import shutil

from hotlens import open_trace
from tests.support.etl_writer import EXE, ROOT
from tests.support.lsp_client import LspClient
from tests.support.native import NATIVE, PDB, put, routes_etl, write_trace


def checkout(folder):
    shutil.copytree(NATIVE / "src", folder / "src")
    put(PDB, folder / "build/routes.pdb")
    return write_trace(folder)


def figures(lenses):
    """Self and total samples, by line from 1."""
    return {
        lens["range"]["start"]["line"] + 1: (lens["data"]["selfSamples"], lens["data"]["totalSamples"])
        for lens in lenses
    }


def test_lenses_and_lines(tmp_path):
    session = open_trace(checkout(tmp_path), workspace=tmp_path)
    main, route, header = (
        session.annotate(tmp_path / "src" / n) for n in ("main.cpp", "route.cpp", "geometry.h")
    )
    assert figures(main["lenses"]) == {12: (1, 9), 25: (0, 9)}
    assert figures(route["lenses"]) == {9: (3, 3), 21: (0, 5)}
    assert figures(header["lenses"]) == {9: (5, 5), 13: (0, 5)}
    assert not any(lens["data"]["stale"] for file in (main, route, header) for lens in file["lenses"])
    assert {row["line"] + 1: row["totalSamples"] for row in main["lineHeat"]} == {14: 8, 15: 1, 26: 9}


def test_an_editor_gets_them_for_the_process_that_runs_its_code(tmp_path):
    trace, etl = checkout(tmp_path), routes_etl()
    etl.program(0, 200, "Busier", 8)
    for number in range(20):
        etl.sampled(20_000 + 1000 * number, 200, 8, EXE + 16, ROOT)
    trace.write_bytes(etl.bytes())
    with LspClient() as client:
        client.initialize(tmp_path)
        assert (
            client.request("hotlens/open", {"path": str(trace), "preselect": True})["preselected"]["pid"]
            == 200
        )
        client.request("hotlens/symbols", {"wait": True})
        assert "routes (100), which runs" in client.next_params("window/showMessage")["message"]
        assert figures(client.lenses(tmp_path / "src/main.cpp")) == {12: (1, 9), 25: (0, 9)}
