"""Decides when a task's time counts for its awaiter: while the await is open, and once if several overlap.

ms        0         100       200       300
await     [-----------------------------]
Far       .    [------------------------]     ends last, so all of it counts
Near      [-------------------]               counts only until Far begins
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.tasks.graph import TaskGraph, TaskSegments
from hotlens.ingest.tasks.owners import Groups, rows_by
from hotlens.model.requests import Phase


class Windows(NamedTuple):
    from_ns: Longs  # for each link; it is empty if the two are equal
    until_ns: Longs
    of_segment: Groups  # its links, the latest window first


def find_windows(graph: TaskGraph, task_start_ns: Longs, task_end_ns: Longs) -> Windows:
    links = graph.links
    from_ns, until_ns = task_start_ns[links.task], task_end_ns[links.task]
    latest_first = np.argsort(until_ns, kind="stable")[::-1].astype(np.int32)
    rows, bounds = rows_by(links.segment[latest_first], len(graph.segments.task))
    windows = Windows(from_ns, until_ns, Groups(latest_first[rows], bounds))
    _cut(graph.segments, links.segment, windows)
    return windows


@lean_kernel
def _cut(segments: TaskSegments, segment_of_link: Indexes, windows: Windows) -> None:
    last, free_until = -1, 0
    for link in windows.of_segment.rows:
        segment = segment_of_link[link]
        if segment != last:
            last, free_until = segment, segments.end_ns[segment]
        since = max(windows.from_ns[link], segments.start_ns[segment])
        until = min(windows.until_ns[link], free_until)
        if until > since and segments.phase[segment] != Phase.RUNS.value:
            windows.from_ns[link], windows.until_ns[link], free_until = since, until, since
        else:
            windows.from_ns[link] = windows.until_ns[link] = 0
