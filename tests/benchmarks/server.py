"""Times the server in large workspaces, with large edits, and behind long requests."""

import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.benchmarks.latency import Timings
from tests.benchmarks.opening import HOTLENS
from tests.benchmarks.workspaces import (
    FUNCTIONS_OF_A_FILE,
    LANGUAGES,
    namesakes,
    unlike_files,
    write_profile,
    write_workspace,
)
from tests.support.lsp_client import LspClient, LspError

_MANY_FILES, _NAMESAKES, _SAMPLED = 50_000, 3000, 50
_SETTLED_SECONDS = 3  # files that were written just now would be looked at again after each save


def _made(inputs, name, language, sources, sampled):
    """The workspace and its profile, which are written once."""
    root = inputs / f"{name}{language.suffix}"
    profile = root.with_name(f"{root.name}-{len(sampled)}.profile")
    if not root.exists():
        write_workspace(unfinished := root.with_name(f"unfinished-{root.name}"), language, sources)
        unfinished.rename(root)
        time.sleep(_SETTLED_SECONDS)
    if not profile.exists():
        write_profile(profile, language, sampled)
    subprocess.run([*HOTLENS, "info", profile], cwd=root, check=True, stdout=subprocess.DEVNULL)
    return root, profile


@contextmanager
def _editor(root, **environment):
    with LspClient(environment) as client:
        client.initialize(root)
        client.request("hotlens/recipe")
        yield client


def _first_lenses(client, profile, file):
    client.request("hotlens/open", {"path": str(profile)})
    client.open_document(file)
    lenses = client.lenses(file)
    assert len(lenses) == FUNCTIONS_OF_A_FILE, f"{file} has {len(lenses)} lenses"
    return lenses


def _save(client, file):
    client.notify("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}})


def measure_many_files(inputs, runs, names=tuple(LANGUAGES)):
    timings = Timings()
    for name in names:
        sources = unlike_files(LANGUAGES[name], _MANY_FILES)
        root, profile = _made(inputs, "many", LANGUAGES[name], sources, sources[:: _MANY_FILES // _SAMPLED])
        for source in sources:  # as a checkout that is worked on, it is in the system's cache
            (root / source.path).read_bytes()
        for _ in range(runs):
            with _editor(root) as client:
                with timings.of(f"{name}: opening and first lenses"):
                    _first_lenses(client, profile, root / sources[0].path)
                with timings.of(f"{name}: lenses after another file's save"):
                    _save(client, root / sources[1].path)
                    client.lenses(root / sources[0].path)
    print(f"{_MANY_FILES:,} files, {_SAMPLED} of them sampled")
    timings.show()


def measure_namesakes(inputs, runs, names=("Python", "JavaScript", "Rust", "C#", "Go")):
    timings = Timings()
    for name in names:
        language = LANGUAGES[name]
        sources = namesakes(language, _NAMESAKES)
        root, profile = _made(inputs, "namesakes", language, sources, sources[:: _NAMESAKES // _SAMPLED])
        for _ in range(runs):
            with _editor(root) as client:
                with timings.of(f"{language.common_name}: opening, first lenses and own functions"):
                    _first_lenses(client, profile, root / sources[0].path)
                    client.request("hotlens/hotFunctions", {"ownFirst": True})
                with timings.of(f"{language.common_name}: both after another file's save"):
                    _save(client, root / sources[1].path)
                    client.lenses(root / sources[0].path)
                    client.request("hotlens/hotFunctions", {"ownFirst": True})
    print(f"{_NAMESAKES:,} files of one name, {_SAMPLED} of them sampled")
    timings.show()


def measure_replace_all(inputs, runs):
    language, timings = LANGUAGES["C#"], Timings()
    sources = namesakes(language, 1)
    root, profile = _made(inputs, "one", language, sources, sources)
    file = root / sources[0].path
    text = file.read_text() + "// total += Step(items[total], weights[total % 16]); é\n" * 5000
    spans = [[{"line": line, "character": at} for at in (3, 8)] for line in range(5000, 100, -4)][:1000]
    changes = [{"range": {"start": start, "end": end}, "text": "count"} for start, end in spans]
    with _editor(root) as client:
        client.open_document(file, text)
        for case in ("with no trace", "with a trace open"):
            for version in range(runs):
                document = {"uri": file.as_uri(), "version": version + 2}
                with timings.of(f"1,000 ranges in 5,000 lines, {case}"):
                    client.notify(
                        "textDocument/didChange", {"textDocument": document, "contentChanges": changes}
                    )
                    client.lenses(root / "Other.cs")
            client.request("hotlens/open", {"path": str(profile)})
    timings.show()


def measure_waiting(inputs, runs):
    """The long requests parse 3,000 sampled files."""
    language, timings = LANGUAGES["Python"], Timings()
    sources = namesakes(language, _NAMESAKES)
    root, profile = _made(inputs, "namesakes", language, sources, sources)
    file = root / sources[0].path
    for method in ("hotLines", "report") * runs:
        with _editor(root) as client:
            name = _first_lenses(client, profile, file)[0]["range"]["start"]
            hover = "hover", file.as_uri(), name["line"], name["character"]
            request = client.start(f"hotlens/{method}")
            time.sleep(0.2)
            with timings.of(f"a request behind a cancelled {method}"):
                client.notify("$/cancelRequest", {"id": request})
                client.request("hotlens/hotStacks")
            with suppress(LspError):
                client.result_of(request)
            request = client.start(f"hotlens/{method}")
            while not any(each.get("id") == request and "method" not in each for each in client.received):
                time.sleep(0.05)
                with timings.of(f"a hover during {method}"):
                    assert client.at(*hover)
    timings.show()


def measure_six_opens(trace):
    for editors in (1, 6):
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            cache = str(Path(folder, "cache"))
            clients = [stack.enter_context(_editor(None, HOTLENS_CACHE_DIR=cache)) for _ in range(editors)]
            start = time.perf_counter()
            loads = [
                (client, client.start("hotlens/open", {"path": str(trace), "workDoneToken": token}))
                for token, client in enumerate(clients * (6 // editors), 1)
            ]
            for client, request in loads:
                client.result_of(request)
            readers = sum("'Starting'" in str(message) for client in clients for message in client.received)
            seconds = time.perf_counter() - start
            print(f"Six opens of {trace.name}; editors: {editors}, readers: {readers}, {seconds:.1f} s")


IN_WORKSPACES = {
    "many-files": measure_many_files,
    "namesakes": measure_namesakes,
    "replace-all": measure_replace_all,
    "waiting": measure_waiting,
}
