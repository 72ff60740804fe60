"""Builds the client and packs it, with the server's wheel and perhaps a bundle, into a .vsix."""

import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.package.bundle import CONTENTS, make_bundle
from tools.package.steps import CLIENT, ROOT, BuildError, announce, run
from tools.package.targets import Target

_DIST = CLIENT / "dist"


def build_extension(target: Target | None, vsix: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="hotlens-") as scratch:
        parts = Path(scratch, "dist")
        run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", parts)
        shutil.copy(ROOT / "LICENSE", parts)
        _copy_client_licences(parts / "licenses")
        if target:
            make_bundle(target, next(parts.glob("*.whl")), parts / "python")
        with _alone():
            shutil.rmtree(_DIST, ignore_errors=True)
            shutil.move(parts, _DIST)
            try:
                _pack(target, vsix)
            finally:
                # With two copies of its source in the clone, the sample would be bound to neither.
                shutil.rmtree(_DIST / "sample", ignore_errors=True)


@contextmanager
def _alone() -> Iterator[None]:
    """Builds that run side by side, as the tests' do, share the client's dist folder."""
    with Path(__file__).open("rb") as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _pack(target: Target | None, vsix: Path) -> None:
    announce("Packing")
    run("npm", "run", "--silent", "build", cwd=CLIENT)
    vsix.parent.mkdir(parents=True, exist_ok=True)
    # Searching other people's libraries for our secrets would take minutes.
    options = (
        ["--target", target.name, "--allow-package-all-secrets", "--allow-package-env-file"] if target else []
    )
    run("npm", "run", "--silent", "package", "--", "--out", vsix, *options, cwd=CLIENT)
    if target:
        _check(target, vsix)


def _copy_client_licences(folder: Path) -> None:
    """Of the Node packages that are built into the client."""
    for place, package in json.loads((CLIENT / "package-lock.json").read_bytes())["packages"].items():
        if place and not package.get("dev"):
            name = place.rpartition("node_modules/")[2]
            licences = [file for file in (CLIENT / place).iterdir() if file.name.upper().startswith("LICEN")]
            if not licences:
                raise BuildError(f"The Node package {name} has no licence to ship with it.")
            (folder / name).mkdir(parents=True, exist_ok=True)
            for licence in licences:
                shutil.copy(licence, folder / name)


def _check(target: Target, vsix: Path) -> None:
    with zipfile.ZipFile(vsix) as archive:
        packed = {name.removeprefix("extension/dist/python/") for name in archive.namelist()}
    listed = {CONTENTS, *json.loads((_DIST / "python" / CONTENTS).read_bytes())["sizes"]}
    if missing := listed - packed:
        raise BuildError(f"vsce left out {len(missing)} files of the bundle, such as {min(missing)}.")
    if (megabytes := vsix.stat().st_size / 1e6) > target.most_megabytes:
        raise BuildError(f"{vsix.name} has {megabytes:.0f} MB, and may have {target.most_megabytes}.")
