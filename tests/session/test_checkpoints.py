"""Whatever happens at a checkpoint, later answers are those of a fresh session."""

import random
from contextlib import contextmanager, suppress

import pytest
import tree_sitter_javascript
from tree_sitter import Language, Parser, Query

from hotlens.checkpoints import at_checkpoint, without_checkpoints
from hotlens.reports.lenses.sources import Sources
from hotlens.session.session import Session
from hotlens.source import parsing
from hotlens.source.workspace import Workspace
from tests.support.exchange import LEDGER
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import parsed

SHOP = FIXTURES / "shop"
PROGRAMS = {
    "C#": (ORDERS / "cpu-gc.nettrace", ORDERS, "src/Pricing/PriceEngine.cs"),
    "C++": (LEDGER / "cpp.perf.gz", LEDGER, "src/books.cpp"),
    "Python": (LEDGER / "python.speedscope.json.gz", LEDGER, "src/report.py"),
    "TypeScript": (SHOP / "node24-ts.v8.log.gz", SHOP / "src", "ts/src/main.ts"),
    "a bundle": (SHOP / "bundle.cpuprofile.gz", SHOP / "src", "ts/src/main.ts"),
}


class Stop(BaseException):
    pass


@contextmanager
def doing(at_counts):
    """Each function is called at the checkpoint of its number. Yields a list with one item for each."""
    passed = []

    def attend():
        passed.append(None)
        if act := at_counts.get(len(passed)):
            with without_checkpoints():
                act()

    token = at_checkpoint.set(attend)
    try:
        with suppress(Stop):
            yield passed
    finally:
        at_checkpoint.reset(token)


def stop():
    raise Stop


@pytest.mark.parametrize("program", PROGRAMS)
def test_work_that_is_overtaken_or_stopped_leaves_no_trace(program):
    path, root, file = PROGRAMS[program]
    trace, draw = parsed(path), random.Random(1)

    def fresh():
        return Session(trace, Sources(trace, path, Workspace([root])))

    def answers(session):
        return session.lines(), session.top(own_first=True), session.annotate(root / file), session.health()

    with doing({}) as passed:
        expected = answers(fresh())
    assert expected[2]["lenses"]
    for _ in range(20):
        session = fresh()
        overtaken = round(len(passed) ** draw.random())
        stopped = overtaken + draw.choice([0, 1, 2, 5, len(passed)])
        with doing({overtaken: lambda session=session: session.annotate(root / file), stopped: stop}):
            assert answers(session) == expected
        assert answers(session) == expected


def test_a_large_text_is_parsed_in_stretches_to_the_same_tree(monkeypatch):
    language = Language(tree_sitter_javascript.language())
    query = Query(language, "[(function_declaration) (arrow_function)] @found")
    data = "".join(f"function f{n}() {{ return ['é🔥', x => {n}]; }}\n" for n in range(60)).encode() + b"}{ ("

    def found():
        root = parsing.parsed(language, data)
        return str(root), sorted(
            (each.start_byte, each.text) for each in parsing.captured(query, root, "found")
        )

    expected = found()
    assert (expected[0], len(expected[1])) == (str(Parser(language).parse(data).root_node), 120)
    monkeypatch.setattr(parsing, "_LARGE_BYTES", 0)
    for stretch in (7, 45, 1000):
        monkeypatch.setattr(parsing, "_STRETCH_BYTES", stretch)
        with doing({}) as passed:
            assert found() == expected
        assert len(passed) >= 2 * len(data) // stretch
    with doing({2: stop}) as passed:
        found()
    assert len(passed) == 2
