"""How to record what both the readers' notes and the answers to questions may find missing.

A remedy names only tools that can record the program that the trace is of, on the system that it ran on.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from hotlens.model.code import Function, Module
from hotlens.model.function_table import FunctionTable
from hotlens.model.metrics import kind_of
from hotlens.model.notes import Note
from hotlens.recipes.tools import how_to_record, see_recipe

MEASURE_V8_GCS = (
    "For each GC's length, kind and heap sizes, record Node with `hotlens record`. Code that never returns "
    "to its event loop needs node --trace-gc."
)
AS_ROOT = "as root, or with the capability CAP_PERFMON"

_WINDOWS_PATH = re.compile(r"(file:///)?[A-Za-z]:[\\/]|\\")
_UNIX_PATH = re.compile(r"(file://)?/")
_NET_FRAMEWORK_MODULES = frozenset({"clr", "mscorwks", "mscorlib", "mscorlib.ni"})


class Recorded(Protocol):
    """A Trace, or Facts."""

    @property
    def format(self) -> str: ...
    @property
    def modules(self) -> Sequence[Module]: ...
    @property
    def functions(self) -> Sequence[Function]: ...


class Facts(NamedTuple):
    """What a reader knows of the Trace that it is building."""

    format: str
    modules: Sequence[Module] = ()
    functions: Sequence[Function] = ()


class _System(Enum):
    WINDOWS = auto()
    UNIX = auto()
    UNKNOWN = auto()


def _system(trace: Recorded) -> _System:
    if trace.format == "perf":
        return _System.UNIX
    if trace.format == "etl" or any(_WINDOWS_PATH.match(module.path) for module in trace.modules):
        return _System.WINDOWS
    return _System.UNIX if any(_UNIX_PATH.match(module.path) for module in trace.modules) else _System.UNKNOWN


def _is_dotnet(trace: Recorded) -> bool:
    return trace.format in ("nettrace", "recording") or bool(
        FunctionTable.of(trace.functions).is_managed.any()
    )


def _is_javascript(trace: Recorded) -> bool:
    return trace.format in ("cpuprofile", "devtools", "heapprofile", "v8log") or bool(
        FunctionTable.of(trace.functions).is_script.any()
    )


def _on_windows_too(trace: Recorded, goal: str) -> str:
    return f" On Windows, run `hotlens recipe {goal}`." if _system(trace) == _System.UNKNOWN else ""


def record_switches(trace: Recorded, goal: str = "general") -> str:
    if _system(trace) == _System.WINDOWS:
        return how_to_record(goal, "perfview")
    if not _is_dotnet(trace):
        return "hotlens cannot record them for this program. On Linux, `perf sched` records and shows them."
    command = "hotlens record" + f" --goal {goal}" * (goal != "general")
    return f"On Linux, record with `{command}` and the kernel's sampler.{_on_windows_too(trace, goal)}"


def record_pauses(trace: Recorded) -> str:
    return record_switches(trace, "gc-joins")


def record_joins(trace: Recorded) -> str:
    if _system(trace) == _System.WINDOWS:
        return record_pauses(trace)
    return f"Record with `hotlens record --goal gc-joins`. {see_recipe('gc-joins')}"


def record_gcs(trace: Recorded) -> str:
    if trace.format == "etl":
        return record_pauses(trace)
    if _is_dotnet(trace):
        return how_to_record("gc", "dotnet-trace")
    if _is_javascript(trace):
        return f"Those of JavaScript are found in V8's own samples. {how_to_record('cpu', 'node')}"
    return "hotlens reads only those of .NET and JavaScript."


def record_io(trace: Recorded) -> str:
    if _system(trace) == _System.WINDOWS:
        return how_to_record("io", "perfview")
    on_windows = _on_windows_too(trace, "io") if _is_dotnet(trace) else ""
    return f"On Linux, where hotlens cannot record it, `strace -f -y` shows a program's I/O.{on_windows}"


def record_latency(trace: Recorded) -> str:
    if trace.format == "etl":
        return how_to_record("latency", "perfview")
    if _is_dotnet(trace):
        return "Record with `hotlens record --goal latency`. For other tools, run `hotlens recipe latency`."
    if _is_javascript(trace):
        return "For a Node program, record with `hotlens record --goal latency`."
    return "hotlens follows only those of .NET and Node programs."


def record_runtime(trace: Recorded) -> str:
    """For the thread pool and the start-up."""
    if trace.format == "etl":
        return how_to_record("general", "perfview")
    if _is_dotnet(trace):
        return "Record with `hotlens record`. For other tools, run `hotlens recipe general`."
    return "hotlens reads this only of .NET programs."


def record_metric(trace: Recorded, metric: str) -> str | None:
    """None where hotlens knows no way."""
    if metric == "io":
        return record_io(trace)
    if metric == "latency":
        return record_latency(trace)
    if trace.format != "etl" and not _is_dotnet(trace):
        return None
    if metric == "blocked":
        return record_switches(trace)
    return see_recipe("general") if kind_of(metric).topic else None


def record_inlining(trace: Recorded) -> str:
    names = {module.name.lower() for module in trace.modules}
    if names & _NET_FRAMEWORK_MODULES and not names & {"coreclr", "system.private.corelib"}:
        return "On .NET Framework, measure a small method by marking it with MethodImplOptions.NoInlining."
    return "Start the program with `hotlens record -- COMMAND`, which records that."


def no_context_switches(trace: Recorded) -> Note:
    return Note(
        "no-context-switches",
        "The trace has no context switches, so it cannot tell how long threads were blocked, or for certain "
        "whether a GC thread lost its CPU.",
        record_switches(trace),
    )
