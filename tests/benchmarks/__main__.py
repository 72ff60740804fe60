"""Times opening each input beside `gzip -1`; `editor` times requests over LSP on the 1 GB ETL;
`printing` times long tables beside `--json`; `functions` times a cached `top` over a million functions;
`accuracy` holds lenses against a stopwatch; `overhead-*` measure what each goal costs a service; `awaits`
times opening a million awaits; `first-answer` times compiling each reader; `bundle-*` time the platforms'
extensions, which must have been built; `typing` times what an editor asks after each key;
`dragging` times a drag in the trace view of VS Code; `sequence-points` times those of a nettrace.
`many-files`, `namesakes`, `replace-all`, `waiting` and `six-opens` time the server under strain."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks import first_use, server
from tests.benchmarks.accuracy import measure_accuracy, measure_node_accuracy
from tests.benchmarks.awaits import measure_awaits
from tests.benchmarks.dragging import measure_dragging
from tests.benchmarks.inputs import INPUTS, MissingSourceError, input_path
from tests.benchmarks.keystrokes import measure_typing
from tests.benchmarks.large_answers import measure_many_functions, measure_printing
from tests.benchmarks.latency import measure_latency
from tests.benchmarks.opening import HOTLENS, measure_opening
from tests.benchmarks.overhead import SERVICES, measure_overhead
from tests.benchmarks.sequence_points import measure_sequence_points
from tests.support.paths import ROOT

NAMES = [*INPUTS, "awaits", *(f"overhead-{name}" for name in SERVICES), "editor", "accuracy", "accuracy-node"]
FIRST_USE = ["first-answer", "bundle-vscode", "bundle-wine", "bundle-readers"]
NAMES += ["typing", "dragging", "sequence-points", "printing", *FIRST_USE]
NAMES += [*server.IN_WORKSPACES, "six-opens"]
ON_REQUEST = {"etl-4gb", "v8log-all"}


def main():
    parser = argparse.ArgumentParser(prog="dev.py bench", description=__doc__)
    parser.add_argument("chosen", nargs="*", metavar="NAME|TRACE", help=f"a file, or: {', '.join(NAMES)}")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    parser.add_argument(
        "--inputs",
        type=Path,
        default=Path(tempfile.gettempdir(), "hotlens-bench"),
        metavar="FOLDER",
        help="where inputs are made, once (default: %(default)s)",
    )
    parser.add_argument(
        "--packages",
        type=Path,
        default=ROOT / "dist",
        metavar="FOLDER",
        help="where the .vsix files are (default: dist)",
    )
    arguments = parser.parse_args()
    for name in arguments.chosen:
        if name not in NAMES and not Path(name).is_file():
            parser.error(f"{name} is neither a file nor one of: {', '.join(NAMES)}")
    # An installed package has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    names = arguments.chosen or [name for name in NAMES if name not in ON_REQUEST]
    if set(names) - set(FIRST_USE):
        subprocess.run([*HOTLENS, "prepare"], check=True, stdout=subprocess.DEVNULL)
    for name in names:
        try:
            if name == "editor":
                measure_latency(input_path("etl", arguments.inputs), arguments.runs)
            elif name == "typing":
                measure_typing(arguments.inputs, arguments.runs)
            elif name == "dragging":
                measure_dragging(input_path("etl", arguments.inputs), arguments.runs)
            elif name == "printing":
                measure_printing(arguments.inputs, arguments.runs)
            elif name == "functions":
                measure_many_functions(arguments.inputs, arguments.runs)
            elif name == "sequence-points":
                measure_sequence_points(arguments.runs)
            elif name in server.IN_WORKSPACES:
                server.IN_WORKSPACES[name](arguments.inputs / "workspaces", arguments.runs)
            elif name == "six-opens":
                server.measure_six_opens(input_path("nettrace", arguments.inputs))
            elif name == "first-answer":
                first_use.measure_first_answers()
            elif name == "bundle-vscode":
                first_use.measure_vscode(arguments.packages, arguments.runs)
            elif name == "bundle-wine":
                first_use.measure_wine(arguments.packages, arguments.runs)
            elif name == "bundle-readers":
                first_use.measure_bundled_readers(arguments.packages, arguments.inputs, arguments.runs)
            elif name == "awaits":
                measure_awaits(arguments.inputs, arguments.runs)
            elif name.startswith("overhead-"):
                measure_overhead(name.removeprefix("overhead-"), arguments.runs)
            elif name == "accuracy-node":
                measure_node_accuracy(arguments.runs)
            elif name == "accuracy":
                measure_accuracy(arguments.inputs, arguments.runs)
            else:
                trace = input_path(name, arguments.inputs) if name in INPUTS else Path(name)
                measure_opening(trace, arguments.runs)
        except MissingSourceError as error:
            print(f"{name} is left out: {error}")


main()
