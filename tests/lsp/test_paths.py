"""Unusual paths and encodings change no lens, on the command line and over LSP."""

import codecs
import gzip
import os
import shutil
import subprocess
import sys
import unicodedata
from pathlib import PureWindowsPath
from urllib.parse import quote

import pytest

from hotlens_lsp import server
from tests.support.command_line import hotlens, hotlens_json
from tests.support.lsp_client import LspClient
from tests.support.paths import FIXTURES
from tests.support.sessions import session_of
from tests.support.shop import SHOP

ODD = "my café 项目 Ж 🔥 #1 50%25 a+b;c&d [x]"

STORES = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}
PROGRAMS = [
    ("orders", "cpu-gc.nettrace", "src/Pricing/PriceEngine.cs"),
    ("shop", "node24-shop.v8.log.gz", "src/shop.js"),
    ("shop", "bundle.cpuprofile.gz", "src/ts/src/stock.ts"),
    ("ledger", "python.speedscope.json.gz", "src/report.py"),
    ("ledger", "go-cpu.pb.gz", "src/cart.go"),
    ("ledger", "cpp-lines.perf.gz", "src/books.cpp"),
]
_TEXT_SUFFIXES = (".cs", ".csproj", ".js", ".ts", ".map", ".py", ".go", ".cpp")


def copy_of(program, root, store):
    shutil.copytree(FIXTURES / program, root)
    for path in root.rglob("*"):
        if path.suffix in _TEXT_SUFFIXES:
            path.write_bytes(store(path.read_text("utf-8")))
    return root


def lenses_of(program, trace, source):
    root = FIXTURES / program
    lenses = session_of(root / trace, root).annotate(root / source)["lenses"]
    assert lenses
    return [(lens["range"], lens["title"]) for lens in lenses]


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize(("program", "trace", "source"), PROGRAMS)
def test_every_language_in_every_encoding(program, trace, source, store, tmp_path):
    root = copy_of(program, tmp_path / ODD, STORES[store])
    lenses = session_of(root / trace, root).annotate(root / source)["lenses"]
    assert [(lens["range"], lens["title"]) for lens in lenses] == lenses_of(program, trace, source)


@pytest.mark.parametrize(
    "folder",
    [ODD, pytest.param("caf\udce9", marks=pytest.mark.skipif(sys.platform != "linux", reason="no UTF-8"))],
)
def test_the_command_line_and_the_server_in_an_odd_folder(folder, tmp_path):
    program, trace, source = PROGRAMS[0]
    root = copy_of(program, tmp_path / folder, STORES["utf-16"])
    trace_path, expected = (root / trace).rename(root / f"{folder}.nettrace"), lenses_of(*PROGRAMS[0])
    cache = {"HOTLENS_CACHE_DIR": str(tmp_path / f"{folder} cache")}
    shown = hotlens_json("annotate", trace_path, source, cwd=root)
    assert [(lens["range"], lens["title"]) for lens in shown["lenses"]] == expected
    # As a pipe is on Windows.
    done = hotlens("export", trace_path, "-o", root / f"{folder}.folded", PYTHONIOENCODING="ascii", **cache)
    assert (done.returncode, (root / f"{folder}.folded").exists()) == (0, True), done.stderr

    with LspClient(cache) as client:
        client.initialize(root)
        assert client.request("hotlens/open", {"path": trace_path.as_uri()})["path"] == str(trace_path)
        # Neovim escapes less than VS Code does.
        sparing = "file://" + quote(os.fsencode((root / source).as_posix()), "/:+;&")
        for uri in ((root / source).as_uri(), sparing) if os.name != "nt" else [(root / source).as_uri()]:
            lenses = client.request("textDocument/codeLens", {"textDocument": {"uri": uri}})
            assert [(lens["range"], lens["command"]["title"]) for lens in lenses] == expected
        # Some editors send the mark as part of the text.
        text = "\ufeff" + (root / source).read_bytes().decode("utf-16")
        client.open_document(root / source, text)
        assert client.lenses(root / source) == lenses
        found = client.request("hotlens/neighbours", {"function": lenses[0]["data"]["id"]})
        assert found["function"]["location"]["uri"] == (root / source).as_uri()
        assert client.command("showHotStacks")["uri"].startswith((tmp_path / f"{folder} cache").as_uri())


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/My%20caf%C3%A9/a%23.cs", r"C:\My café\a#.cs"),
        ("file:///C:/项目/a.cs", r"C:\项目\a.cs"),
        ("file://C:/a.cs", r"C:\a.cs"),
        ("FILE://localhost/d:/a.cs", r"D:\a.cs"),
        ("file://wsl.localhost/Debian/a.cs", r"\\wsl.localhost\Debian\a.cs"),
    ],
)
def test_the_uris_of_windows(uri, path):
    assert PureWindowsPath(server.path_text(uri)) == PureWindowsPath(path)


@pytest.mark.parametrize(
    "recorded",
    [r"C:\\Users\\José M\\项目\\Café.js", "file:///c:/Users/Jos%C3%A9%20M/%E9%A1%B9%E7%9B%AE/Caf%C3%A9.js"],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])  # macOS may store an accent apart from its letter
def test_a_path_recorded_on_windows_finds_its_file_and_not_a_namesake(recorded, form, tmp_path):
    profile = gzip.decompress((SHOP / "node24-shop.cpuprofile.gz").read_bytes()).decode()
    (trace := tmp_path / "trace").write_text(profile.replace("file:///srv/shop/shop.js", recorded), "utf-8")
    right, other = (
        tmp_path / unicodedata.normalize(form, f"{at}/项目/café.js") for at in ("josé m", "jose m")
    )
    for path in (right, other):
        path.parent.mkdir(parents=True)
        shutil.copy(SHOP / "src/shop.js", path)
    session = session_of(trace, tmp_path)
    expected = lenses_of("shop", "node24-shop.cpuprofile.gz", "src/shop.js")
    assert [lens["range"] for lens in session.annotate(right)["lenses"]] == [at for at, _ in expected]
    assert session.annotate(other)["lenses"] == []


_BUSY = "{ let x = 0; for (const end = Date.now() + 150; Date.now() < end; ) x += Math.sin(x); return x; }"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize("suffix", [".cjs", ".mjs"])
@pytest.mark.parametrize("flag", ["--prof", "--cpu-prof"])
def test_what_node_records_of_an_odd_path_and_a_first_line_after_a_mark(flag, suffix, tmp_path):
    script = tmp_path / ODD / f"größe, 大{suffix}"
    script.parent.mkdir()
    text = f"const é = '🔥'; function größe() {_BUSY} const 大 = () => {_BUSY};\nfunction last() {_BUSY}\n"
    text += "größe(); 大(); last();\n"
    script.write_bytes(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    subprocess.run(["node", flag, script], cwd=tmp_path, check=True)
    (trace,) = (path for path in tmp_path.iterdir() if path.is_file())
    lenses = session_of(trace, tmp_path).annotate(script)["lenses"]
    lines = [line.encode("utf-16-le") for line in text.splitlines()]
    named = {
        lines[start["line"]][2 * start["character"] : 2 * end["character"]].decode("utf-16-le")
        for start, end in (lens["range"].values() for lens in lenses)
    }
    assert named >= {"größe", "大", "last"}
    assert not any(lens["data"]["stale"] for lens in lenses)
