import dataclasses
import random

import pytest

from hotlens.model import function_table
from hotlens.model.code import ClrMethod, Deoptimization, Function, Origin, ScriptFunction
from hotlens.model.function_table import FunctionTable
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.symbols.symbols_report import FoundSymbols
from hotlens.session.session import new_session
from hotlens.source.workspace import Workspace
from hotlens.store.cache_file import unpack_trace
from tests.fuzz.questions import packed
from tests.support.sessions import session_of_bytes


def some_functions(draw):
    def text():
        return draw.choice(["", "a", "größe", "x" * 300])

    def number():
        return draw.randrange(1000)

    def function():
        method = ClrMethod(text(), text(), text(), number(), draw.random() < 0.5, draw.random() < 0.5)
        lost = (Deoptimization(text(), text(), text(), number()),) * draw.randrange(2)
        script = ScriptFunction(text(), number(), number(), lost, draw.choice([None, (), ((1, 2),)]))
        origin = Origin(text(), text(), number(), text(), number())
        kinds = (method,) * draw.randrange(3), draw.choice([None, script]), draw.choice([None, origin])
        return Function(text(), text(), draw.randrange(-1, 5), *kinds)

    return [function() for _ in range(draw.randrange(12))]


def as_stored(table):
    """A copy of its fields, so that nothing is unpacked yet."""
    return dataclasses.replace(table)


@pytest.mark.parametrize("seed", range(20))
def test_functions_come_back_as_they_were_given(seed):
    draw = random.Random(seed)
    first, more = some_functions(draw), some_functions(draw)
    table, whole = as_stored(FunctionTable.of(first)).followed_by(more), first + more
    assert list(table) == list(as_stored(table)) == whole
    assert [as_stored(table)[row] for row in range(-len(whole), len(whole))] == whole + whole
    assert list(as_stored(table)[1::2]) == whole[1::2]
    assert table.names == [each.name for each in whole]
    assert dict(table.among(table.is_script)) == {row: each for row, each in enumerate(whole) if each.script}
    assert table.is_managed.tolist() == [bool(each.clr_methods) for each in whole]


def test_a_table_holds_every_field_of_a_function_and_its_origin():
    """`_details` and `_unpack` name them one by one."""
    assert (len(dataclasses.fields(Function)), len(dataclasses.fields(Origin))) == (6, 5)


def test_top_unpacks_only_the_functions_that_it_shows(tmp_path, monkeypatch):
    text = "".join(f"main;work{number} {number + 1}\n" for number in range(500))
    stored, made = unpack_trace(packed(session_of_bytes(text.encode(), tmp_path).trace)), []
    monkeypatch.setattr(function_table, "Function", lambda *each: made.append(each) or Function(*each))
    session = new_session(
        FoundSymbols(stored, stored), Sources(stored, tmp_path / "trace", Workspace([tmp_path]))
    )
    assert session.top(limit=3)["functions"][0]["name"] == "work499"
    assert not session.sources.index.own_functions()
    assert len(made) == 3


def test_the_functions_of_scripts_outside_the_workspace_stay_packed(tmp_path, monkeypatch):
    text = "".join(
        f"main;JS:*work{each} /srv/m{each % 7}.js:{each + 2}:5 {each % 9 + 1}\n" for each in range(99)
    )
    whole = session_of_bytes(text.encode(), tmp_path)
    stored, made = unpack_trace(packed(whole.trace)), []
    monkeypatch.setattr(function_table, "Function", lambda *each: made.append(each) or Function(*each))
    session = new_session(
        FoundSymbols(stored, stored), Sources(stored, tmp_path / "trace", Workspace([tmp_path]))
    )
    assert not session.sources.index.own_functions()
    assert session.top(limit=15)["functions"] == whole.top(limit=100)["functions"][:15]
    assert len(made) == 15
