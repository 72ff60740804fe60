"""The long fuzzing run: `python3 dev.py fuzz`."""

import faulthandler
import itertools
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import click
import pytest

from tests.fuzz.targets import TARGETS, trace_targets, try_case
from tests.support.paths import ROOT

_MOST_MEMORY = 4 * 2**30
_HANG_SECONDS = 120  # a case may have to compile a reader
_SLOW_SECONDS = 5  # of CPU time


@click.command()
@click.argument("names", nargs=-1)
@click.option("--seconds", default=600, help="How much CPU time to spend.")
@click.option("--seed", default=0, help="The first seed.")
@click.option("--traces", type=click.Path(exists=True, path_type=Path), help="Damage this folder's instead.")
def fuzz(names, seconds, seed, traces):
    """Damages the files with any of NAMES in their name, or all. Prints each kind of fault once."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    targets = {} if traces else TARGETS
    for path in sorted(traces.iterdir()) if traces else ():
        targets |= trace_targets(path.name, path.read_bytes)
    spent = {name: 0.0 for name in targets if not names or any(part in name for part in names)}
    if not spent:
        raise click.UsageError(f"The names are: {', '.join(targets)}")
    seeds = {name: itertools.count(seed) for name in spent}
    folder = Path(tempfile.mkdtemp(prefix="hotlens-fuzz-"))
    click.echo(f"Inputs that fail, or end this run, stay in {folder}")
    outcomes, faults = Counter(), set()
    while sum(spent.values()) < seconds:
        name = min(spent, key=spent.get)
        number, start = next(seeds[name]), time.process_time()
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
        try:
            outcomes["read" if try_case(targets[name], number, folder) else "refused"] += 1
        except (Exception, pytest.fail.Exception) as error:
            outcomes["failed"] += 1
            frames = [
                each
                for each in traceback.extract_tb(error.__traceback__)
                if each.filename.startswith(str(ROOT)) and "site-packages" not in each.filename
            ]
            if (
                kind := (
                    type(error),
                    frames[-1].filename,
                    frames[-1].lineno,
                    name.startswith("cut/") and name,
                )
            ) not in faults:
                faults.add(kind)
                (folder / targets[name].file_name).replace(folder / f"fault-{len(faults)}")
                click.echo(f"fault-{len(faults)}: {name} --seed {number}: {error!r:.200}")
                click.echo("".join(traceback.format_list(frames[-2:])))
        spent[name] += (took := time.process_time() - start)
        if took > _SLOW_SECONDS:
            click.echo(f"slow: {name} --seed {number} took {took:.0f} s")
    faulthandler.cancel_dump_traceback_later()
    if not faults:
        shutil.rmtree(folder)
    click.echo(", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()))
    sys.exit(bool(faults))


fuzz()
