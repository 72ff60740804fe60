"""A progress bar on standard error, where that is a terminal. Elsewhere, only compiling is announced."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hotlens.progress import Progress

COMPILING_NOTICE = "hotlens: compiling the reader that this trace needs, which is done once"


def _compiling_notice() -> Progress:
    is_told = False

    def report(stage: str, _done: float) -> None:
        nonlocal is_told
        if stage.startswith("Compiling") and not is_told:
            is_told = True
            print(COMPILING_NOTICE, file=sys.stderr, flush=True)

    return report


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _compiling_notice()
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
