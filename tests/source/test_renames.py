"""A hot function that was renamed, in the languages other than C#."""

import shutil

import pytest

from tests.source.test_messages import at_any_time, edited, why
from tests.support.paths import FIXTURES
from tests.support.sessions import session_of

LEDGER = FIXTURES / "ledger"


@at_any_time
@pytest.mark.parametrize(
    ("trace", "file", "old", "new", "was"),
    [
        ("ledger/python.speedscope.json.gz", "report.py", "def spin(", "def §whirl(", "spin"),
        ("ledger/go-cpu.pb.gz", "cart.go", "func spin(", "func §whirl(", "spin"),
        ("ledger/rust.perf.gz", "stock.rs", "pub fn count(", "pub fn §tally(", "count"),
        ("ledger/java.perf.gz", "bank/Teller.java", "void spin(", "void §whirl(", "spin"),
        (
            "ledger/java.perf.gz",
            "bank/Teller.java",
            "class Teller {",
            "class Clerk { void §spin() {}",
            "spin",
        ),
        ("ledger/c.perf.gz", "tally.c", "int depth(", "int §level_of(", "depth"),
        ("shop/node24-shop.v8.log.gz", "shop.js", "countBundles(n) {", "§ways(k) { k++;", "countBundles"),
        ("shop/node24-shop.cpuprofile.gz", "shop.js", "größe(carts) {", "§size(all, x) { x++;", "größe"),
        ("shop/node24-ts.v8.log.gz", "ts/src/main.ts", "buildBins(depth", "§bins(levels", "buildBins"),
    ],
)
def test_the_answer_names_the_function_that_lost_its_lens(tmp_path, when, trace, file, old, new, was):
    root = shutil.copytree((FIXTURES / trace).parent / "src", tmp_path / "src")
    session = edited(FIXTURES / trace, root, root / file, old, new.replace("§", ""), when)
    reason = why(session, root / file, new)
    assert was in reason
    assert "no samples" not in reason


def test_a_function_that_never_ran_is_not_tied_to_another():
    session = session_of(LEDGER / "go-cpu.pb.gz", LEDGER / "src")
    reason = why(session, LEDGER / "src/cart.go", "func §Total() {}")
    assert reason.startswith("No sampled function matches Total. Either it did not run")
