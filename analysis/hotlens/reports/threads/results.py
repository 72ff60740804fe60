from typing import TypedDict


class ThreadIdentity(TypedDict):
    pid: int | None
    process: str | None
    tid: int | None
    name: str | None


class StateTimes(TypedDict):
    observedMs: float  # the sum of the next three
    runningMs: float
    readyMs: float  # waiting for a CPU
    blockedMs: float  # includes the wait for a CPU after a wake-up, unless wake-ups were recorded
    unknownMs: float  # the time around missing context switches


class Waker(ThreadIdentity):
    """A thread that ended another's waits. All null stands for a timer or device."""

    blockedMs: float
    count: int
    label: str


class StateTrack(TypedDict):
    runningMs: list[float]
    readyMs: list[float]
    blockedMs: list[float]


class ThreadTimes(ThreadIdentity, StateTimes):
    """A thread is observed from its first context switch or wake-up until it ends or the switches do."""

    readiedBy: list[Waker] | None  # up to 5; null unless wake-ups were recorded
    track: StateTrack | None  # with `buckets`, for as many threads as fit 24,000 buckets


class ThreadStates(TypedDict):
    startMs: float
    bucketMs: float | None  # null without `buckets`
    label: str
    threadCount: int | None  # null, like `threads`, without context switches
    threads: list[ThreadTimes] | None  # up to 5,000, most running time first
