"""Lenses in C, C++, Python, Go, Rust and Java."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hotlens import Filter, open_trace
from hotlens.model.code import Function, Module, Origin
from hotlens.source.index import SourceIndex
from hotlens.source.outline import Position
from hotlens.source.workspace import Workspace
from tests.support.exchange import LEDGER, lens_lines, opened
from tests.support.paths import ROOT
from tests.support.sessions import rows_by_name, session_of

ALWAYS_IN_BOOKS = {9, 15, 20, 21, 25, 26, 44}


@pytest.mark.parametrize(
    ("profile", "source", "lines"),
    [
        # The workspace has two `main`s, and overloads look alike without parameters or lines.
        ("c.perf.gz", "tally.c", {7, 10, 16}),
        ("cpp.perf.gz", "books.cpp", ALWAYS_IN_BOOKS),
        ("cpp-mangled.perf.gz", "books.cpp", ALWAYS_IN_BOOKS | {27, 31, 33}),
        ("cpp-lines.perf.gz", "books.cpp", ALWAYS_IN_BOOKS | {27, 31, 33, 39}),
        ("rust.perf.gz", "stock.rs", {14, 23, 27, 30, 36, 42}),
        ("go-cpu.pb.gz", "cart.go", {15, 22, 25, 36, 42}),
        ("java.perf.gz", "bank/Teller.java", {8, 13, 15, 18, 20, 24, 29}),
        ("python.speedscope.json.gz", "report.py", {7, 15, 19, 20, 27, 36, 41}),
        ("folded/python.folded.gz", "report.py", {7, 15, 19, 20, 27, 36, 41}),
        ("folded/austin.folded.gz", "report.py", {7, 15, 19, 20, 27, 36, 41}),
    ],
)
def test_real_profiles(profile, source, lines):
    session = session_of(LEDGER / profile, LEDGER)
    found = {path: set(lens_lines(session, path)) for path in (LEDGER / "src").rglob("*.*")}
    assert {path: each for path, each in found.items() if each} == {LEDGER / "src" / source: lines}


def bound(folder, files, *origins, module="", **options):
    """For each origin the file and line of its lens, or None; and the index."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    functions = [
        Function("f", "f", 0, origin=each if isinstance(each, Origin) else Origin(each)) for each in origins
    ]
    index = SourceIndex(Workspace([folder], **options), folder / "trace", functions, [Module("app", module)])
    places = map(index.locate, range(len(functions)))
    return [
        each and f"{each.path.relative_to(folder).as_posix()}:{each.span.start.line + 1}" for each in places
    ], index


GRID = """\
namespace geo { class API Grid {
  public: int *at(int i) const { return 0; }
  int *at(size_t i, const char *name) { return 0; }
  Grid(const Size &size) {}
  void operator()(long long n) { auto f = [] { }; }
  friend struct Other;
}; }
using namespace geo; using namespace std;
void Grid::draw(std::vector<int> &points, void (*done)(int)) {}
namespace { static void sort() {} }
BEGIN_NAMESPACE(util);
int helper() { return 1; }
"""


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("public: int * __cdecl geo::Grid::at(int)const __ptr64", 2),
        ("geo::Grid::at(unsigned long, char const*)", 3),
        ("geo::Grid::at(double) const", None),
        ("geo::Grid::at", None),
        ("geo::Grid::Grid(geo::Size const&)", 4),
        ("geo::Grid::Grid(geo::Grid const&)", None),
        ("geo::Grid::operator()(__int64)", 5),
        ("geo::Grid::draw(std::vector<int, std::allocator<int> >&, void (*)(int))", 9),
        ("other::Grid::draw", None),
        ("`anonymous namespace'::sort", 10),
        ("std::sort<int*>", None),
        ("sort@plt", None),
        ("util::helper", None),
        (Origin("util::helper", r"C:\agent\src\grid.cpp", 12), 12),
        (Origin("`geo::Grid::operator()'::`2'::<lambda_1>::operator()", "grid.cpp", 5), 5),
        (Origin("geo::Grid::operator()::<lambda_0f3a>::operator()", "grid.cpp", 5), 5),
        (Origin("geo::Grid::at", "src/grid.cpp", 3), 3),
        (Origin("helper", "/usr/include/grid.cpp", 12), None),
    ],
)
def test_cpp_names(name, line, tmp_path):
    assert bound(tmp_path, {"src/grid.cpp": GRID}, name)[0] == [line and f"src/grid.cpp:{line}"]


DECORATED = """\
namespace geo GEO_VISIBILITY(default) {
GEO_BEGIN_VERSION
template <typename T> struct Grid {
  GEO_NODISCARD GEO_DEPRECATED("use (at)")
  inline T cell(int i) const GEO_NOEXCEPT_IF(is_cheap<T>::value)
  { return 0; }
  Grid(int n) GEO_LOCKS(mutex) : cells(n) {}
};
GEO_API DWORD_PTR GEO_CALL count(int n) { return 0; }
DWORD_PTR
total(int n) { return 0; }
GEO_END_VERSION
}
"""


def test_macros_that_decorate_declarations(tmp_path):
    names = (
        "geo::Grid<int>::cell(int) const",
        "geo::Grid<int>::Grid(int)",
        "geo::count(int)",
        "geo::total(int)",
    )
    assert bound(tmp_path, {"a.tcc": DECORATED}, *names)[0] == [f"a.tcc:{line}" for line in (5, 7, 9, 11)]


def test_a_namesake_that_does_not_parse_leaves_a_doubt(tmp_path):
    source = "int size(Row row) { return 1; }\nint size(Column c) throws(Error, 1 +) %% { return 2; }\n"
    origins = "size", Origin("size", "a.cpp", 1), Origin("size", "a.cpp", 2)
    places, index = bound(tmp_path, {"a.cpp": source}, *origins)
    assert places == [None, "a.cpp:1", None]
    assert [each.stale for each in index.bindings(tmp_path / "a.cpp")] == [False]


def test_an_implicit_constructor_is_no_sign_of_an_edit(tmp_path):
    source = "template <class T> struct Box {};\ntemplate <> struct Box<int> {\n  Box() {}\n};\nvoid f() {}\n"
    origins = Origin("Box<char>::Box()", "a.cpp", 1), Origin("f()", "a.cpp", 5)
    places, index = bound(tmp_path, {"a.cpp": source}, *origins)
    assert places == [None, "a.cpp:5"]
    assert [each.stale for each in index.bindings(tmp_path / "a.cpp")] == [False]


def test_the_lines_of_another_build_settle_nothing(tmp_path):
    built = "void f(int) {}\nvoid f(long) {}\nvoid g() {}\n"
    checksum = f"md5:{hashlib.md5(built.replace(chr(10), chr(13) + chr(10)).encode()).hexdigest()}"
    origins = Origin("f", "a.cpp", 2, checksum), Origin("g", "a.cpp", 3, checksum)
    assert bound(tmp_path, {"a.cpp": built}, *origins)[0] == ["a.cpp:2", "a.cpp:3"]
    places, index = bound(tmp_path, {"a.cpp": f"\n{built}"}, *origins)
    assert places == [None, "a.cpp:4"]
    assert [each.stale for each in index.bindings(tmp_path / "a.cpp")] == [True]


def test_a_system_librarys_function_is_not_the_workspaces(tmp_path):
    files = {"io.c": "static int read(void) { return 0; }"}
    for module, place in (
        ("/lib/x86_64-linux-gnu/libc.so.6", None),
        ("[kernel.kallsyms]", None),
        ("/srv/app", "io.c:1"),
    ):
        assert bound(tmp_path, files, "read", module=module)[0] == [place]


def test_files_of_one_name(tmp_path):
    files = {"a/util.py": "def run(): pass\n", "b/util.py": "def run(): pass\n"}
    assert bound(tmp_path, files, Origin("run", "/srv/b/util.py", 1))[0] == ["b/util.py:1"]
    assert bound(tmp_path, files, Origin("run", "/usr/lib/python3.11/util.py", 1))[0] == [None]
    places, index = bound(tmp_path, files, Origin("run", "/srv/util.py", 1))
    assert places == [None]
    assert "pathMap" in index.explain(tmp_path / "a/util.py", Position(0, 5)).reason
    assert bound(tmp_path, files, Origin("run", "/srv/util.py", 1), path_map={"/srv": "a"})[0] == [
        "a/util.py:1"
    ]


def test_python_names_without_their_class(tmp_path):
    source = "class A:\n  def run(self):\n    pass\nclass B:\n  def run(self):\n    pass\n"
    files = {"jobs.py": source}
    assert lens_lines(opened(tmp_path, "main;run (jobs.py:6) 4\n", files), tmp_path / "jobs.py") == {5: 4}
    both = opened(tmp_path, "main;run (jobs.py:3) 1\nmain;run (jobs.py:6) 4\n", files)
    assert lens_lines(both, tmp_path / "jobs.py") == {}


def test_rust_in_a_package(tmp_path):
    files = {
        "Cargo.toml": '[package]\nname = "my-shop"\n',
        "src/cart/mod.rs": "pub struct Cart;\nimpl Cart {\n async fn pay(&self) {}\n}\n"
        "fn f() { m!(|| 1); let _ = || 2; }",
        "src/show.rs": "use crate::cart::Cart;\nimpl fmt::Display for Cart {\n fn fmt(&self) {}\n}",
    }
    expected = {
        "my_shop::cart::Cart::pay::{{closure}}": "src/cart/mod.rs:3",
        "<my_shop::cart::Cart>::pay::{closure#0}": "src/cart/mod.rs:3",
        "<my_shop::cart::Cart as core::fmt::Display>::fmt": "src/show.rs:3",
        "my_shop::show::<impl core::fmt::Display for my_shop::cart::Cart>::fmt": "src/show.rs:3",
        "<my_shop::cart::Cart as core::fmt::Debug>::fmt": None,
        "other::cart::Cart::pay": None,
        "my_shop::cart::f::{{closure}}": None,
        Origin("my_shop::show::impl$0::fmt", r"D:\shop\src\show.rs", 3): "src/show.rs:3",
    }
    assert bound(tmp_path, files, *expected)[0] == list(expected.values())


def test_a_dependency_s_file_is_not_the_workspace_s_of_the_same_path(tmp_path):
    files = {"src/error.rs": "impl Error { fn new() {} }"}
    origins = [
        Origin("anyhow::error::Error::new", "/home/me/.cargo/registry/src/index/anyhow-1.0/src/error.rs", 1),
        Origin("core::error::Error::new", "/rustc/0123/library/core/src/error.rs", 9),
    ]
    for origin in origins:
        assert bound(tmp_path, files, origin)[0] == [None]
    assert bound(tmp_path, files, Origin("shop::error::Error::new", "/ci/src/error.rs", 1))[0] == [
        "src/error.rs:1"
    ]


def test_rust_references_and_default_methods(tmp_path):
    source = """struct Cart;
    impl Display for Cart { fn fmt(&self) {} }
    impl<'a> IntoIterator for &'a Cart { fn into_iter(self) {} }
    impl IntoIterator for Cart { fn into_iter(self) {} }
    trait Priced { fn total(&self) {} }"""
    expected = {
        "<shop::Cart as core::fmt::Display>::fmt": "shop.rs:2",
        "<&shop::Cart as core::fmt::Display>::fmt": None,
        "<&shop::Cart as core::iter::IntoIterator>::into_iter": "shop.rs:3",
        "<shop::Cart as core::iter::IntoIterator>::into_iter": "shop.rs:4",
        Origin("<shop::Cart as shop::Priced>::total", "shop.rs", 5): "shop.rs:5",
    }
    assert bound(tmp_path, {"shop.rs": source}, *expected)[0] == list(expected.values())


def test_java_overloads_are_compared_as_erased(tmp_path):
    source = """class Tree<N extends Node<N> & Cloneable> {
      <S> void accept(Visitor<S> visitor, S state) {}
      <S> void accept(Walker<S> walker, S state) {}
      void add(N node) {}
      <T> void add(T value) {}
    }"""
    names = (
        "accept(Visitor, java.lang.Object)",
        "accept(Walker, java.lang.Object)",
        "add(Node)",
        "add(Object)",
    )
    places = bound(tmp_path, {"Tree.java": source}, *(f"void Tree.{name}" for name in names))[0]
    assert places == [f"Tree.java:{line}" for line in (2, 3, 4, 5)]


def test_go_without_files(tmp_path):
    files = {"go.mod": "module example.com/shop\n", "json/read.go": "package json\nfunc Decode() {}\n"}
    places = bound(tmp_path, files, "example.com/shop/json.Decode", "encoding/json.Decode")[0]
    assert places == ["json/read.go:2", None]


def test_java_as_async_profiler_spells_it(tmp_path):
    source = """package a.b;
    class Shop {
      void pay(int cents) {}
      void pay(String... memos) {}
      void open() { new Thread() {
        public void run() {} }; }
      void close() { each(() -> 1, () -> 2); }
    }"""
    expected = {
        "a/b/Shop.pay(I)V": "Shop.java:3",
        "a/b/Shop.pay([Ljava/lang/String|)V": "Shop.java:4",
        "a/b/Shop.pay": None,
        "a.b.Shop.open": "Shop.java:5",
        "a/b/Shop$1.run": "Shop.java:6",
        "a/b/Shop.lambda$close$0": None,
        "x/Shop.open": None,
    }
    assert bound(tmp_path, {"Shop.java": source}, *expected)[0] == list(expected.values())


def test_lenses_and_lines_follow_edits():
    session, path = session_of(LEDGER / "python.speedscope.json.gz", LEDGER), LEDGER / "src/report.py"
    before, text = lens_lines(session, path), path.read_text()
    session.sources.workspace.set_buffer(path, "\n" * 12 + text)
    assert lens_lines(session, path) == {line + 12: samples for line, samples in before.items()}
    session.sources.workspace.set_buffer(path, text.replace("class Receipt", "class Bill"))
    assert set(before) - set(lens_lines(session, path)) == {27}
    session.sources.workspace.set_buffer(path, text.replace("total = 0", "total = ('''"))
    assert set(lens_lines(session, path)) >= {7}


def test_a_lens_has_the_figures_of_its_row_and_a_call_has_a_hover():
    session, path = session_of(LEDGER / "go-cpu.pb.gz", LEDGER), LEDGER / "src/cart.go"
    assert lens_lines(session, path)[15] == rows_by_name(session)["main.spin"]["totalSamples"]
    target = session.sources.index.at(path, Position(42, 3))
    assert [session.trace.functions[each[0]].name for each in target.candidates] == ["main.spin"]


def test_a_doubt_is_explained():
    index = session_of(LEDGER / "cpp.perf.gz", LEDGER).sources.index
    assert "+srcline" in index.explain(LEDGER / "src/books.cpp", Position(30, 16)).reason


def test_only_the_grammar_that_is_needed_loads():
    script = (
        "import sys, hotlens; session = hotlens.open_trace('go-cpu.pb.gz'); session.top(own_first=True);"
        "print([name for name in ('c', 'cpp', 'go', 'java', 'python', 'rust')"
        " if f'tree_sitter_{name}' in sys.modules])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=LEDGER, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "['go']"


def test_py_spy_puts_lenses_on_hotlens_itself(tmp_path):
    py_spy = shutil.which("py-spy", path=Path(sys.executable).parent)
    if py_spy is None or sys.platform == "darwin":
        pytest.skip("py-spy is missing, or needs root")
    script = (
        "import time, hotlens; session = hotlens.open_trace('go-cpu.pb.gz'); end = time.time() + 1\n"
        "while time.time() < end: session.top()"
    )
    profile = tmp_path / "own.json"
    command = [py_spy, "record", "-f", "speedscope", "-o", profile, "--", sys.executable, "-c", script]
    done = subprocess.run(command, cwd=LEDGER, capture_output=True, text=True, check=False)
    if not profile.exists():
        pytest.skip(f"py-spy cannot sample here: {done.stderr.strip()[:200]}")
    session = open_trace(profile, workspace=ROOT)
    annotated = session.annotate(ROOT / "analysis/hotlens/session/session.py")
    lenses = {
        annotated["lines"][each["range"]["start"]["line"]].split("(")[0].strip(): each
        for each in annotated["lenses"]
    }
    assert lenses["def top"]["data"]["total"] == rows_by_name(session)["Session.top"]["total"] > 0
    assert not lenses["def top"]["data"]["stale"]


def test_a_file_that_the_listing_missed_is_own_code_once_it_has_lenses(tmp_path):
    _, index = bound(tmp_path, {}, Origin("tally"))
    assert index.own_functions() == set()
    (tmp_path / "tally.c").write_text("int tally(void) { return 1; }")
    assert len(index.bindings(tmp_path / "tally.c")) == 1
    assert index.own_functions() == {0}


@pytest.mark.parametrize("is_edited_first", [True, False])
def test_a_renamed_hot_function_is_not_said_to_have_no_samples(is_edited_first, tmp_path):
    before, after = "def weigh():\n  pass\n", "def measure():\n  pass\n"
    session = opened(tmp_path, "main;weigh (a.py:2) 9\n", {"a.py": after if is_edited_first else before})
    session.sources.workspace.set_buffer(tmp_path / "a.py", after)
    reason = session.sources.why_no_lens(session.profile(Filter()), tmp_path / "a.py", Position(0, 5))
    assert "weigh" in reason and "has no samples" not in reason
