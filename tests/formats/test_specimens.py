import subprocess
import sys

from tests.support.paths import FIXTURES

KERNELS_USED = """
import sys, tempfile
from pathlib import Path
from numba.core.dispatcher import Dispatcher
from hotlens.store.formats import known_formats
from hotlens.store.parsing import parse_trace

def used():
    modules = [module for name, module in sys.modules.items() if name.startswith("hotlens")]
    kernels = {each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)}
    return {(kernel.py_func.__name__, str(types)) for kernel in kernels for types in kernel.signatures}

with tempfile.TemporaryDirectory() as folder:
    for known in known_formats():
        Path(folder, "specimen").write_bytes(known.specimen())
        parse_trace(Path(folder, "specimen"))
prepared = used()
for path in sys.argv[1:]:
    parse_trace(Path(path))
print(len(prepared) > 20, sorted(used() - prepared))
"""


def test_after_prepare_no_fixture_needs_another_kernel():
    traces = [path for suffix in ("etl", "nettrace", "cpuprofile") for path in FIXTURES.rglob(f"*.{suffix}")]
    traces += [FIXTURES / "page/panel.json.gz", FIXTURES / "engines/kiln.heapprofile"]
    assert len(traces) > 10
    traces.append(FIXTURES / "checkout/healthy.nettrace.gz")
    traces += [path for suffix in ("perf", "folded", "pb") for path in FIXTURES.rglob(f"*.{suffix}.gz")]
    printed = subprocess.check_output([sys.executable, "-c", KERNELS_USED, *traces], text=True)
    assert printed.strip() == "True []"
