"""The command line in pipes and a console, with locked files."""

import json
import subprocess

from tests.support.windows_host import HOTLENS, locked

TRACE = "cpu-gc.nettrace"


def hotlens(folder, *arguments):
    """Unlike on a developer's machine, no variable sets the encoding."""
    return subprocess.run([HOTLENS, *arguments], cwd=folder, capture_output=True, encoding="utf-8")


def printed(folder, *arguments):
    done = hotlens(folder, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_pipe_gets_utf_8(tmp_path):
    (tmp_path / "a.folded").write_text("main;größe 计算 7\n", encoding="utf-8")
    assert "größe 计算" in printed(tmp_path, "top", "a.folded")


def test_a_pipe_that_is_closed_early_ends_it_quietly(sample):
    printed(sample, "info", TRACE)  # which may say that it compiles the reader
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([HOTLENS, "top", TRACE, "--limit", "1000"], cwd=sample, **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_lines_and_findings_lead_to_the_source(sample):
    assert "PriceEngine.cs" in printed(sample, "lines", TRACE)
    findings = json.loads(printed(sample, "report", TRACE, "--json"))["findings"]
    assert sample.as_uri() in json.dumps(findings)


def test_a_report_is_written_and_replaced_unless_it_is_locked(sample):
    printed(sample, "report", TRACE, "-o", "报告.html")
    before = (page := sample / "报告.html").read_bytes()
    assert "PriceEngine" in before.decode()
    with page.open():
        done = hotlens(sample, "report", TRACE, "-o", page.name)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Close the program that has it open" in done.stderr
    assert page.read_bytes() == before and not list(sample.glob("*.partial"))


def test_a_locked_trace_is_one_line_that_says_what_to_do(sample):
    with locked(sample / TRACE):
        done = hotlens(sample, "top", TRACE)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "If a program still records into it, stop that" in done.stderr
