"""Chooses the tests of `python3 dev.py test --quick`.

Most of the full run goes on child processes, and on trying one test with many inputs. So the quick run has
the first case of each test that starts no process, and the tests marked `quick`. A folder that would have no
test keeps its first, so no layer drops out.
"""

import ast
import functools

from tests.support.paths import ROOT

_NEVER = ("editor", "packaging")  # these install the product first
_START_A_PROCESS = {"subprocess", "open_trace", "load_trace", "require", "kernel_sampler"}


def quick_tests(items):
    first_cases = {}
    for item in items:
        if item.path.parent.name not in _NEVER and not item.get_closest_marker("corpus"):
            first_cases.setdefault((item.path, item.originalname), item)
    chosen = {item for item in items if item.get_closest_marker("quick")}
    chosen |= {item for item in first_cases.values() if not _starts_a_process(item)}
    for item in first_cases.values():
        if not any(each.path.parent == item.path.parent for each in chosen):
            chosen.add(item)
    return chosen


def _starts_a_process(item):
    """Itself, or by way of the helpers and fixtures that it names."""
    files = (item.path, *item.path.parent.glob("conftest.py"))
    reached, new = set(), {(file, name) for file in files for name in (item.originalname, *item.fixturenames)}
    while new:
        reached |= new
        new = {used for file, name in new for used in _uses(file).get(name, ())} - reached
    return any(name in _START_A_PROCESS for _, name in reached)


@functools.cache
def _uses(file):
    """For each function, class and imported helper of a file, the (file, name) of all that it refers to."""
    uses = {}
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            uses[node.name] = {(file, each.id) for each in ast.walk(node) if isinstance(each, ast.Name)}
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("tests."):
            source = ROOT / f"{node.module.replace('.', '/')}.py"
            uses |= {each.name: {(source, each.name)} for each in node.names if source.exists()}
    return uses
