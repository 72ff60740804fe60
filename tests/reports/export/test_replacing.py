"""An export costs the user no file."""

import errno
import gzip
import os
import shutil
import stat
import subprocess
import sys

import pytest

from hotlens import Filter, UsageError
from hotlens.errors import HotlensError
from hotlens.reports.export import export_report
from tests.support.command_line import hotlens
from tests.support.exchange import LEDGER, opened
from tests.support.nettrace_writer import NettraceWriter
from tests.support.sessions import session_of, session_of_bytes

NAMES = ("out.json", "out.folded", "out.pb.gz")

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and /dev")


@pytest.fixture
def session(tmp_path):
    return opened(tmp_path, "main;weigh 6\nmain;label 3\n")


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("out.json", "python.speedscope.json.gz"),
        ("out.folded", "folded/python.folded.gz"),
        ("out.pb.gz", "go-heap.pb.gz"),
    ],
)
def test_another_tool_s_trace_is_not_replaced(session, tmp_path, name, theirs):
    content = (LEDGER / theirs).read_bytes()
    (tmp_path / name).write_bytes(content := content if name.endswith(".gz") else gzip.decompress(content))
    with pytest.raises(UsageError, match="--force"):
        session.export(tmp_path / name)
    assert (tmp_path / name).read_bytes() == content


def test_force_replaces_any_file_but_the_trace(session, tmp_path):
    (package := tmp_path / "package.json").write_text('{"name": "hotlens"}')
    done = hotlens("export", "profile", "-o", package, cwd=tmp_path)
    assert (done.returncode, package.read_text()) == (2, '{"name": "hotlens"}') and "--force" in done.stderr
    assert hotlens("export", "profile", "-o", package, "--force", cwd=tmp_path).returncode == 0
    assert session_of(package).top()["samples"] == 9
    assert hotlens("export", package, "-o", package, "--force").returncode == 2


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("format_name", export_report.WRITERS)
def test_an_earlier_export_is_replaced_and_keeps_its_mode(session, tmp_path, name, format_name):
    (path := tmp_path / name).touch()  # as mktemp leaves it
    session_of(LEDGER / "rust.perf.gz").export(path)
    path.chmod(0o660)
    mode = path.stat().st_mode
    session.export(path, format=format_name)
    assert (session_of(path).top()["samples"], path.stat().st_mode) == (9, mode)


def test_folded_stacks_are_ours_while_they_are_as_we_wrote_them(session, tmp_path):
    session.export(tmp_path / "out.folded")
    session.export(shutil.copyfile(tmp_path / "out.folded", tmp_path / "copy.folded"))
    with (tmp_path / "out.folded").open("a") as file:
        file.write("main;added 1\n")
    with pytest.raises(UsageError, match="--force"):
        session.export(tmp_path / "out.folded")


def test_a_read_only_export_takes_force(session, tmp_path):
    session.export(tmp_path / "out.json")
    (tmp_path / "out.json").chmod(0o444)
    with pytest.raises(UsageError, match="read-only"):
        session.export(tmp_path / "out.json")


@posix_only
def test_a_link_stays_and_its_target_is_what_is_judged(session, tmp_path):
    (link := tmp_path / "link.json").symlink_to(target := tmp_path / "target")
    session.export(link)
    target.chmod(0o640)
    session.export(link)
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    target.write_text("mine")
    with pytest.raises(UsageError, match="--force"):
        session.export(link)


@posix_only
def test_standard_output_is_written_as_the_shell_opened_it(session, tmp_path):
    command = [
        sys.executable,
        "-m",
        "hotlens",
        "export",
        "profile",
        "--format",
        "folded",
        "-o",
        "/dev/stdout",
    ]
    piped = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert sorted(piped.splitlines()) == [b"main;label 3", b"main;weigh 6"]
    (tmp_path / "all").write_bytes(b"earlier 1\n")
    with (tmp_path / "all").open("ab") as file:
        subprocess.run(command, cwd=tmp_path, stdout=file, check=True)
    assert (tmp_path / "all").read_bytes() == b"earlier 1\n" + piped


def test_a_write_that_fails_midway_leaves_the_earlier_export(session, tmp_path, monkeypatch):
    def fill_the_disk(selection, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    session.export(tmp_path / "out.json")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setitem(export_report.WRITERS, "speedscope", fill_the_disk)
    with pytest.raises(HotlensError, match="No space"):
        session.export(tmp_path / "out.json")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", NAMES)
def test_control_characters_are_spelled_out(tmp_path, name):
    writer = NettraceWriter()
    writer.sample(1, [writer.method("a\x1b[2J\x07\x7f\x9b\u202e\nb")])
    session_of_bytes(writer.finish(), tmp_path).export(tmp_path / name, Filter(metric="wall"))
    (function,) = session_of(tmp_path / name).top()["functions"]
    assert r"a\x1b[2J\x07\x7f\x9b\u202e\nb" in function["name"]
