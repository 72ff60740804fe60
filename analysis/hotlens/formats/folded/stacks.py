"""Makes threads and calls of the labels of a profile's stacks. The outermost may name no function."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from hotlens.binary.columns import Indexes, each_row, map_distinct
from hotlens.formats.folded import austin, syntax
from hotlens.ingest.named_stacks import Runs
from hotlens.named_frames.call import Call, Owner
from hotlens.named_frames.collector import Collector
from hotlens.named_frames.distinct import renumbered
from hotlens.named_frames.labels import call_of, has_suffix, thread_of
from hotlens.named_frames.stacks import PackedStacks, translated

_COMMAND = re.compile(r"[\w -]+:\d+|kworker/.*:.*")  # whose number is no line


def take_threads(
    stacks: Runs, labels: Sequence[str], is_austin: bool
) -> tuple[Runs, list[Owner | None], Indexes]:
    """The stacks without the labels that name a thread; the distinct threads; and that of each stack."""
    frames, start, length = stacks
    taken = 2 if is_austin else 1
    heads = [np.where(length > depth, frames.take(start + depth, mode="clip"), -1) for depth in range(taken)]
    head, rows = renumbered(*heads)
    read: Callable[[str], Owner | None] = austin.owner_of if is_austin else _owner_of
    texts = (
        ";".join(labels[at] for at in each if at >= 0) for each in each_row(*(each[rows] for each in heads))
    )
    numbers: dict[Owner | None, int] = {None: 0}
    owner = np.array([numbers.setdefault(read(text), len(numbers)) for text in texts], np.int32)[head]
    return Runs(frames, start + taken * (owner > 0), length - taken * (owner > 0)), list(numbers), owner


def as_calls(stacks: PackedStacks, labels: Sequence[str], collector: Collector) -> PackedStacks:
    """Past the labels' own numbers come those for a label as a command, and then one for no stack."""
    count, frames = len(labels), stacks.frames
    first = stacks.runs.start[stacks.length > 1]
    first = first[map_distinct(lambda each: bool(_COMMAND.fullmatch(labels[each])), frames[first]) > 0]
    frames[first[map_distinct(lambda each: has_suffix(labels[each]), frames[first + 1]) == 0]] += count
    if "" in labels:
        stacks = stacks.without(np.flatnonzero(frames == labels.index("")))
    stacks = stacks.filled(lambda: 2 * count)

    def call(label: int) -> int:
        if label < count:
            return collector.call(call_of(labels[label].strip()))
        return collector.call(Call(labels[label - count])) if label < 2 * count else collector.no_stack()

    return stacks._replace(frames=translated(stacks.frames, call))


def _owner_of(label: str) -> Owner | None:
    return (label.startswith("thread (") and thread_of(label)) or syntax.owner_of(label)
