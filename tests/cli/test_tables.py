"""Tables fit a terminal without losing anything, and pipes get plain UTF-8."""

import os
import re
import subprocess
import sys
from collections import Counter

import pytest
from rich.cells import cell_len

from hotlens import Filter
from hotlens.cli.tables import print_result, printing
from hotlens.cli.tables.function_cells import FunctionCell, file_ends
from hotlens.cli.tables.printing import print_paragraph, print_table
from tests.support.command_line import hotlens
from tests.support.paths import CHECKOUT, FIXTURES, ORDERS
from tests.support.sessions import session_of, session_of_bytes

SERVICE = CHECKOUT / "healthy.nettrace.gz"
FIGURE = re.compile(r"(?<![\w.])[~<+-]?\d[\d.,]*(?:%| ms\b| s\b| [KMG]?B\b)")


@pytest.fixture
def printed(monkeypatch, capsys):
    """What `show` prints on a terminal of that width, or without one in a pipe."""

    def print_on(width, show, *arguments):
        with monkeypatch.context() as patch:
            if width:
                patch.setattr(sys.stdout, "isatty", lambda: True)
                patch.setenv("COLUMNS", str(width))
                patch.setenv("TERM", "xterm")
            show(*arguments)
        return re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)

    return print_on


@pytest.mark.parametrize(
    ("trace", "commands"),
    [
        (SERVICE, ["lines", "stacks", "tree", "timeline", "threads", "requests", "waterfall", "startup"]),
        (FIXTURES / "gc/pauses.etl", ["gc", "explain", "heap", "info", "symbols"]),
        (FIXTURES / "events/activities.nettrace", ["events"]),
        (ORDERS / "cpu-gc.nettrace", ["diff"]),
    ],
    ids=["service", "gc", "events", "diff"],
)
def test_a_terminal_gets_every_figure_within_its_width(printed, trace, commands):
    session = session_of(trace, trace.parent)
    for command in commands:
        baseline = [session_of(ORDERS / "slower.nettrace.gz")] if command == "diff" else []
        result = getattr(session, command)(*baseline)
        figures = Counter(FIGURE.findall(printed(None, print_result, command, result, session)))
        for width in (80, 120):
            text = printed(width, print_result, command, result, session)
            assert [line for line in text.splitlines() if cell_len(line) > width and "`" not in line] == []
            assert not figures - Counter(FIGURE.findall(text)), (command, width)


def test_overloads_and_namesakes_stay_apart_and_others_lose_their_parameters(printed):
    parameters = "HttpContext, CancellationToken, IReadOnlyList<KeyValuePair<string, object>>"
    shorts = [f"Cart.Add({parameters}, int)", f"Cart.Add({parameters}, long)", f"Cart.Drop({parameters})"]
    cells = [FunctionCell(f"Shop.{short}", short) for short in shorts]
    cells += [FunctionCell(f"{space}.Job.Run()", "Job.Run()", f"src/{space}/Job.cs:3") for space in "AB"]
    cells += [FunctionCell("名" * 400, "名" * 400)]
    text = printed(60, print_table, ("Self", "Function"), [("1.0 s", cell) for cell in cells])
    assert max(map(cell_len, text.splitlines())) <= 60
    rows = [" ".join(row.split()) for row in text.split("1.0 s")[1:]]
    assert rows[:5] == [
        *shorts[:2],
        "Cart.Drop(…)",
        "A.Job.Run() src/A/Job.cs:3",
        "B.Job.Run() src/B/Job.cs:3",
    ]


def test_a_short_place_keeps_the_folders_that_tell_its_file():
    places = ["src/a/Job.cs:1", "src/b/Job.cs:2", "src/a/Cart.cs:3", "lib/rules/index.js:4", "index.js:5"]
    assert file_ends(places) == ["a/Job.cs:1", "b/Job.cs:2", "Cart.cs:3", "rules/index.js:4", "index.js:5"]


def test_a_command_in_a_paragraph_stays_on_one_line(printed):
    command = f"`dotnet-trace collect {'--flag ' * 9}--end`"
    text = printed(30, print_paragraph, f"- To see what it waited 12.5 ms for, record with {command}.")
    assert text.splitlines() == ["- To see what it waited", "  12.5 ms for, record with", f"  {command}."]


def test_plain_top_begins_with_the_workspaces_code_and_a_chosen_sort_does_not():
    text = hotlens("top", SERVICE, cwd=CHECKOUT).stdout
    causes, _, hottest = text.partition("All code, by self cost")
    rows = session_of(SERVICE, CHECKOUT).top(Filter(), sort="caused", limit=10)["functions"]
    assert re.findall(r"src/\S+", causes) == [row["place"] for row in rows]
    assert "libcoreclr.so!?" in hottest and max(map(len, text.splitlines())) <= 160
    assert "Caused" not in hotlens("top", SERVICE, "--sort", "self", cwd=CHECKOUT).stdout


def test_without_its_source_top_begins_with_the_code_outside_the_runtime(tmp_path):
    text = hotlens("top", SERVICE, cwd=tmp_path).stdout
    assert re.search(r"─\n *20% +759 ms +759 ms +Checkout\.Orders\.Compute\(int\)\n", text)


def test_a_group_is_not_taken_for_the_function_of_its_id(printed):
    session = session_of(ORDERS / "cpu-gc.nettrace", ORDERS)
    results = {
        "top": {**session.top(group="module"), "causes": []},
        "diff": session.diff(session, group="module"),
    }
    for command, result in results.items():
        text = printed(None, print_result, command, result, session)
        assert "  Orders\n" in text and ".cs:" not in text


def test_a_pipe_gets_utf8_in_any_locale_and_may_close_early():
    command = [sys.executable, "-m", "hotlens", "top", ORDERS / "cpu-gc.nettrace"]
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    assert "───".encode() in subprocess.check_output(command, env=environment, cwd=ORDERS)
    for flags in ([], ["--json"]):
        reading, writing = os.pipe()
        os.close(reading)
        done = subprocess.run([*command, *flags], stdout=writing, stderr=subprocess.PIPE, cwd=ORDERS)
        os.close(writing)
        assert (done.returncode, done.stderr) == (1, b"")


def test_a_deep_stack_lays_out_each_function_once(printed, tmp_path, monkeypatch):
    session = session_of_bytes(f"main;{'parse;visit;' * 1000}leaf 3\n".encode(), tmp_path)
    laid_out, fit = [], printing.fitted_functions
    monkeypatch.setattr(
        printing, "fitted_functions", lambda cells, *room: laid_out.extend(cells) or fit(cells, *room)
    )
    lines = printed(None, print_result, "stacks", session.stacks(), session).splitlines()
    assert lines[3:] == ["  leaf", *["  visit", "  parse"] * 1000, "  main"]
    assert len(laid_out) == 4
