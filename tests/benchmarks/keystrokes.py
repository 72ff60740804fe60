"""Times what an editor asks after each key in a long, hot file, over LSP, and watches the server's memory."""

import gc
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.benchmarks.inputs import MissingSourceError
from tests.benchmarks.latency import Timings
from tests.benchmarks.opening import HOTLENS
from tests.support.dotnet import NO_PACKAGE_SOURCES, QUIET_SDK
from tests.support.large_programs import csharp_program, typescript_program
from tests.support.lsp_client import LspClient
from tests.support.npm_tools import node_modules
from tests.support.recording import RECORD

_LINES, _SECONDS_RECORDED = 5000, 8
_KEYS_BETWEEN_PAUSES = 40
_PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<TargetFramework>net10.0</TargetFramework><OutputType>Exe</OutputType><ImplicitUsings>enable</ImplicitUsings>
<NuGetAudit>false</NuGetAudit><UseAppHost>false</UseAppHost>
</PropertyGroup></Project>"""

# Before which line each text goes. It is typed key by key, and no bracket is closed for the typist.
_TYPED = {
    ".cs": [
        (r" +long total =", "        if (limit > 0) {\n            items.Any(x => x.Id > 1);\n        }\n"),
        (r" +/// <summary>", '    int Half(int n)\n    {\n        return n / "ab".Length;\n    }\n\n'),
    ],
    ".ts": [
        (r" +let total = 0;", "    if (limit > 0) {\n      log(items.some((x) => x.id > 1));\n    }\n"),
        (r"function fold", "function half(n: number) {\n  return `${n / 2}`;\n}\n\n"),
    ],
}  # fmt: skip


def measure_typing(inputs, runs):
    for make, name in ((_record_csharp, "Ledger.cs"), (_record_typescript, "ledger.ts")):
        project = inputs / f"typing-{Path(name).suffix[1:]}"
        if not (project / "recording/recording.json").exists():
            print(f"Making {project}", flush=True)
            shutil.rmtree(project, ignore_errors=True)
            (project / "src").mkdir(parents=True)
            make(project, project / "src" / name)
        gc.disable()  # this process's pauses are not the server's
        try:
            _measure(project, project / "src" / name, runs)
        finally:
            gc.enable()


def _record_csharp(project, source):
    source.write_text(csharp_program(_LINES, _SECONDS_RECORDED))
    source.with_suffix(".csproj").write_text(_PROJECT)
    (project / "nuget.config").write_text(NO_PACKAGE_SOURCES)
    _run(project, "dotnet", "build", "src", "-c", "Release", "-o", "bin", "--disable-build-servers")
    _run(project, *RECORD, "-o", "recording", "--", "dotnet", "bin/Ledger.dll")


def _record_typescript(project, source):
    source.write_text(typescript_program(_LINES, _SECONDS_RECORDED))
    options = "--sourceMap", "--target", "es2022", "--module", "commonjs", "--outDir", "dist"
    _run(project, "node", node_modules() / "typescript/bin/tsc", *options, source)
    _run(project, *RECORD, "-o", "recording", "--", "node", "dist/ledger.js")


def _run(project, program, *arguments):
    if not shutil.which(program):
        raise MissingSourceError(f"it needs {program}, which is absent")
    command = [shutil.which(program), *arguments]
    done = subprocess.run(command, cwd=project, env=os.environ | QUIET_SDK, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def _keys(text, suffix, runs):
    """Each is a line, a column, what is put there, and the text after that. Every round ends with a paste."""
    draw = random.Random(1)
    for _ in range(runs):
        for before, typed in _TYPED[suffix]:
            at = draw.choice([*re.finditer(f"^{before}", text, re.MULTILINE)]).start()
            pasted = _TYPED[suffix][1][1] * 8 if typed == _TYPED[suffix][1][1] else None
            for key in filter(None, [*re.findall(r"^ +|\n *|.", typed), pasted]):
                text = text[:at] + key + text[at:]
                yield *_place(text, at), key, text
                at += len(key)


def _place(text, at):
    return text.count("\n", 0, at), at - text.rfind("\n", 0, at) - 1


def _first_call(text):
    return _place(text, re.search(r"[Hh]ash\(item", text).start())


def _measure(project, source, runs):
    timings, uri = Timings(), source.as_uri()
    with tempfile.TemporaryDirectory() as cache, LspClient({"HOTLENS_CACHE_DIR": cache}) as client:
        server = psutil.Process(client.process.pid)
        client.initialize(project)
        text = client.open_document(source)
        warming = [*HOTLENS, "top", project / "recording"]
        subprocess.run(
            warming, env=os.environ | {"HOTLENS_CACHE_DIR": cache}, check=True, capture_output=True
        )
        # A source map is followed, and so its source parsed, as the trace is opened.
        with timings.of("opening from the cache, and the first lenses"):
            client.request("hotlens/open", {"path": str(project / "recording")})
            with timings.of("those lenses alone"):
                count = len(client.lenses(source))
        hot_lines = len(client.request("hotlens/lineHeat", {"uri": uri})["lines"])
        client.request("hotlens/report", {})
        fewest, memory = count, [server.memory_info().rss]
        for number, (line, column, key, now) in enumerate(_keys(text, source.suffix, runs), 1):
            place = {"line": line, "character": column}
            change = {
                "textDocument": {"uri": uri, "version": number + 1},
                "contentChanges": [{"range": {"start": place, "end": place}, "text": key}],
            }
            with timings.of("lenses after a key"):
                client.notify("textDocument/didChange", change)
                fewest = min(fewest, len(client.lenses(source)))
            shown = {"start": {"line": max(line - 75, 0), "character": 0}, "end": place | {"line": line + 75}}
            with timings.of("then inlay hints of 150 lines"):
                client.request("textDocument/inlayHint", {"textDocument": {"uri": uri}, "range": shown})
            with timings.of("then line heat"):
                client.request("hotlens/lineHeat", {"uri": uri})
            if number % _KEYS_BETWEEN_PAUSES == 0:
                with timings.of("moving the findings, in a pause"):
                    client.request("hotlens/report", {})
                with timings.of("a hover over a call, in a pause"):
                    client.at("hover", uri, *_first_call(now))
                memory.append(server.memory_info().rss)
        client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
        time.sleep(1)
        memory.append(server.memory_info().rss)
    print(f"Typing in {source.name}: {count:,} lenses (never under {fewest:,}), {hot_lines:,} hot lines")
    timings.show()
    before, *during, after = (f"{each / 1e6:.0f}" for each in memory)
    print(f"Resident MB: {before}; each {_KEYS_BETWEEN_PAUSES} keys {' '.join(during)}; closed {after}")
