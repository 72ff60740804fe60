"""Where files are looked for on this machine, and where they never are."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from hotlens.model.code import Module
from hotlens.symbols.native.search import LocalSearch, symbol_path_parts
from tests.support.native import KEY, PDB, identity, put

ROUTES = Module("routes", r"C:\App\routes.exe", identity(), is_image=True)


def candidates(folder, module=ROUTES):
    return LocalSearch(folder / "traces/a.etl", lambda _: ()).candidates(module)


@pytest.mark.parametrize(
    "place",
    [
        f"store/routes.pdb/{KEY}/routes.pdb",
        f"store/Routes.PDB/{KEY.lower()}/Routes.pdb",
        f"store/ro/routes.pdb/{KEY}/routes.pdb",
        "flat/routes.pdb",
        "flat/exe/routes.pdb",
        f"traces/symbols/routes.pdb/{KEY}/routes.pdb",
        f"traces/a.etl.NGENPDB/routes.pdb/{KEY}/routes.pdb",
    ],
)
def test_stores(tmp_path, monkeypatch, place):
    monkeypatch.setenv("_NT_SYMBOL_PATH", f"{tmp_path / 'flat'};SRV*{tmp_path / 'store'}*http://127.0.0.1/s")
    put(PDB, tmp_path / f"store/ro/routes.pdb/{'A' * 33}/routes.pdb")
    assert candidates(tmp_path) == []
    file = put(PDB, tmp_path / place)
    assert candidates(tmp_path) == [file]


def test_only_the_local_folders_of_the_symbol_path_count(monkeypatch):
    monkeypatch.setenv(
        "_NT_SYMBOL_PATH", r"cache*a;;symsrv*symsrv.dll*b*\\host\s;srv**https://host/s; c ;//host/t"
    )
    assert symbol_path_parts() == (
        [Path(name).absolute() for name in "abc"],
        [r"\\host\s", "https://host/s", "//host/t"],
    )


def test_a_recorded_path_is_never_followed(tmp_path):
    file = put(PDB, tmp_path / "private/routes.pdb")
    (tmp_path / "traces").mkdir()
    for path in (str(file), f"/{file}", "../private/routes.pdb", f"/usr/..{file}"):
        assert candidates(tmp_path, replace(ROUTES, path=path, pdb=replace(identity(), path=path))) == []
        assert candidates(tmp_path, Module("routes", path, is_image=True, code_ends=(4096,))) == []


@pytest.mark.skipif(os.name != "posix", reason="the paths are Linux's")
def test_a_recorded_program_is_used_if_it_is_on_the_path(tmp_path, monkeypatch):
    program = put(PDB, tmp_path.resolve() / "nvm/bin/node")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    assert candidates(tmp_path, Module("node", str(program), is_image=True, code_ends=(4096,))) == [program]
