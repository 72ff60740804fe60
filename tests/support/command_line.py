import json
import os
import subprocess
import sys

from tests.support.paths import ORDERS


def hotlens(*arguments, cwd=ORDERS, **environment):
    return subprocess.run(
        [sys.executable, "-m", "hotlens", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
        capture_output=True,
        encoding="utf-8",
    )


def hotlens_json(*arguments, cwd=ORDERS):
    done = hotlens(*arguments, "--json", cwd=cwd)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
