"""A recording is kept from other users and from git."""

import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from tests.editor.tools import require
from tests.support.command_line import hotlens, hotlens_json

pytestmark = pytest.mark.skipif(os.name != "posix", reason="looks at modes")


@pytest.fixture
def repository(tmp_path):
    require("node")
    require("git")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    return tmp_path


def untracked(repository):
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    return subprocess.check_output(command, cwd=repository, text=True).split()


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def record(repository, *options, script="1"):
    done = hotlens("record", *options, "--json", "--", "node", "-e", script, cwd=repository)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert hotlens_json("info", result["folder"])["events"] and Path(result["traces"][0]["path"]).is_file()
    return Path(result["folder"])


@pytest.mark.parametrize("options", [(), ("-o", "runs/first")])
def test_a_new_folder_is_private_and_ignored(repository, options):
    folder = record(repository, *options)
    assert mode_of(folder) == 0o700 and {mode_of(file) for file in folder.iterdir()} == {0o600}
    assert untracked(repository) == []


@pytest.mark.parametrize("mode", [0o775, 0o700])
def test_the_user_s_folder_keeps_its_rights_and_shows_its_other_files(repository, mode):
    (given := repository / "out").mkdir()
    given.chmod(mode)
    for _ in range(2):
        assert (
            record(repository, "-o", "out", script="fs.writeFileSync('out/mine', '', {mode: 0o640})") == given
        )
        assert untracked(repository) == ["out/mine"] and mode_of(given) == mode
        assert {file.name: mode_of(file) for file in given.iterdir() if mode_of(file) != 0o600} == {
            "mine": 0o640
        }
        subprocess.run("rm out/*", shell=True, cwd=repository, check=True)


def test_a_file_that_the_command_wrote_is_not_replaced(repository):
    (given := repository / "out").mkdir()
    given.chmod(0o755)
    folder = record(repository, "-o", "out", script="fs.writeFileSync('out/recording.json', 'mine')")
    assert (folder.parent, mode_of(folder)) == (given, 0o700)
    assert (given / "recording.json").read_text() == "mine" and untracked(repository) == [
        "out/recording.json"
    ]


def test_under_sudo_it_belongs_to_who_ran_that(repository, monkeypatch):
    if os.geteuid():
        pytest.skip("needs root")
    monkeypatch.setenv("SUDO_UID", "4711")
    monkeypatch.setenv("SUDO_GID", "4712")
    folder = record(repository)
    assert {(path.stat().st_uid, path.stat().st_gid) for path in (folder, *folder.iterdir())} == {
        (4711, 4712)
    }
