"""A damaged kernel cache or a full disk fails no load. Shipped kernels hold wherever they are. A copy
of the package runs, with a cache of its own."""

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

    def run(*arguments, cwd=tmp_path, **variables):
        environment = {**os.environ, "PYTHONPATH": str(cwd), "PYTHONDONTWRITEBYTECODE": "1", **variables}
        command = [sys.executable, "-c", ASK, *arguments]
        return subprocess.check_output(command, cwd=cwd, env=environment, text=True).strip()

    return run


def test_a_damaged_cache_is_rebuilt_but_a_damaged_trace_leaves_it(ask, tmp_path):
    assert [ask("2"), ask("0"), ask("2")] == ["4 compiled", "refused", "4 loaded"]
    for file in tmp_path.rglob("*.nb[ci]"):
        file.write_bytes(file.read_bytes()[:40])
    assert [ask("2") for _ in range(3)] == ["4 compiled", "4 compiled", "4 loaded"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_kernels_that_cannot_be_saved_still_run(ask, tmp_path):
    assert ask("2", "full") == "4 compiled"
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the user's cache")
def test_shipped_kernels_load_after_a_move_whatever_can_be_written(ask, tmp_path):
    (tmp_path / "hotlens/compiled").mkdir()
    assert ask("2") == "4 compiled"
    [kernels] = tmp_path.glob("hotlens/store/__pycache__/kernels-*")
    kernels.rename(tmp_path / "hotlens/compiled" / kernels.name)
    moved = shutil.copytree(tmp_path / "hotlens", tmp_path / "moved/hotlens", copy_function=shutil.copyfile)
    # A file in a folder's place refuses root too.
    (moved / "store/__pycache__").rmdir()
    (blocked := moved / "store/__pycache__").touch()
    theirs = {"NUMBA_CPU_NAME": "znver2", "NUMBA_DISABLE_JIT": "1"}
    assert ask("2", cwd=moved.parent, XDG_CACHE_HOME=str(blocked), **theirs) == "4 loaded"

    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert ask("2", cwd=moved.parent, **cache) == "4 loaded"
    copies = list(tmp_path.glob("cache/**/*.nb[ci]"))
    assert len(copies) == 4
    for file in copies:  # as `hotlens cache --clear` does
        file.unlink()
    assert ask("2", cwd=moved.parent, **cache) == "4 loaded"


def test_a_library_that_does_not_load_is_named_as_the_cause(ask, tmp_path):
    (tmp_path / "numba.py").write_text("raise OSError('llvmlite.dll is in use\\nand so on')")
    assert ask("2") == (
        "a file of hotlens itself is damaged or locked (llvmlite.dll is in use). "
        "Try again, then install hotlens again"
    )
