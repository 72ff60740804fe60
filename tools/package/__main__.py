import argparse
import sys
from pathlib import Path

from tools.package.extension import build_extension
from tools.package.steps import ROOT, BuildError
from tools.package.targets import TARGETS

parser = argparse.ArgumentParser(prog="dev.py package", description="Builds the VS Code extension.")
parser.add_argument("--target", choices=TARGETS, help="carry a Python for this platform; needs micromamba")
parser.add_argument("--out", type=Path, metavar="FILE", help="default: dist/hotlens[-TARGET].vsix")
arguments = parser.parse_args()
name = f"hotlens-{arguments.target}.vsix" if arguments.target else "hotlens.vsix"
try:
    build_extension(TARGETS.get(arguments.target), (arguments.out or ROOT / "dist" / name).absolute())
except (BuildError, OSError) as error:
    sys.exit(f"dev.py package: {error}")
