import json
import os
import subprocess
import sys

from hotlens.cli.progress_bar import COMPILING_NOTICE
from tests.support.paths import ORDERS


def hotlens(*arguments, cwd=ORDERS, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "hotlens", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
        capture_output=True,
        encoding="utf-8",
    )
    # It goes to whichever test comes first.
    done.stderr = done.stderr.replace(f"{COMPILING_NOTICE}\n", "")
    return done


def hotlens_json(*arguments, cwd=ORDERS):
    done = hotlens(*arguments, "--json", cwd=cwd)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
