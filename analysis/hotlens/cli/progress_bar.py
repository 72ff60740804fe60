"""A progress bar on standard error, where that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hotlens.progress import Progress, ignore_progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield ignore_progress
        return
    import rich.console
    import rich.progress

    bar = rich.progress.Progress(
        console=rich.console.Console(stderr=True), transient=True, redirect_stdout=False
    )
    task = bar.add_task("", total=1)

    def report(stage: str, done: float) -> None:
        # A trace that comes from the cache reports nothing, and then shows no bar.
        bar.update(task, description=stage, completed=done)
        bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
