"""Austin writes a line for each sample, with the microseconds that it stands for in place of a count."""

import re

from hotlens.errors import TraceError
from hotlens.formats.folded import syntax
from hotlens.named_frames.call import Owner
from hotlens.named_frames.collector import Samples

NANOSECONDS_PER_UNIT = 1000

_OWNER = re.compile(r"P(\d{1,10});T(?:\d+:)?(\d{1,18})")


def metric_of(comment: str) -> Samples | None:
    """If the comment is the one that says what was measured."""
    if not comment.startswith("# mode: "):
        return None
    mode = comment.removeprefix("# mode: ")
    if mode not in ("wall", "cpu"):
        raise TraceError("it is a profile of memory by Austin; record without --memory and --full")
    return Samples(mode, "ms")


def split_stack(stack: str) -> list[str]:
    """The labels of the process and the thread are never part of a name."""
    *head, frames = stack.split(";", 2)
    return [*head, *syntax.split_stack(frames)] if owner_of(";".join(head)) else syntax.split_stack(stack)


def owner_of(head: str) -> Owner | None:
    """If a stack's first two labels name its process and thread."""
    found = _OWNER.fullmatch(head)
    return Owner(int(found[1]), tid=int(found[2])) if found else None
