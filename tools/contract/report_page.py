"""The script and the style sheet of the HTML report, which are built from the client's source."""

import json
import subprocess
import sys

import dev


def page_assets() -> dict[str, str]:
    """By suffix."""
    try:
        dev.install_node_packages()  # a fresh clone has none yet
    except dev.TaskError as error:
        sys.exit(str(error))
    built = subprocess.run(["node", "build-report.mjs"], cwd=dev.CLIENT, stdout=subprocess.PIPE, check=False)
    if built.returncode:
        sys.exit("The report's script could not be built.")
    assets: dict[str, str] = json.loads(built.stdout)
    return assets
