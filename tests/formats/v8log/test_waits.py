"""Time in which nothing ran is not CPU time: in small logs, and in what the Node at hand records."""

import shutil
import subprocess
import sys

import pytest

from hotlens import Filter
from tests.support.sessions import rows_by_name, session_of, session_of_bytes

WALL = Filter(metric="wall")
PROGRAM = """
const cp = require("child_process"), fs = require("fs"), crypto = require("crypto"), zlib = require("zlib");
const until = (ms, work) => { for (const end = Date.now() + ms; Date.now() < end; ) work(); };
cp.execSync("mkfifo pipe");
function waitsForChild() { cp.execSync("sleep 0.5"); }
function waitsForPipe() {
  cp.spawn("sh", ["-c", "(sleep 1.5; echo) > pipe"]);
  fs.readFileSync("pipe");
}
function hashes() { crypto.pbkdf2Sync("a", "b", 3e5, 64, "sha512"); }
function packs() { zlib.gzipSync(crypto.randomBytes(5e6)); }
function fills() { const bytes = Buffer.alloc(5e7); until(500, () => bytes.fill(1)); }
waitsForChild(); waitsForPipe(); hashes(); packs(); fills();
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("node"), reason="needs Node on Linux")
@pytest.mark.parametrize(("flag", "pattern"), [("--prof", "*.log"), ("--cpu-prof", "*.cpuprofile")])
def test_synchronous_waits_are_wall_time_and_native_work_is_cpu(flag, pattern, tmp_path):
    (tmp_path / "app.js").write_text(PROGRAM, encoding="utf-8")
    subprocess.run(["node", flag, "app.js"], cwd=tmp_path, check=True, timeout=120)
    session = session_of(next(tmp_path.glob(pattern)))
    cpu, wall = rows_by_name(session), rows_by_name(session, WALL)
    assert session.top()["estimated"] and not session.top(WALL)["estimated"]
    for name in ("waitsForChild", "waitsForPipe"):
        assert cpu[name]["totalSamples"] < 0.2 * wall[name]["totalSamples"], name
    for name in ("hashes", "packs", "fills"):
        assert cpu[name]["totalSamples"] == wall[name]["totalSamples"] > 0, name


def log_of(ticks, folder, version="13,6,233,17,-node.1,0", library="/lib/libc.so.6", head=()):
    """Each tick is the milliseconds before it, its address, its state and its callers."""
    lines, now = [f"v8-version,{version}", f"shared-library,{library},0x70000,0x80000,0", *head], 0
    for gap, pc, *rest in ticks:
        now += 1000 * gap
        lines.append(",".join(map(str, ("tick", pc, now, 0, "0x0", *rest))))
    return session_of_bytes("\n".join([*lines, ""]).encode(), folder)


@pytest.mark.parametrize(
    ("call", "library", "cpu"),
    [
        ("fs.readFileSync(0)", "/lib/libc.so.6", 0),
        ("bytes.fill(1)", "/lib/libc.so.6", 400),
        ("addon.query()", "/usr/lib/system/libsystem_kernel.dylib", 0),
    ],
)
def test_a_call_without_a_name_is_known_by_its_line_or_library(call, library, cpu, tmp_path):
    head = [
        "code-creation,JS,10,1,0x1000,16,load /a.js:1:14,0x9000,~",
        f"script-source,5,/a.js,function load() {{\\n  {call};\\n}}",
        "code-source-info,0x1000,5,13,40,C0O22,,",
    ]
    session = log_of([(1, "0x70010", 0, "0x5555", "0x1004")] * 400, tmp_path, library=library, head=head)
    assert (
        rows_by_name(session)["load"]["total"] == cpu and rows_by_name(session, WALL)["load"]["total"] == 400
    )


@pytest.mark.parametrize(
    ("version", "state", "is_estimate"),
    [("13,6,233,17,-node.1,0", 8, False), ("6,8,275,32,-node.58,0", 6, True)],
)
def test_the_waits_of_the_event_loop_are_not_the_interval(version, state, is_estimate, tmp_path):
    ticks = [*[(8, "0x70010", state)] * 10, (1, "0x1", 0), (1, "0x1", 0)] * 10
    top = log_of(ticks, tmp_path, version).top()
    assert (top["total"], top["estimated"]) == (20, is_estimate)


def test_native_work_is_not_taken_for_idling_where_node_would_have_marked_that(tmp_path):
    top = log_of([(1, "0x70010", 6), (1, "0x1", 0)] * 20, tmp_path, "12,4,254,21,-node.56,0").top()
    assert (top["total"], top["estimated"]) == (40, False)
