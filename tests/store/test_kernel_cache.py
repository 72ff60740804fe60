"""A damaged kernel cache or a full disk fails no load. A copy of the package runs, with a cache of its
own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hotlens

TWO_KERNELS = """
from hotlens.binary.kernel import kernel, lean_kernel
from hotlens.errors import TraceError
from hotlens.store.child import send

@lean_kernel
def inner(number):
    return 6 // number

@kernel
def outer(number):
    return inner(number) + 1

def run(output, number):
    try:
        send(stage=f"{outer(number)} {'loaded' if outer.stats.cache_hits else 'compiled'}", done=0)
    except Exception:
        raise TraceError("refused") from None
"""
ASK = """
import sys, threading
from hotlens.store.children import run_child
if "full" in sys.argv:
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))
job = {"task": "two_kernels", "output": "unused", "number": int(sys.argv[1])}
try:
    run_child(job, lambda stage, done: print(stage), threading.Event())
except Exception as error:
    print(error)
"""


@pytest.fixture
def ask(tmp_path):
    package = tmp_path / "hotlens"
    shutil.copytree(Path(hotlens.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "store/two_kernels.py").write_text(TWO_KERNELS)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    return lambda *arguments: subprocess.check_output(
        [sys.executable, "-c", ASK, *arguments], cwd=tmp_path, env=environment, text=True
    ).strip()


def test_a_damaged_cache_is_rebuilt_but_a_damaged_trace_leaves_it(ask, tmp_path):
    assert [ask("2"), ask("0"), ask("2")] == ["4 compiled", "refused", "4 loaded"]
    for file in tmp_path.rglob("*.nb[ci]"):
        file.write_bytes(file.read_bytes()[:40])
    assert [ask("2") for _ in range(3)] == ["4 compiled", "4 compiled", "4 loaded"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_kernels_that_cannot_be_saved_still_run(ask, tmp_path):
    assert ask("2", "full") == "4 compiled"
    assert not list(tmp_path.rglob("*.nbc"))
