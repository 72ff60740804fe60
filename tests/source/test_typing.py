"""Lenses and lines while a text is typed in: what they are, what a key costs, and what is kept."""

import gc
import random
import re
from typing import NamedTuple

import pytest

from hotlens.model.code import ClrMethod, Function, Module, ScriptFunction
from hotlens.source import pieces
from hotlens.source.index import SourceIndex
from hotlens.source.languages.csharp import outliner as csharp
from hotlens.source.languages.javascript import outline as javascript
from hotlens.source.outline import Position
from hotlens.source.text import SourceText
from hotlens.source.workspace import Workspace
from tests.source.support import RELEASE_TRACE, SHAPES
from tests.support.exchange import LEDGER
from tests.support.large_programs import csharp_program, typescript_program
from tests.support.sessions import session_of
from tests.support.shop import SHOP

TYPED = {
    ".cs": [
        "        if (x > 0) {\n            Log(items.Count(é => é.Id > 1));\n        }\n",
        '    int Half(int n)\n    {\n        return n / "{".Length;\n    }\n\n',
        "    static int[] _sizes = { 1, 2 };\n",
        "    class Inner\n    {\n        void Run() { }\n    }\n",
        "#if DEBUG\n#endif\n",
        "    /* note\n    */\n",
        "}\nclass Other\n{\n",
    ],
    ".ts": [
        "    if (x > 0) {\n      log(items.some((é) => é.id > 1));\n    }\n",
        "function half(n) {\n  return `${n / 2}\n}\n`;\n}\n\n",
        "  size() {\n    return /[{]/;\n  }\n",
        "/* note\n*/\n",
        "start();\n",
    ],
}
TYPED[".js"] = TYPED[".tsx"] = TYPED[".ts"]
RECORDED = [
    *((RELEASE_TRACE, SHAPES, path) for path in sorted((SHAPES / "src").glob("*.cs"))),
    (SHOP / "node24-shop.v8.log.gz", SHOP / "src", SHOP / "src/shop.js"),
    (SHOP / "node24-ts.v8.log.gz", SHOP / "src", SHOP / "src/ts/src/stock.ts"),
    (SHOP / "forms-tsc.v8.log.gz", SHOP / "src", SHOP / "src/forms/forms.tsx"),
]


def edited(text, suffix, draw, rounds):
    """Each text on the way through typing, pasting, cutting and moving lines. Half of it is undone."""
    for _ in range(rounds):
        before, lines = text, text.splitlines(keepends=True)
        first = draw.randrange(len(lines))
        last = first + draw.randrange(1, 12)
        head, block, tail = "".join(lines[:first]), "".join(lines[first:last]), "".join(lines[last:])
        typed, at = draw.choice(TYPED[suffix]), draw.randrange(len(text))
        steps = draw.choice(
            [
                [head + typed[:end] + block + tail for end in [*range(0, len(typed), 9), len(typed)]],
                [head + typed + block + tail],
                [head + block + block + tail],
                [head + tail, head + tail.replace("\n\n", f"\n\n{block}", 1)],
                [text[:at] + text[at + 3 :]],
            ]
        )
        yield from steps
        text = draw.choice([before, steps[-1]])


class Editing(NamedTuple):
    path: object
    workspace: Workspace
    index: SourceIndex

    def bindings(self, text):
        self.workspace.set_buffer(self.path, text)
        return self.index.bindings(self.path)


def large_program(folder, suffix, lines):
    """Opens it with made-up samples: of every function in TypeScript, and of most methods in C#."""
    path = folder / f"ledger{suffix}"
    text = (csharp_program if suffix == ".cs" else typescript_program)(lines)
    path.write_text(text, encoding="utf-8", newline="\n")
    if suffix == ".cs":
        known = "class System.Collections.Generic.Dictionary`2<class System.String,class Shop.Billing.Item>"
        signature = f"instance int64  (class System.String,{known})"
        methods = [(name, signature) for name in set(re.findall(r"Total\d+", text))]
        methods += [(f"get_{name}", "instance int64  ()") for name in set(re.findall(r"Checksum\d+", text))]
        functions = [
            Function(name, name, 0, (ClrMethod("Shop.Billing.Ledger", name, signature, 0),))
            for name, signature in sorted(methods)
        ]
    else:
        outline = javascript.outliner_for(path.name)(SourceText(text))
        declared = [each for each in outline.declarations if each.kind != javascript.CLASS]
        places = [(each.name, *outline.place(each.parameters)) for each in declared]
        functions = [
            Function(name, name, 0, script=ScriptFunction(name, line + 1, column + 1))
            for name, line, column in [*places, ("", 0, 0)]
        ]
    workspace = Workspace([folder])
    modules = [Module("Ledger") if suffix == ".cs" else Module(path.name, str(path), source=text.encode())]
    editing = Editing(path, workspace, SourceIndex(workspace, folder / "trace", functions, modules))
    assert len(editing.index.bindings(path)) == len(functions) > lines / 40
    return editing, text


def shown(session, path, text):
    session.sources.workspace.set_buffer(path, text)
    found = session.annotate(path)
    return found["lenses"], found["lineHeat"], found["caveat"]


@pytest.mark.parametrize(("trace", "root", "path"), RECORDED, ids=[each[2].name for each in RECORDED])
def test_what_is_shown_depends_on_the_text_alone(trace, root, path):
    session, original = session_of(trace, root), path.read_text(encoding="utf-8")
    draw = random.Random(path.name)
    for text in edited(original, path.suffix, draw, 12):
        found = shown(session, path, text)
        if draw.random() < 0.25:
            assert found == shown(session_of(trace, root), path, text)


@pytest.mark.parametrize("suffix", [".cs", ".ts"])
@pytest.mark.parametrize("seed", range(2))
def test_pieces_bind_as_the_whole_text_does(tmp_path, monkeypatch, suffix, seed):
    editing, original = large_program(tmp_path, suffix, 400)
    fresh, _ = large_program(tmp_path, suffix, 400)
    outline_of = csharp.outline_of if suffix == ".cs" else javascript.outliner_for(suffix)
    whole_texts, last_whole, draw = 0, original, random.Random(seed)
    for _ in range(20):
        for text in edited(last_whole, suffix, draw, 1):
            found = editing.bindings(text)
            is_whole = not outline_of(SourceText(text)).root.has_error
            fresh.workspace.drop_buffer(fresh.path)
            with monkeypatch.context() as patch:
                patch.setattr(fresh.workspace, "known_of_saved", lambda *_: None)
                if is_whole:
                    patch.setattr(pieces, "runs_in", lambda *_: [])
                assert found == fresh.bindings(text)
            whole_texts, last_whole = whole_texts + is_whole, text if is_whole else last_whole
    assert whole_texts > 5


@pytest.mark.parametrize(
    ("suffix", "before", "typed"),
    [
        (".cs", "        long total = 0;", TYPED[".cs"][0]),
        (".cs", "    public long Checksum2", TYPED[".cs"][1]),
        (".ts", "    let total = 0;", TYPED[".ts"][0]),
        (".ts", "  get checksum2", TYPED[".ts"][2]),
        (".ts", "function fold2", "function half(n) {\n  return n / 2;\n}\n\n"),
    ],
)
def test_a_key_parses_little_and_loses_no_lens(tmp_path, monkeypatch, suffix, before, typed):
    editing, text = large_program(tmp_path, suffix, 1000)
    at, parsed = text.index(before), []

    def names(now):
        lines = now.split("\n")
        return [
            (functions, lines[line][column:]) for functions, ((line, column), _), *_ in editing.bindings(now)
        ]

    expected = names(text)
    monkeypatch.setattr(pieces, "SourceText", lambda code: parsed.append(len(code)) or SourceText(code))
    monkeypatch.setattr(type(editing.workspace.current(editing.path)), "derive", only_known)
    for end in range(1, len(typed) + 1):
        parsed.clear()
        assert names(f"{text[:at]}{typed[:end].rstrip()}\n{text[at:]}\n") == expected
        assert sum(parsed) < len(text) / 8


def test_the_rest_of_a_broken_function_does_not_take_the_top_level_lens(tmp_path):
    editing, text = large_program(tmp_path, ".ts", 100)
    broken = text.replace("  return value;\n", "}\n  return value;\n", 1)
    (top_level,) = (each for each in editing.bindings(broken) if each.subject)
    assert broken.split("\n")[top_level.name_span.start.line] == "main();"


@pytest.mark.parametrize("suffix", [".cs", ".js"])
def test_a_comment_that_is_not_closed_yet_moves_no_lens_to_the_next_class(tmp_path, suffix):
    """It runs on to the end of the next comment, and hides where one class ends and the other starts."""
    void = "void " if suffix == ".cs" else ""
    filler = "".join(f"  {void}Fill{each}() {{\n    Log({each});\n  }}\n" for each in range(100))
    close = f"  {void}Close() {{\n    Log();\n  }}\n"
    first = (
        f"class First {{\n{filler}  {void}Open() {{\n    if (x) {{\n      Log();\n    }}\n  }}\n{close}}}\n"
    )
    text = f"{first}class Second {{\n  /** Note. */\n{filler}{close}}}\n".replace("Fill", "Own", 100)
    line, path = text.split("\n").index(close.split("\n")[0]), tmp_path / f"both{suffix}"
    path.write_text(text, encoding="utf-8", newline="\n")
    if suffix == ".cs":
        function = Function("Close", "Close", 0, (ClrMethod("First", "Close", "instance void  ()", 0),))
        module = Module("Both")
    else:
        function = Function("Close", "Close", 0, script=ScriptFunction("Close", line + 1, 8))
        module = Module(path.name, str(path), source=text.encode())
    workspace = Workspace([tmp_path])
    editing = Editing(path, workspace, SourceIndex(workspace, tmp_path / "trace", [function], [module]))
    assert [each.name_span.start.line for each in editing.bindings(text)] == [line]
    for typed in ("/*", "/* to do", "/**"):
        now = text.replace("if (x) {\n", f"if (x) {{\n      {typed}\n")
        assert [each.name_span.start.line for each in editing.bindings(now)] == [line + 1]


def test_a_callback_does_not_take_the_lens_of_its_deleted_twin(tmp_path):
    twin, path = "later(() => {\n  flush();\n});\n", tmp_path / "twins.js"
    text = f"load();\n{twin}save();\n{twin}"
    path.write_text(text, encoding="utf-8", newline="\n")
    functions = [Function("", "", 0, script=ScriptFunction("", line, 7)) for line in (2, 6)]
    workspace, modules = Workspace([tmp_path]), [Module(path.name, str(path), source=text.encode())]
    editing = Editing(path, workspace, SourceIndex(workspace, tmp_path / "trace", functions, modules))
    assert [each.functions for each in editing.index.bindings(path)] == [(0,), (1,)]
    assert editing.bindings(text.replace(twin, "", 1)) == []


def only_known(version, compute):
    return version.derived[compute]


def alive(kind):
    return sum(type(each) is kind for each in gc.get_objects())


@pytest.mark.parametrize(
    ("trace", "root", "path"),
    [
        (RELEASE_TRACE, SHAPES, SHAPES / "src/Closures.cs"),
        RECORDED[-2],
        (LEDGER / "go-cpu.pb.gz", LEDGER, LEDGER / "src/cart.go"),
        (LEDGER / "python.speedscope.json.gz", LEDGER, LEDGER / "src/report.py"),
    ],
    ids=["cs", "ts", "go", "py"],
)
def test_no_earlier_text_is_kept(trace, root, path):
    """Every tree belongs to an outline, which holds its text. The garbage collector need not run."""
    session, text = session_of(trace, root), path.read_text(encoding="utf-8")
    sources = session.sources
    name = sources.index.bindings(path)[-1].name_span.start
    lines = text.split("\n")

    def type_keys(count):
        for size in range(1, count + 1):
            for key in ("(", " "):
                now = "\n".join(
                    [*lines[: name.line], lines[name.line] + " " * size + key, *lines[name.line + 1 :]]
                )
                shown(session, path, now)
                for column in range(0, 40, 4):
                    sources.index.at(path, Position(name.line + 1, column))
                sources.index.explain(path, name)

    type_keys(1)
    sources.workspace.drop_buffer(path)
    shown(session, path, text)
    gc.collect()
    gc.disable()
    try:
        closed = alive(SourceText)
        type_keys(2)
        typing = alive(SourceText)
        type_keys(10)
        assert alive(SourceText) == typing
        sources.workspace.drop_buffer(path)
        assert alive(SourceText) <= closed
    finally:
        gc.enable()
