"""`pip install` gives commands that work outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pytest

from tests.support.paths import ORDERS, ROOT

PACKAGED = ["analysis", "server", "pyproject.toml", "README.md", "LICENSE", ".gitignore"]


def run(*command: str | Path, cwd: Path) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def built_wheel(folder: Path) -> str:
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    return str(wheel)


def git_url(folder: Path) -> str:
    """A repository of the files as they are now, so that uncommitted work is tested too."""
    if not shutil.which("git"):
        pytest.skip("git is not on PATH")
    for name in PACKAGED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        run("git", *identity, *step, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def scripts(tmp_path_factory) -> Iterator[Path]:
    """The commands folder of an empty environment. It is shared so that dependencies are installed once."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=os.name != "nt")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOTLENS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield folder / ("Scripts" if os.name == "nt" else "bin")
    shutil.rmtree(folder, ignore_errors=True)


def send(stream: IO[bytes], **message: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def receive(stream: IO[bytes]) -> dict:
    headers = dict(line.decode().strip().split(": ") for line in iter(stream.readline, b"\r\n"))
    return json.loads(stream.read(int(headers["Content-Length"])))


@pytest.mark.parametrize("make_requirement", [built_wheel, git_url])
def test_installed_commands_work(make_requirement, scripts, tmp_path, tmp_path_factory):
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", scripts.parent]
    run(*pip, "uninstall", "--yes", "hotlens", cwd=tmp_path)
    run(*pip, "install", "--no-compile", make_requirement(tmp_path_factory.mktemp("source")), cwd=tmp_path)

    trace = shutil.copy(ORDERS / "cpu-gc.nettrace", tmp_path)
    top = json.loads(run(scripts / "hotlens", "top", trace, "--json", cwd=tmp_path))
    assert any("PriceEngine.Quote" in function["name"] for function in top["functions"])

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([scripts / "hotlens-lsp"], cwd=tmp_path, **pipes) as server:
        try:
            send(server.stdin, id=1, method="initialize", params={"processId": None, "capabilities": {}})
            assert "codeLensProvider" in receive(server.stdout)["result"]["capabilities"]
        finally:
            server.kill()
