"""Among many files, few are parsed, a save redoes little, and the answers are those of a fresh look."""

import os
import random
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from hotlens.cli.main import commands
from hotlens.model.code import Function, Module, Origin
from hotlens.source import listing, word_index
from hotlens.source.index import SourceIndex
from hotlens.source.languages.csharp.skimming import ANY_TYPE, GLOBAL_USINGS, pick, skim
from hotlens.source.paths import Namesakes, shared_tail
from hotlens.source.text import SourceText
from hotlens.source.workspace import Workspace
from hotlens.store.parsing import parse_trace
from tests.benchmarks.workspaces import LANGUAGES, namesakes, text_of, write_profile, write_workspace
from tests.source.support import open_methods
from tests.support.paths import FIXTURES, ORDERS


@pytest.fixture
def work(monkeypatch):
    """Counts the folders and files that are read. Times are trusted at once."""
    counts = Counter()

    def count(owner, name, kind):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: counts.update([kind]) or function(*given))

    count(listing, "_names_in", "folders")
    count(word_index, "read_bytes", "scanned")
    count(Workspace, "saved", "taken in")
    monkeypatch.setattr(listing, "_COARSEST_CLOCK_NS", -(10**12))
    return counts


def index_of(root, profile):
    trace, workspace = parse_trace(profile), Workspace([root])
    return workspace, SourceIndex(workspace, profile, trace.functions, trace.modules), len(trace.functions)


@pytest.mark.parametrize("name", LANGUAGES)
def test_only_sampled_namesakes_are_taken_in_and_a_save_reads_one_folder(name, tmp_path, work):
    language, root = LANGUAGES[name], tmp_path / "src"
    write_workspace(root, language, sources := namesakes(language, 200))
    workspace, index, count = index_of(root, write_profile(tmp_path / "profile", language, sources[:3]))
    own = index.own_functions()
    assert {index.locate(each).path for each in own} == {root / each.path for each in sources[:3]}
    assert len(own) == 24 and own == set(filter(index.is_own, range(count)))
    assert work["taken in"] < 100

    work.clear()
    (saved := root / sources[100].path).write_text(text_of(language, sources[100]) + "\n")
    workspace.files_changed([saved])
    assert index.own_functions() == own
    assert (work["folders"], work["taken in"]) == (1, 0) and work["scanned"] <= 1


def test_namesakes_that_fit_alike_are_told_apart_by_their_functions(tmp_path, work):
    language, root = LANGUAGES["Python"], tmp_path / "src"
    write_workspace(root, language, sources := namesakes(language, 100))
    (root / "twin").mkdir()
    (root / "twin/__init__.py").write_text(text_of(language, sources[1]))
    moved = [each._replace(path=f"other{at}/__init__.py") for at, each in enumerate(sources[:2])]
    _, index, _ = index_of(root, write_profile(tmp_path / "profile", language, moved))
    assert {index.locate(each).path for each in index.own_functions()} == {root / sources[0].path}
    assert work["taken in"] < 30


def test_of_many_programs_only_that_of_the_module_is_parsed(tmp_path, work):
    for name in ["App", *(f"Tool{number}" for number in range(50))]:
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.csproj").write_text("<Project/>")
        (tmp_path / name / "Program.cs").write_text("class Program { static void Main() {} }")
    opened = open_methods(tmp_path, ("Program", "Main", "void  ()"))
    assert opened.index.locate(0).path == tmp_path / "App/Program.cs"
    assert work["taken in"] < 20 and not opened.lenses("Tool1/Program.cs")

    (tmp_path / "Tool1/Tool1.csproj").write_text("<AssemblyName>App</AssemblyName>")
    opened.workspace.files_changed([tmp_path / "Tool1/Tool1.csproj"])
    assert opened.index.locate(0) is None


@pytest.mark.parametrize(
    ("text", "is_rival"),
    [
        ("int g() {\n  step(1);\n  return step(f(2)) + a.step(3);\n}", False),
        ("int steps(int n) {}\nint mystep(int n) {}", False),
        ("int step(int n) {}", True),
        ("/* It adds. */\nstatic int\nstep(int n) {}", True),
        ("int\n  step (int n)\n{ return step(n); }", True),
        ("\ufeffint *step(int n) { /* é */ }", True),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_only_calls_a_function_is_not_parsed(tmp_path, work, text, is_rival, encoding):
    (tmp_path / "a.c").write_text("int step(int n) {}")
    (tmp_path / "b.c").write_text(text, encoding)
    functions = [Function("step", "step", 0, origin=Origin("step"))]
    index = SourceIndex(Workspace([tmp_path]), tmp_path / "trace", functions, [Module("app")])
    assert (index.is_own(0), work["taken in"]) == (not is_rival, 1 + is_rival)


@pytest.mark.parametrize("name", ["C", "C#", "JavaScript", "Python"])
def test_after_files_come_and_go_the_answers_are_those_of_a_fresh_index(name, tmp_path, work):
    language, root, draw = LANGUAGES[name], tmp_path / "src", random.Random(1)
    sources = namesakes(language, 24)
    write_workspace(root, language, sources[3:])
    profile = write_profile(tmp_path / "profile", language, sources[:5])
    workspace, index, count = index_of(root, profile)
    for _ in range(25):
        source = draw.choice(sources[:6])
        source = source._replace(path=draw.choice(["", "", "copy/"]) + source.path)
        if (path := root / source.path).exists():
            path.unlink()
        else:
            write_workspace(root, language, [source])
        os.utime(path.parent, ns=(0, draw.randrange(10**18)))  # the clock may not have ticked
        workspace.files_changed([draw.choice([path, root / "other"])])
        fresh = index_of(root, profile)[1]
        assert list(map(index.locate, range(count))) == list(map(fresh.locate, range(count)))
        assert index.own_functions() == fresh.own_functions()


def test_the_word_index_finds_all_that_skimming_csharp_does(tmp_path):
    odd = [
        "class /* c */ A {}",
        "class\n// c\nB {}",
        "record struct @C;",
        "class Übung {}",
        "enum 中 {}",
        "Run();",
    ]
    odd += ["global  using X;", "// c\nusing X;\nreturn 1;", "[assembly: A]\nusing Y = Z;\nclass\tD {}"]
    for number, text in enumerate(odd):
        (tmp_path / f"{number}.cs").write_text(text, "utf-8")
    paths = [*tmp_path.iterdir(), *FIXTURES.rglob("*.cs")]
    index = word_index.WordIndex(pick)
    index.update(list(map(str, paths)))
    for path in paths:
        skimmed = skim(SourceText(path.read_text("utf-8", "replace")))
        assert all(str(path) in index.files_with(name, ANY_TYPE) for name in skimmed.type_names)
        assert not skimmed.global_usings or str(path) in index.files_with(GLOBAL_USINGS)
    assert len(index.files_with("PriceEngine")) < len(paths) / 4


def test_the_closest_namesakes_are_those_with_the_longest_shared_tail():
    draw = random.Random(1)

    def some_path():
        return "/".join(("", *draw.choices("abAé", k=draw.randrange(5)), "mod.rs"))

    for _ in range(200):
        paths, recorded = [Path(some_path()) for _ in range(8)], some_path()
        most, found = max(shared_tail(recorded, each) for each in paths), Namesakes(paths).closest(recorded)
        assert (found.shared, found.paths) == (
            most,
            [each for each in paths if shared_tail(recorded, each) == most],
        )


@pytest.mark.parametrize(("command", "lists"), [("info", False), ("health", True)])
def test_info_does_not_list_the_workspace(tmp_path, monkeypatch, command, lists):
    listed, names_in = [], listing._names_in
    monkeypatch.setattr(listing, "_names_in", lambda *given: listed.append(given[0]) or names_in(*given))
    done = CliRunner().invoke(
        commands, [command, str(ORDERS / "cpu-gc.nettrace"), "--workspace", str(tmp_path)]
    )
    assert (done.exit_code, str(tmp_path.resolve()) in listed) == (0, lists)
