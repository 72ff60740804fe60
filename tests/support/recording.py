import json
import os
import subprocess
import sys
from typing import NamedTuple

from hotlens import Session, open_trace

RECORD = (sys.executable, "-m", "hotlens", "record")


class Recorded(NamedTuple):
    session: Session
    listing: dict
    printed: str  # by the program
    told: str  # by hotlens


def record(folder, *arguments, prefix=(), workspace=None, **environment):
    command = [*prefix, *RECORD, "-o", folder, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    listing = json.loads((folder / "recording.json").read_text())
    return Recorded(open_trace(folder, workspace=workspace or folder), listing, done.stdout, done.stderr)


def lenses_and_lines(session, source, *chosen):
    """Each by the stripped text of its line."""
    result = session.annotate(source, *chosen)
    text = [line.strip() for line in result["lines"]]
    # A script's own lens shares its first line, if a sample fell there. A function's comes first.
    ranked = sorted(result["lenses"], key=lambda lens: lens["title"].endswith("top-level code"))
    lenses = {text[lens["range"]["start"]["line"]]: lens for lens in reversed(ranked)}
    return lenses, {text[row["line"]]: row for row in result["lineHeat"]}
