"""The trace view words a number as the server does, so that a table and a lens never seem to differ."""

import json
import random
import subprocess

import pytest

import dev
from hotlens.reports.compare.labels import format_change
from hotlens.wording.units import format_moment, format_value
from tests.editor.tools import require

CALL_EACH = """
const { outputFiles } = require("esbuild").buildSync(
    { entryPoints: ["webview/format.ts"], format: "iife", globalName: "page", write: false });
const page = new Function(`${outputFiles[0].text}; return page`)();
const calls = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(calls.map(([name, values]) => page[name](...values))));
"""
ON_THE_SERVER = {"formatValue": format_value, "formatMoment": format_moment, "formatChange": format_change}


@pytest.mark.usefixtures("vsix")
def test_the_page_and_the_server_word_figures_alike():
    chance = random.Random(1)
    edges = [0, 1, 0.005, 0.125, 0.165, 0.995, 12.25, 99.95, 999.5, 206_500, 999_499, 999_500, 5e15]
    numbers = edges + [round(10 ** chance.uniform(-3, 13), chance.randrange(4)) for _ in range(500)]
    changes = [0, -1, -0.999, -0.993, 0.0001, -0.0001, 0.0095, 0.125, 25]
    changes += [chance.uniform(-1, 1) for _ in range(200)]
    calls = [
        *(("formatValue", [n, unit]) for n in [None, *numbers] for unit in ("ms", "bytes", "exceptions")),
        *(("formatMoment", [number]) for number in numbers),
        *(("formatChange", [change]) for change in changes),
    ]
    output = subprocess.check_output(
        [require("node"), "-e", CALL_EACH], cwd=dev.CLIENT, input=json.dumps(calls), text=True
    )
    assert json.loads(output) == [ON_THE_SERVER[name](*values) for name, values in calls]
