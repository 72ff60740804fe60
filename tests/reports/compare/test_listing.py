"""Searching, grouping and sorting the changes."""

import pytest

from tests.support.command_line import hotlens_json
from tests.support.paths import ORDERS
from tests.support.sessions import session_of

BEFORE, AFTER = ORDERS / "cpu-gc.nettrace", ORDERS / "slower.nettrace.gz"


@pytest.fixture(scope="module")
def sides():
    return session_of(BEFORE, ORDERS), session_of(AFTER, ORDERS)


def changes(sides, limit=10**6, **options):
    return sides[1].diff(sides[0], basis="total", limit=limit, **options)


def test_a_search_and_only_my_code_leave_out_rows_and_change_none(sides):
    every = changes(sides, fail_above=10)
    found = changes(sides, search="QUOTE engine", fail_above=10)
    assert (
        found["functions"] == [row for row in every["functions"] if "PriceEngine.Quote" in row["name"]] != []
    )
    assert found["regressions"] == every["regressions"]
    assert changes(sides, search="quote engine", limit=1)["functionCount"] == len(found["functions"])
    assert changes(sides, search="nowhere")["functions"] == []
    mine = changes(sides, only_mine=True)["functions"]
    assert {row["module"] for row in mine} == {"Orders"}
    assert all(row in every["functions"] for row in mine)


@pytest.mark.parametrize("group", ["module", "namespace"])
def test_a_group_has_the_cost_that_each_trace_gives_it(sides, group):
    rows = changes(sides, group=group)["functions"]
    for side, field in zip(sides, ("before", "after"), strict=True):
        costs = {row["name"]: row["total"] for row in side.top(group=group, limit=10**6)["functions"]}
        assert {row["name"]: row[field] for row in rows if row[field]} == {
            name: cost for name, cost in costs.items() if cost
        }
    assert rows[0]["name"].startswith("Orders") and rows[0]["significant"]
    assert not any(row["significant"] for row in sides[0].diff(sides[0], group=group)["functions"])
    mine = changes(sides, group=group, only_mine=True)["functions"]
    assert mine and not any(row["name"].startswith("System") for row in mine)


@pytest.mark.parametrize("sort", ["before", "after", "change"])
def test_the_rows_are_the_first_of_all_in_either_direction(sides, sort):
    def figure(row):
        return float("inf") if row[sort] is None and row["before"] == 0 else row[sort]

    figures = sorted(each for each in map(figure, changes(sides)["functions"]) if each is not None)
    assert list(map(figure, changes(sides, 5, sort=sort)["functions"])) == figures[:-6:-1]
    assert list(map(figure, changes(sides, 5, sort=sort, reverse=True)["functions"])) == figures[:5]


def test_the_command_takes_the_same_options():
    options = "--group", "namespace", "--search", "orders.", "--sort", "name", "--reverse"
    rows = hotlens_json("diff", BEFORE, AFTER, *options)["functions"]
    assert [row["name"] for row in rows] == ["Orders.Storage", "Orders.Pricing"]
