"""The script and the style sheet of the HTML report, which are built from the client's source."""

import json
import subprocess
import sys

import dev


def page_assets() -> dict[str, str]:
    """By suffix."""
    try:
        _install_node_packages()
    except dev.TaskError as error:
        sys.exit(str(error))
    built = subprocess.run(["node", "build-report.mjs"], cwd=dev.CLIENT, stdout=subprocess.PIPE, check=False)
    if built.returncode:
        sys.exit("The report's script could not be built.")
    assets: dict[str, str] = json.loads(built.stdout)
    return assets


def _install_node_packages() -> None:
    """A fresh clone has none yet."""
    command = (dev.find_npm(), "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
    stamp = dev.CLIENT / "node_modules" / "installed.sha256"
    dev.install_if_changed(dev.CLIENT / "package-lock.json", stamp, lambda: dev.run(*command, cwd=dev.CLIENT))
