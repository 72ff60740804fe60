"""No answer names a tool that cannot record the trace's program."""

import json
import re

import pytest

from hotlens.errors import UsageError
from hotlens.model.code import Module
from hotlens.query.filter import Filter
from hotlens.recipes.remedies import Facts, record_inlining
from tests.support.paths import FIXTURES
from tests.support.sessions import session_of, session_of_bytes

WINDOWS_TOOLS = "PerfView|xperf|wpr "
DOTNET_TOOLS = f"{WINDOWS_TOOLS}|dotnet-trace|hotlens recipe"
PERF_TEXT = b"kiln 41 10.000100: 1000000 cpu-clock:\n\t401000 glaze+0x10 (/usr/bin/kiln)\n\n"
SPEEDSCOPE = {
    "$schema": "https://www.speedscope.app/file-format-schema.json",
    "shared": {"frames": [{"name": "glaze"}]},
    "profiles": [
        {"type": "sampled", "name": "", "unit": "none", "startValue": 0, "endValue": 1}
        | {"samples": [[0]], "weights": [1]}
    ],
}


def cpuprofile(url):
    frames = [{"functionName": "(root)", "url": ""}, {"functionName": "glaze", "url": url}]
    nodes = [
        {"id": number, "callFrame": {**frame, "scriptId": "1", "lineNumber": 0, "columnNumber": 0}}
        for number, frame in enumerate(frames, 1)
    ]
    nodes[0]["children"] = [2]
    times = {"startTime": 0, "endTime": 3000, "samples": [2, 2], "timeDeltas": [1000, 1000]}
    return json.dumps({"nodes": nodes, **times}).encode()


def all_answers(session):
    questions = [
        getattr(session, name) for name in ("info", "health", "gc", "explain", "threads", "io", "events")
    ]
    for metric in ("alloc", "blocked", "contention", "exceptions", "io"):
        questions.append(lambda metric=metric: session.top(Filter(metric=metric), limit=0))
    answers = []
    for question in questions:
        try:
            answers.append(json.dumps(question()))
        except UsageError as refusal:
            answers.append(str(refusal))
    return "\n".join(answers)


@pytest.mark.parametrize(
    "content",
    [cpuprofile("file:///srv/app.js"), PERF_TEXT, b"main;glaze 3\nmain 1\n", json.dumps(SPEEDSCOPE).encode()],
    ids=["cpuprofile", "perf", "folded", "speedscope"],
)
def test_other_programs_are_not_sent_to_the_tools_of_dotnet(content, tmp_path):
    assert re.findall(DOTNET_TOOLS, all_answers(session_of_bytes(content, tmp_path))) == []


@pytest.mark.parametrize(
    ("name", "unfit", "fit"),
    [
        ("orders/cpu-gc.nettrace", WINDOWS_TOOLS, "hotlens record"),
        ("server-gc/datas.nettrace.gz", WINDOWS_TOOLS, "hotlens record"),
        ("universal/shapes.nettrace.gz", WINDOWS_TOOLS, "collect-linux"),
        ("stolen/root.nettrace.gz", f"{WINDOWS_TOOLS}|dotnet-trace", "strace"),
        ("recording-v1", WINDOWS_TOOLS, "hotlens record"),
        ("etl/orders.etl", "dotnet-trace|strace|perf sched|On Linux", "PerfView"),
    ],
)
def test_dotnet_is_sent_to_the_tools_of_its_system(name, unfit, fit):
    answers = all_answers(session_of(FIXTURES / name))
    assert re.findall(unfit, answers) == [] and fit in answers


def test_windows_records_the_io_of_any_program(tmp_path):
    assert "PerfView" in session_of_bytes(cpuprofile("file:///C:/app.js"), tmp_path).io()["label"]


def test_hotlens_record_is_not_offered_for_dotnet_framework():
    assert "hotlens record" not in record_inlining(Facts("etl", [Module("clr")]))
    assert "hotlens record" in record_inlining(Facts("etl", [Module("clr"), Module("coreclr")]))
