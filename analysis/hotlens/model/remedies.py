"""How to record what both the readers' notes and the answers to questions may find missing.

A trace's format tells which system it may be from: an ETL is of Windows, and a nettrace of any.
"""

from hotlens.model.notes import Note
from hotlens.model.recipes import how_to_record

AS_ROOT = "as root, or with the capability CAP_PERFMON"

_ON_LINUX = "On Linux, record with `hotlens record`."


def record_switches(trace_format: str, goal: str = "general") -> str:
    on_windows = how_to_record(goal, "perfview")
    return f"{_ON_LINUX} {on_windows}" if trace_format in ("nettrace", "recording") else on_windows


def record_pauses(trace_format: str) -> str:
    return record_switches(trace_format, "gc-joins")


def record_joins(trace_format: str) -> str:
    return f"{record_pauses(trace_format)} dotnet-trace records joins on any system."


def no_context_switches(trace_format: str) -> Note:
    return Note(
        "no-context-switches",
        "The trace has no context switches, so it cannot tell how long threads were blocked, or for certain "
        "whether a GC thread lost its CPU.",
        record_switches(trace_format),
    )
