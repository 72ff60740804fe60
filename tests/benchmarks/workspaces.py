"""Writes large workspaces in each language, and a profile that samples some of their files."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.support.nettrace_writer import NettraceWriter

FUNCTIONS_OF_A_FILE = 8
_STEPS = 4


class Language(NamedTuple):
    suffix: str
    common_name: str  # that many files of one workspace have
    file: str  # with the package, the type and the functions
    function: str  # with the name and the body
    step: str
    frame: Callable[[str, str, str], str] | None = (
        None  # of the package, the type and the name, without a file
    )


_STEP = "        total += {1}(total, {0}) * weights[total % 16];"
LANGUAGES = {
    "C": Language(".c", "main.c", "{2}", "int {}(int total)\n{{\n{}\n}}", _STEP, lambda _, __, name: name),
    "C++": Language(
        ".cpp",
        "main.cpp",
        "namespace {0} {{ class {1} {{\n{2}\n}}; }}",
        "    int {}(int total) {{\n{}\n    }}",
        _STEP,
        "{}::{}::{}(int)".format,
    ),
    "C#": Language(
        ".cs",
        "Program.cs",
        "namespace {0};\nclass {1} {{\n{2}\n}}",
        "    static void {}() {{\n{}\n    }}",
        _STEP,
    ),
    "Go": Language(".go", "main.go", "package {0}\n{2}", "func {}(total int) {{\n{}\n}}", _STEP),
    "Java": Language(
        ".java",
        "Main.java",
        "package {0};\nclass {1} {{\n{2}\n}}",
        "    void {}(int total) {{\n{}\n    }}",
        _STEP,
        "{}/{}.{}".format,
    ),
    "JavaScript": Language(".js", "index.js", "{2}", "function {}(total) {{\n{}\n}}", _STEP),
    "Python": Language(".py", "__init__.py", "{2}", "def {}(total):\n{}\n", _STEP),
    "Rust": Language(".rs", "mod.rs", "{2}", "fn {}(total: i32) {{\n{}\n}}", _STEP),
}


class Source(NamedTuple):
    path: str  # from the root
    package: str
    type: str
    functions: list[str]


def unlike_files(language: Language, count: int) -> list[Source]:
    """Twenty in a folder. A tenth of them call one function, which the first defines."""
    sources = [
        Source(
            f"area{number // 1000}/part{number // 20}/Unit{number}{language.suffix}",
            f"part{number // 20}",
            f"Unit{number}",
            [f"work_{number}_{each}" for each in range(FUNCTIONS_OF_A_FILE)],
        )
        for number in range(count)
    ]
    sources[0].functions[0] = "shared_step"
    return sources


def namesakes(language: Language, count: int) -> list[Source]:
    """Each in a folder of its own."""
    return [
        Source(
            f"part{number}/{language.common_name}",
            f"part{number}",
            Path(language.common_name).stem.title(),
            [f"work_{number}_{each}" for each in range(FUNCTIONS_OF_A_FILE)],
        )
        for number in range(count)
    ]


def text_of(language: Language, source: Source) -> str:
    callee = "shared_step" if source.type.endswith("0") else "local_step"
    body = "\n".join(language.step.format(step, callee) for step in range(_STEPS))
    functions = "\n".join(language.function.format(name, body) for name in source.functions)
    return language.file.format(source.package, source.type, functions) + "\n"


def write_workspace(root: Path, language: Language, sources: list[Source]) -> None:
    for source in sources:
        (root / source.path).parent.mkdir(parents=True, exist_ok=True)
        (root / source.path).write_text(text_of(language, source))


def write_profile(path: Path, language: Language, sources: list[Source], built_in="/build/app") -> Path:
    """Each function of these files has one sample."""
    if language.suffix == ".cs":
        writer = NettraceWriter()
        named = [(name, f"{each.package}.{each.type}") for each in sources for name in each.functions]
        for ms, address in enumerate([writer.method(*each) for each in named]):
            writer.sample(ms + 1, [address])
        path.write_bytes(writer.finish())
        return path
    places = [
        (source, name, text.count("\n", 0, at), at - text.rfind("\n", 0, at) - 1 + len(name))
        for source in sources
        for text in [text_of(language, source)]
        for name in source.functions
        for at in [text.index(f" {name}(") + 1]
    ]
    if language.frame:
        lines = (f"start;{language.frame(each.package, each.type, name)} 1\n" for each, name, _, _ in places)
        path.write_text("".join(lines))
    else:
        profile = _cpuprofile if language.suffix == ".js" else _speedscope
        path.write_text(json.dumps(profile(language, places, built_in)))
    return path


def _cpuprofile(_, places, built_in):
    frames = [
        {
            "functionName": name,
            "url": f"file://{built_in}/{each.path}",
            "lineNumber": line,
            "columnNumber": at,
        }
        for each, name, line, at in places
    ]
    nodes = [{"id": 2 + number, "parent": 1, "callFrame": frame} for number, frame in enumerate(frames)]
    root = {"id": 1, "callFrame": {"functionName": "(root)", "url": "", "lineNumber": -1}}
    times = {"startTime": 0, "endTime": 1000 * len(nodes) + 1000, "timeDeltas": [1000] * len(nodes)}
    return {"nodes": [root, *nodes], "samples": [node["id"] for node in nodes], **times}


def _speedscope(language, places, built_in):
    spelling = {".go": "{0}.{1}", ".rs": "app::{0}::{1}"}.get(language.suffix, "{1}")
    frames = [
        {"name": spelling.format(each.package, name), "file": f"{built_in}/{each.path}", "line": line + 1}
        for each, name, line, _ in places
    ]
    samples = {"samples": [[number] for number in range(len(frames))], "weights": [1] * len(frames)}
    profile = {"type": "sampled", "name": "app", "unit": "none", "startValue": 0, "endValue": len(frames)}
    schema = "https://www.speedscope.app/file-format-schema.json"
    return {"$schema": schema, "shared": {"frames": frames}, "profiles": [profile | samples]}
