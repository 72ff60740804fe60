"""The metrics that hotlens knows by name, and all that reports need to know about each.

A new metric is a row here, and a reader that adds a Metric with its id. A file may also bring a metric of its
own, such as perf's `cache-misses`, which goes by its id.
"""

from typing import NamedTuple


class MetricKind(NamedTuple):
    label: str  # opens a lens: "Lock waits 12%"
    unit: str  # of its Metric, unless a file has only counts or names another
    subject: str  # follows an amount: "288 ms of waiting for locks"
    sample_noun: str = "sample"  # "5 waits"
    topic: str | None = None  # under which the health report says whether a .NET trace has it
    tag_on_lens: bool = False  # a lens names the type or file that has most of the cost
    is_periodic: bool = False  # a timer takes its samples
    counts_idle_threads: bool = False  # so a recording of it is never empty, and it varies from run to run
    tells_count: bool = True  # the number of its samples means something


METRICS = {
    "cpu": MetricKind("CPU", "ms", "CPU", is_periodic=True),
    "wall": MetricKind(
        "Wall", "ms", "wall time summed over threads", is_periodic=True, counts_idle_threads=True
    ),
    "time": MetricKind("Time", "ms", "time"),  # the file does not say whether its threads ran
    "samples": MetricKind("Samples", "samples", "Samples"),
    "alloc": MetricKind("Alloc", "bytes", "allocations", topic="Allocations", tag_on_lens=True),
    "contention": MetricKind("Lock waits", "ms", "waiting for locks", "wait", topic="Lock contention"),
    "exceptions": MetricKind(
        "Exceptions", "exceptions", "Exceptions", "throw", topic="Exceptions", tag_on_lens=True
    ),
    "blocked": MetricKind(
        "Blocked",
        "ms",
        "blocked time summed over threads",
        "wait",
        topic="Blocked time",
        counts_idle_threads=True,
    ),
    "latency": MetricKind(
        "Latency",
        "ms",
        "latency summed over tasks",
        topic="Awaits and latency",
        tells_count=False,
        counts_idle_threads=True,
    ),
    "io": MetricKind("I/O", "bytes", "I/O", "transfer", topic="File I/O", tag_on_lens=True),
}


def kind_of(metric_id: str) -> MetricKind:
    return METRICS.get(metric_id) or MetricKind(metric_id, "samples", metric_id)
