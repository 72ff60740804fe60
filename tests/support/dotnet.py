"""Builds the C# programs under fixtures/ with the real SDK."""

import os
import shutil
import subprocess

from tests.support.paths import FIXTURES

QUIET_SDK = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_NOLOGO": "1",
}
NO_PACKAGE_SOURCES = "<configuration><packageSources><clear/></packageSources></configuration>"


def build(fixture, folder):
    """Into folder/src and folder/bin. Returns the command that runs it."""
    source = shutil.copytree(FIXTURES / fixture / "src", folder / "src", dirs_exist_ok=True)
    (folder / "nuget.config").write_text(NO_PACKAGE_SOURCES)
    command = ["dotnet", "build", "src", "-c", "Release", "-o", "bin", "--disable-build-servers"]
    done = subprocess.run(command, cwd=folder, env=os.environ | QUIET_SDK, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    (project,) = source.glob("*.csproj")
    return [shutil.which("dotnet"), str(folder / "bin" / f"{project.stem}.dll")]
