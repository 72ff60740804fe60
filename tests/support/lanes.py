"""Which tests need a quiet machine, and how the others are shared out among processes (`-n 2`)."""

from tests.support.paths import ROOT

# These hold a real program's profile against a stopwatch, or against what is planted in it.
_ALONE = (
    "tests/record/",
    "tests/formats/devtools/test_real_pages.py",
    "tests/formats/v8log/test_waits.py",
    "tests/reports/compare/test_extent.py",
    "tests/source/javascript/test_bundles.py",
    "tests/source/javascript/test_compiled.py",
)
_MEASURE_NOTHING = ("tests/record/test_privacy.py", "tests/record/test_turns.py")

# These build into vscode-client and dist, so they must take turns. They also share one VS Code.
_BUILD_THE_EXTENSION = ("tests/editor/", "tests/packaging/", "tests/test_client.py")
_LONGEST_GROUPS = ("extension", "tests/test_under_wine.py")


def needs_a_quiet_machine(item):
    return _file_of(item).startswith(_ALONE) and _file_of(item) not in _MEASURE_NOTHING


def group_of(item):
    """One process runs a whole group, so each module's fixtures are made once."""
    return "extension" if _file_of(item).startswith(_BUILD_THE_EXTENSION) else _file_of(item)


def longest_first(items):
    """Or one process would still be at a long group when the other has run out of work."""
    return sorted(items, key=lambda item: group_of(item) not in _LONGEST_GROUPS)


def _file_of(item):
    return item.path.relative_to(ROOT).as_posix()
