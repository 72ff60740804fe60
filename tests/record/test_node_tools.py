"""TypeScript that real loaders and test runners compile in memory, from `record` to lenses and lines."""

import shutil

import pytest

from tests.support.npm_tools import with_npm_tools
from tests.support.paths import FIXTURES
from tests.support.recording import lenses_and_lines, record
from tests.support.sessions import rows_by_name

HOT_LINES = {
    "export function spin(n: number): number {": ["for (let i = 0; i < n; i++) sum += i % 7;"],
    "export function clone(rows: Row[]): Row[] {": [
        "const text = JSON.stringify(rows);",
        "return JSON.parse(text);",
    ],
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = with_npm_tools(shutil.copytree(FIXTURES / "npm-project", tmp_path / "project"))
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "npx tsx app.ts",
        "npx ts-node app.ts",
        "npx vitest run --globals",
        "npx vitest run --globals --pool=threads",
        "npx jest",
        "node_modules/.bin/pnpm start",
    ],
)
def test_lenses_are_fresh_and_their_lines_add_up(project, command):
    recorded = record(
        project / "out", "--", *command.split(), workspace=project, npm_config_update_notifier="false"
    )
    assert (recorded.listing["exitStatus"], recorded.listing["warnings"]) == (0, [])
    assert len(recorded.listing["traces"]) == 1, "the launchers ran none of the project's code"
    assert recorded.listing["buildTools"] >= 1
    assert {"spin", "clone"} <= {name.split()[0] for name in rows_by_name(recorded.session)}
    lenses, lines = lenses_and_lines(recorded.session, project / "work.ts")
    assert not any(lens["data"]["stale"] for lens in lenses.values())
    for header, hot_lines in HOT_LINES.items():
        total = lenses[header]["data"]["total"]
        costs = [lines[text]["total"] for text in hot_lines]
        assert total > 100 and 0.9 * total <= sum(costs) <= 1.001 * total and min(costs) > 0.1 * total
