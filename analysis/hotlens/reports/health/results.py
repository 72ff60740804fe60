from typing import Literal, TypedDict

from hotlens.reports.results import NoteFields


class Health(TypedDict):
    """Whether a trace's notes deserve attention."""

    status: Literal["ok", "limited", "unreliable"]
    """`unreliable` if the file is cut short or damaged, or events were lost. `limited` for any other warning:
    broken, capped or unnamed stacks count from 5% of the samples, and unsampled kernel time from 15%. Also
    `limited` if the .NET runtime's sampler took the samples."""
    matters: bool  # false if the status is `ok`, or `limited` only by the runtime's sampler
    summary: str
    remedy: str | None  # for the summary's first point


class HealthTopic(TypedDict):
    topic: str
    available: bool
    label: str  # says how to record it, if it is not available


class HealthReport(Health):
    notes: list[NoteFields]
    answers: list[HealthTopic]  # what the trace can tell


class ProcessInfo(TypedDict):
    pid: int | None  # a reused pid has a row for each life
    name: str | None
    samples: int
    gcs: int | None


class MetricInfo(TypedDict):
    id: str
    label: str
    unit: str
    estimated: bool
    samples: int
    total: float


class TraceInfo(TypedDict):
    format: str  # `recording` for a folder of several formats
    durationMs: float | None  # a profile without times may have none
    hasTimes: bool  # if false, there is no timeline, and a filter with a time is refused
    events: int  # for a nettrace, every event but metadata; for an ETL, every record
    lostEvents: int | None
    processCount: int
    processes: list[ProcessInfo]  # up to 1,000: most samples first, then most GCs
    metrics: list[MetricInfo]  # the default first; empty without samples
    health: Health
    notes: list[NoteFields]
