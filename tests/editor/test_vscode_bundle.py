"""The extension that carries its own Python."""

import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.editor.code_server import without_python_or_index
from tests.editor.conftest import package
from tests.editor.tools import require
from tests.support.paths import FIXTURES
from tools.package.targets import this_machine

TRACE = "cpu-gc.nettrace"
OTHER_TRACES = [
    "etl/orders-huffman.etl",
    "etl/reuse-lznt1.etl",
    "recording-v1",
    "checkout/healthy.nettrace.gz",
]
MISLEADING = {"PYTHONHOME": "/absent", "PYTHONPATH": "/absent", "NUMBA_CPU_NAME": "znver2", "NUMBA_OPT": "x"}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there are readers compiled and run")


def test_it_needs_no_python_index_or_compiling(start_vscode, open_window, orders, tmp_path):
    require("micromamba")
    vsix = package(tmp_path / "platform.vsix", "--target", this_machine().name)
    environment = without_python_or_index(tmp_path) | MISLEADING
    vscode = start_vscode(vsix, **environment)
    bundle = vscode.bundle

    # Cut short, as by a disk that filled up during the install.
    [library] = bundle.glob("lib/libssl.so.?")
    library.write_bytes((whole := library.read_bytes())[:1000])
    window = open_window(vscode, orders)
    window.choose_trace(TRACE)
    expect(window.notification(f"{library.name} is missing or has changed")).to_contain_text(
        "install it again"
    )
    expect(window.notifications).to_have_count(1)

    library.write_bytes(whole)
    window = open_window(vscode, orders)
    window.open_trace(TRACE)
    window.open_file("PriceEngine.cs")
    expect(window.lenses.first).to_contain_text("CPU")
    assert vscode.environments == []
    vscode.stop()

    def hotlens(*arguments):
        command = [bundle / "bin/python3", "-I", "-m", "hotlens", *arguments]
        return subprocess.run(command, env=environment | {"LANG": "C.UTF-8"}, capture_output=True, text=True)

    for trace in OTHER_TRACES:
        assert json.loads(hotlens("top", FIXTURES / trace, "--json").stdout)["functions"]
    shipped = {file.name for file in bundle.glob("**/hotlens/compiled/*/*.nbc")}
    used = {file.name for file in bundle.glob("**/__pycache__/kernels-*/*.nbc")}
    assert used and used <= shipped

    printed = hotlens("record", "--output", tmp_path / "recorded", "--", "/usr/bin/env").stdout
    passed_on = dict(line.partition("=")[::2] for line in printed.splitlines())
    assert {name: passed_on[name] for name in passed_on if name.startswith(("PYTHON", "NUMBA"))} == MISLEADING
    # That one loads the recorder's own script.
    assert [name for name, value in passed_on.items() if str(bundle) in value] == ["NODE_OPTIONS"]
