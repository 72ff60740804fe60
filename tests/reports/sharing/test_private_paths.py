from pathlib import Path
from types import SimpleNamespace

import pytest

from hotlens.recipes.tools import GOALS, Wish
from hotlens.reports.recipe.recipe_report import recipes
from hotlens.reports.sharing.private_paths import PrivatePaths

WORKSPACE, HOME = Path("/orders").absolute(), Path("/home/Ann Lee").absolute()
TRACE = SimpleNamespace(requests=SimpleNamespace(routes=("/orders/{id}", "POST /a/b"), paths=("/orders/7",)))
PATHS = PrivatePaths([WORKSPACE], [HOME], [TRACE])


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        (f"run {WORKSPACE / 'src' / 'app.js'}:12", "run src/app.js:12"),
        (f"({(WORKSPACE / 'my app.js').as_uri()})", "(my app.js)"),
        (f"Cannot read {HOME / 'bin' / 'a.pdb'}.", "Cannot read …/a.pdb."),
        ("/orders-old/src/app.js and '/var/lib/x.db'", "…/app.js and '…/x.db'"),
        (r"C:\Users\Ann Lee\data.db and D:\x\y.log are read", "…/data.db and …/y.log are read"),
        (r"\\server\share\a.txt \Device\HarddiskVolume2\Users\ann\b.txt", "…/a.txt …/b.txt"),
        ("file:///C:/Users/ann/app.js", "…/app.js"),
        ("main@/srv/app/x.py --out=/srv/app/y", "main@…/x.py --out=…/y"),
    ],
)
def test_an_absolute_path_is_made_relative_or_cut_to_its_name(text, shared):
    assert PATHS.out_of(text) == shared


@pytest.mark.parametrize(
    "text",
    [
        "/orders/{id} took 2 s, as did POST /a/b and /orders/7.",
        "src/a/b.js ../a/b/c.js 5 MB/s https://example.com/a/b net/http.(*conn).serve node:internal/a/b",
        "PerfView /ClrEvents:GC /KernelEvents:Default collect",
        "/proc/sys/kernel/perf_event_paranoid",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert PATHS.out_of(text) == text


def test_the_commands_that_a_remedy_quotes_stay():
    steps = [step for goal in GOALS for recipe in recipes(Wish(goal))["recipes"] for step in recipe["steps"]]
    commands = [step["command"] for step in steps if step["command"]]
    assert commands and list(map(PATHS.out_of, commands)) == commands
