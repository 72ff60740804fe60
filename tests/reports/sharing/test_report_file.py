import json
import shutil

import pytest
from click.testing import CliRunner

from hotlens.cli.main import commands
from hotlens.errors import HotlensError
from tests.support.command_line import hotlens


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "größe.folded").write_text("main;größe 900\nmain;rest 100\n", encoding="utf-8")
    shutil.copy(tmp_path / "größe.folded", tmp_path / "old.folded")
    (tmp_path / "app.js").write_text("let mine;")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def report(*arguments):
    return CliRunner().invoke(commands, ["report", "größe.folded", *arguments], catch_exceptions=False)


def test_the_suffix_picks_the_format_unless_one_is_given(folder):
    def written(name, *arguments):
        done = report("-o", name, *arguments)
        assert (done.exit_code, done.stdout) == (0, "") and f"Wrote {name}." in done.stderr
        return (folder / name).read_text(encoding="utf-8")

    assert (
        written("a.MD") == report("--format", "markdown").stdout == written("a.html", "--format", "markdown")
    )
    assert written("a.html").startswith("<!doctype html>")  # and it replaces the earlier report
    assert written("a.txt") == report().stdout
    assert json.loads(written("a.json")) == json.loads(written("a.md", "--json", "--force"))
    assert report("--json", "--format", "html").exit_code == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "./größe.folded", "--force"], "is the trace itself"),
        (["--baseline", "old.folded", "-o", "old.folded", "--force"], "is the trace itself"),
        (["-o", "app.js"], "replace it with --force"),
        (["-o", "absent/a.md"], "There is no folder absent"),
        (["-o", "."], "It is a folder"),
        (["-o", "x" * 300 + ".md"], "Cannot write"),
    ],
)
def test_no_file_is_lost_and_a_bad_place_is_named(folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(HotlensError, match=message):
        report(*arguments)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_it_is_utf_8_whatever_the_locale(folder):
    narrow = {"PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    assert (
        "`größe.folded`"
        in hotlens("report", "größe.folded", "--format", "markdown", cwd=folder, **narrow).stdout
    )
