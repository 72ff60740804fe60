"""Runs VS Code as a local web server, with our .vsix installed and all its state in one folder."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

START_TIMEOUT_S = 120
INSTALL_TIMEOUT_S = 600

QUIET_SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.stickyScroll.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "files.hotExit": "off",
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "telemetry.telemetryLevel": "off",
    "typescript.disableAutomaticTypeAcquisition": True,
    "workbench.colorTheme": "Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


def path_without_python(folder: Path) -> Path:
    """A folder with only what code-server's launcher needs."""
    folder.mkdir()
    for name in ("bash", "sh", "dirname", "readlink", "uname", "node"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


def without_python_or_index(folder: Path) -> dict[str, str]:
    """The variables of a machine that can install nothing, and on which hotlens has never run."""
    nowhere = (folder / "no-index").as_uri()
    return {
        "PATH": str(path_without_python(folder / "programs")),
        "PIP_INDEX_URL": nowhere,
        "UV_DEFAULT_INDEX": nowhere,
        "HOTLENS_CACHE_DIR": str(folder / "cache"),
    }


class CodeServer:
    def __init__(self, program: Path, folder: Path, environment: dict[str, str]) -> None:
        self.folder = folder
        self.url = ""
        self.lasting_settings = dict(QUIET_SETTINGS)
        self._process: subprocess.Popen[bytes] | None = None
        config = folder / "config.yaml"
        config.write_text("auth: none\n")
        self._command = [
            str(program),
            f"--config={config}",
            f"--user-data-dir={folder / 'user'}",
            f"--extensions-dir={folder / 'extensions'}",
        ]
        self._environment = {
            **os.environ,
            "EXTENSIONS_GALLERY": "{}",
            "XDG_DATA_HOME": str(folder / "xdg"),
            # Otherwise extensions get the PATH of a login shell, not the one a test chose.
            "VSCODE_CLI": "1",
            **environment,
        }
        # code-server needs the Node.js that was installed beside it.
        if (node := program.with_name("node")).exists():
            (folder / "bin").mkdir()
            (folder / "bin" / "node").symlink_to(node)
            self._environment["PATH"] = os.pathsep.join([str(folder / "bin"), self._environment["PATH"]])

    def configure(self, settings: dict[str, object]) -> None:
        # A machine-scoped setting under User alone is honoured only some of the time.
        for scope in ("User", "Machine"):
            file = self.folder / "user" / scope / "settings.json"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(self.lasting_settings | settings))

    def start(self, vsix: Path) -> None:
        self.configure({})
        install = [*self._command, "--install-extension", str(vsix), "--force"]
        subprocess.run(install, env=self._environment, check=True, timeout=INSTALL_TIMEOUT_S)
        options = [
            "--bind-addr=127.0.0.1:0",
            "--disable-telemetry",
            "--disable-update-check",
            "--disable-workspace-trust",
            # Otherwise each closed window leaves its extension host and server running for hours.
            "--reconnection-grace-time=5",
        ]
        output = self.folder / "output.log"
        with output.open("wb") as sink:
            self._process = subprocess.Popen(
                self._command + options,
                env=self._environment,
                stdout=sink,
                stderr=sink,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_TIMEOUT_S
        while not (listening := re.search(r"listening on (http://\S+)/", output.read_text())):
            assert self._process.poll() is None and time.monotonic() < deadline, output.read_text()
            time.sleep(0.1)
        self.url = listening[1]

    def stop(self) -> None:
        if self._process and self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    @property
    def environments(self) -> list[Path]:
        """The Python environments that the extension has made or begun."""
        return sorted(self.folder.glob("user/User/globalStorage/hotlens.hotlens/envs/*"))

    @property
    def bundle(self) -> Path:
        """The Python that a platform's extension carries."""
        [folder] = self.folder.glob("extensions/hotlens.hotlens-*/dist/python")
        return folder

    def extension_log(self) -> str:
        logs = sorted(self.folder.glob("user/logs/*/exthost*/hotlens.hotlens/*.log"), key=os.path.getmtime)
        return logs[-1].read_text() if logs else ""

    def started_extension_hosts(self) -> int:
        logs = self.folder.glob("user/logs/*/exthost*/remoteexthost.log")
        return sum("Eager extensions activated" in log.read_text() for log in logs)

    def language_server_pids(self) -> set[int]:
        assert self._process
        listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,pgid=,args="], text=True)
        rows = [line.split() for line in listing.splitlines()]
        return {int(row[0]) for row in rows if int(row[1]) == self._process.pid and "hotlens_lsp" in row}
