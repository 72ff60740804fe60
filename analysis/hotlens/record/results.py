"""Public, like the results of reports. Folders that users keep hold a `Recording`: only add to it."""

from typing import Literal, TypedDict

Runtime = Literal["dotnet", "node"]
Sampler = Literal["kernel", "runtime"]


class RecordedTrace(TypedDict):
    path: str  # a Node program's workers have further logs beside it
    runtime: Runtime
    pid: int
    command: str
    bytes: int
    sampler: Sampler | None  # null if the goal takes no samples
    exitStatus: int | None
    startedMs: float | None  # a Node process's start, since 1970


class RecordingStart(TypedDict):
    """All that `recording.json` holds if the recorder was killed."""

    folder: str
    command: str
    startedAt: str  # ISO 8601, with its offset


class Recording(RecordingStart):
    """What `hotlens record --json` prints, and the folder's `recording.json` holds."""

    exitStatus: int | None  # the command's; null under `--pid`
    interrupted: bool  # whether Ctrl+C ended the recording
    buildTools: int  # how many were left out
    sampler: Sampler | Literal["mixed"] | None
    traces: list[RecordedTrace]  # largest first
    warnings: list[str]


class RunningProcess(TypedDict):
    pid: int
    command: str


class RunningProcesses(TypedDict):
    processes: list[RunningProcess]  # the processes that `record --pid` can record, newest first
