"""Times naming a trace from a large PDB, and compares each name's place with llvm-symbolizer's.

    python -m tests.benchmarks.large_pdb FOLDER [--image FILE]

Without an image, which must have its PDB beside it, a C++ program is built in FOLDER, once. That needs
clang++, lld-link and MinGW's C++ headers.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from hotlens.symbols.native.pdb import pdb_chains
from tests.benchmarks.opening import HOTLENS, cost_of, watched
from tests.support.etl_writer import EXE, NTDLL, ROOT, Etl
from tests.support.native import add_image, identity_of

UNITS = 400
SAMPLES = (1_000, 20_000)
_MARK = "unit0000"
_SOURCE = """
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace unit0000 {
template <int N> struct Row {
  std::string name;
  std::vector<double> values;
  bool operator<(const Row& other) const { return name < other.name; }
};

template <int N> double summarize(std::vector<Row<N>>& rows) {
  std::sort(rows.begin(), rows.end());
  std::map<Row<N>, int> counts;
  std::unordered_map<int, std::shared_ptr<Row<N>>> byCount;
  for (const auto& row : rows) byCount[++counts[row]] = std::make_shared<Row<N>>(row);
  double sum = 0;
  for (const auto& [count, row] : byCount)
    for (double value : row->values) sum += value * count;
  return sum;
}

template double summarize(std::vector<Row<1>>&);
}
"""


def build(folder):
    """One object file is compiled. Its copies differ in a namespace, so the linker keeps them all."""
    image = folder / "large.exe"
    if not image.exists():
        (folder / "unit.cpp").write_text(_SOURCE)
        flags = ["--target=x86_64-w64-mingw32", "-std=c++17", "-O2", "-g", "-gcodeview", "-fno-exceptions"]
        subprocess.run(["clang++", *flags, "-c", "unit.cpp", "-o", "unit.obj"], cwd=folder, check=True)
        compiled = (folder / "unit.obj").read_bytes()
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            objects = [Path(scratch, f"unit{number:04}.obj") for number in range(UNITS)]
            for path in objects:
                path.write_bytes(compiled.replace(_MARK.encode(), path.stem.encode()))
            # It is never run, so it needs no libraries.
            flags = ["/debug", "/lldmingw", "/dll", "/noentry", "/force:unresolved", "/opt:noref,noicf"]
            subprocess.run(["lld-link", *flags, f"/out:{image}", *objects], capture_output=True, check=True)
    return image


def code_of(image):
    """The offsets of its first section."""
    sections = subprocess.check_output(["llvm-readobj", "--sections", image], text=True)
    size, start = (
        int(sections.split(f"Virtual{field}: ")[1].split()[0], 16) for field in ("Size", "Address")
    )
    return start, start + size


def write_trace(path, image, offsets):
    etl = Etl(buffer_size=65536).boot()
    etl.process(0, 100, image.name)
    etl.thread(0, 100, 7)
    etl.image(0, 100, NTDLL, "ntdll.dll")
    add_image(etl, 100, EXE, image.name, identity_of(image), size=code_of(image)[1])
    for number, offset in enumerate(offsets.tolist(), 1):
        etl.sampled(1000 * number, 100, 7, EXE + offset, ROOT)
    path.write_bytes(etl.bytes())


def measure(image, offsets):
    with tempfile.TemporaryDirectory() as folder:
        trace, environment = Path(folder, "large.etl"), {**os.environ, "HOTLENS_CACHE_DIR": f"{folder}/cache"}
        write_trace(trace, image, offsets)
        top = [*HOTLENS, "top", trace, "--workspace", folder]
        cost_of(top, environment)  # parses the trace
        for when in ("first", "again"):
            cost, peak = watched([*top, "--symbols", image.parent], environment)
            print(
                f"  {len(offsets):6,} addresses, {when}: {cost.wall:5.2f} s, CPU {cost.cpu:5.2f} s, "
                f"peak private memory {peak / 1e6:,.0f} MB",
                flush=True,
            )


def compare(image, offsets):
    command = ["llvm-symbolizer", f"--obj={image}", "--relative-address", "--output-style=JSON"]
    answers = subprocess.check_output(command, input="\n".join(map(hex, offsets.tolist())), text=True)
    chains = pdb_chains(image.with_suffix(".pdb").read_bytes(), identity_of(image), offsets)
    verdicts = Counter()
    for offset, answer in zip(offsets.tolist(), answers.splitlines(), strict=True):
        verdicts[verdict(chains.get(offset, ()), json.loads(answer)["Symbol"][::-1])] += 1
    for name, count in verdicts.most_common():
        print(f"  {count:6,} {name}")


def verdict(chain, theirs):
    if not chain:
        return (
            "have no name, though it has a line" if theirs[0]["Line"] else "have no name, and it has no line"
        )
    if not chain[0].function.file:
        return "have a name without source"
    if len(chain) != len(theirs):
        return "differ in their inlined functions"
    differing = [
        level.line
        for level, their in zip(chain, theirs, strict=True)
        if level.line != their["Line"] or (level.line and level.function.file != their["FileName"])
    ]
    if differing:
        return "differ in a line" if any(differing) else "lack a line that it has"
    return "agree in every inlined function's file and line"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--image", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    image = arguments.image or build(arguments.folder.absolute())
    print(f"{image.with_suffix('.pdb').name}: {image.with_suffix('.pdb').stat().st_size / 1e6:,.0f} MB")
    generator = np.random.default_rng(1)
    for count in SAMPLES:
        offsets = np.unique(generator.integers(*code_of(image), count))
        measure(image, offsets)
    compare(image, offsets)


if __name__ == "__main__":
    main()
