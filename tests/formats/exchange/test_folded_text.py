import pytest

from hotlens import Filter
from tests.support.exchange import lens_lines, opened
from tests.support.sessions import folded_stacks, note_codes, rows_by_name


def self_costs(session):
    return {name: row["self"] for name, row in rows_by_name(session).items() if row["self"]}


def test_exponents(tmp_path):
    session = opened(tmp_path, "main;load;parse_row 1.2e+06\nmain;load 2.5E5\nmain;save 54000.\n")
    assert self_costs(session) == {"parse_row": 1_200_000, "load": 250_000, "save": 54_000}


@pytest.mark.parametrize(
    "counts",
    [
        ("0.0014", "0.0004", "0.0002"),
        ("7e-12", "2e-12", "1e-12"),
        (".2333333333", ".0666666667", ".0333333333"),
    ],
)
def test_small_fractions_keep_their_shares(counts, tmp_path):
    costs = self_costs(opened(tmp_path, "main;save {}\nmain;load {}\nmain;scan {}\n".format(*counts)))
    shares = {name: cost / sum(costs.values()) for name, cost in costs.items()}
    assert shares == pytest.approx({"save": 0.7, "load": 0.2, "scan": 0.1}, abs=1e-4)


def test_a_second_count_on_every_line_is_a_differential_file(tmp_path):
    text = "main;load;parse_row 40 10\nmain;gone 7 0\nmain;save;parse_row 25 25\n"
    session = opened(tmp_path, text)
    assert (self_costs(session), "interpreted" in note_codes(session)) == ({"parse_row": 35}, True)
    numbered = opened(tmp_path, "main;stage 1 10\nmain;stage 2 5\nmain;save 3\n")
    assert (self_costs(numbered), note_codes(numbered)) == (
        {"stage 1": 10, "stage 2": 5, "save": 3},
        {"no-times"},
    )


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("main;save 1,200", "skipped-cost"),
        ("main;save -4", "skipped-cost"),
        ("main;save 12ms", "skipped-cost"),
        ("main;sa", "skipped-cost"),
        ("Profile written.", "unknown-records"),
    ],
)
def test_a_skipped_cost_is_a_warning(line, code, tmp_path):
    assert note_codes(opened(tmp_path, f"main;load 5\nmain;scan 3\n{line}\n")) == {"no-times", code}


@pytest.mark.parametrize(
    "name",
    [
        "kiln/Oven.heat(Ljava/lang/String;)V",
        "kiln/Oven.mix(I[Ljava/util/List;JLkiln/A$B;)Ljava/lang/String;",
        "Lkiln/Oven;::heat",
        "<[[u8; 4]; N] as Sum>::sum",
        "hash<[u8;32]>",
        "void f(T, U) [with T = int; U = long]",
    ],
)
def test_a_separator_inside_a_name(name, tmp_path):
    session = opened(
        tmp_path, f"main;{name};leaf 2\nmain;{name} 3\nmain;other 1\nmain;other 1\nmain;other 1\n"
    )
    assert {row["name"]: row["total"] for row in session.top()["functions"]} == {
        "main": 8,
        name: 5,
        "leaf": 2,
        "other": 3,
    }


def test_a_function_without_a_name_starts_with_a_space(tmp_path):
    run, nameless = "node;run /srv/a.js:3:13", " /srv/a.js:9:20"
    rows = rows_by_name(
        opened(tmp_path, f"{run};{nameless};weigh /srv/a.js:1:15 8\n{run};{nameless} 5\n{run} 2\n")
    )
    assert (rows["run"]["total"], [rows["(anonymous) (a.js:9)"][each] for each in ("self", "total")]) == (
        15,
        [5, 13],
    )


@pytest.mark.parametrize(
    "command", ["python -c import x;x.go()", 'python -c a="b";go("c");d', "python -c import x\nn = 5\nx.go()"]
)
def test_py_spy_s_command_lines_and_empty_stacks(command, tmp_path):
    parent = 'process 70:"python a.py"'
    child = f'{parent};process 71:"{command}";thread (71): Main;go (x.py:2) 4'
    session = opened(tmp_path, f"{parent};thread (0x7F01);mix (a.py:3) 7.0\n{child}\n 3\n")
    assert folded_stacks(session) == {"mix": 7, "go": 4, "[no stack]": 3}
    assert folded_stacks(session, Filter(process=71)) == {"go": 4}


@pytest.mark.parametrize("label", ["[{name} tid={tid}]", "{name}-40/{tid}"])
def test_thread_labels_are_threads(label, tmp_path):
    main, pool = label.format(name="main", tid=41), label.format(name="pool-1", tid=42)
    session = opened(
        tmp_path,
        f"{main};a/B.run_[0];a/B.heat_[j] 5\n{main};a/B.run_[0];a/B.heat_[i] 3\n{pool};a/B.heat_[1] 4\n",
    )
    assert [(each.tid, each.name) for each in session.trace.threads] == [(41, "main"), (42, "pool-1")]
    assert folded_stacks(session) == {"a/B.run;a/B.heat": 8, "a/B.heat": 4}


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("kiln.Oven.cool:{}", "kiln.Oven.cool"),
        ("kiln/Oven.go:{}_[j]", "kiln/Oven.go"),
        ("kiln.Oven.cool:3@{}", "kiln.Oven.cool"),
        ("cool+0x{}", "cool"),
        ("cool+{}", "cool"),
        ("cool:/src/oven.c:{}", "cool"),
        ("cool - lib/oven.rb:{}", "cool"),
    ],
)
def test_a_line_or_an_offset_makes_no_second_row(label, name, tmp_path):
    assert self_costs(opened(tmp_path, f"main;{label.format(13)} 4\nmain;{label.format(14)} 4\n")) == {
        name: 8
    }


def test_line_suffixes_give_a_lens_and_commands_keep_their_numbers(tmp_path):
    files = {"Oven.java": "package kiln;\nclass Oven {\n int cool(int by) {\n  by++;\n  return by;\n }\n}\n"}
    session = opened(
        tmp_path, "main:7;kiln.Oven.cool:4 4\nmain:8;kiln.Oven.cool:5 4\nkworker/0:1;f 1\n", files
    )
    assert lens_lines(session, tmp_path / "Oven.java") == {3: 8}
    assert folded_stacks(session) == {"main;kiln.Oven.cool": 8, "kworker/0:1;f": 1}
