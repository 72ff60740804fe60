"""How to record a trace: the one table behind `hotlens recipe`, `hotlens record` and every remedy.

Flags are from PerfView's CommandLineArgs.cs, dotnet-trace's source, the Windows Performance Toolkit's
reference and `node --v8-options`. Providers are spelled out rather than taken from a tool's profiles, which
change between releases and turn on events that lengthen GC pauses.
"""

import hashlib
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from hotlens.errors import UsageError

_MOST_BUFFER_MB = 16_384
_MOST_PROVIDERS = 32
_PROVIDER_NAME = re.compile(r"\w[\w.-]{0,199}")  # and so safe between double quotes in every shell

_CLR_GUID = "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4"
# Its keywords: loader, JIT, precompiled, at the end, IL maps.
_CLR_RUNDOWN = "a669021c-c450-4609-a035-5af59af4df18:0x20138:5"
_TASKS_GUID = "2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5"  # set by its attribute, not derived from its name
_EVENT_SOURCE_NAMESPACE = bytes.fromhex("482C2DB2C39047C887F81A15BFC130FB")
_ALL_KEYWORDS = 2**64 - 1
_INFORMATIONAL, _VERBOSE = 4, 5

_CLR_KEYWORDS = {
    "GC": 0x1,
    "Loader": 0x8,
    "Jit": 0x10,
    "StopEnumeration": 0x80,
    "Contention": 0x4000,
    "Exception": 0x8000,
    "JittedMethodILToNativeMap": 0x20000,
    "Stack": 0x40000000,
    "AllocationSampling": 0x800_0000_0000,
}
"""By PerfView's names. AllocationSampling is of .NET 10 on: without it, a loop may keep step with the 100 KB
between allocation events, and one of its allocations gets the bytes of all."""
_NEW_TO_PERFVIEW = ("AllocationSampling",)  # its older releases take only the number
_NAMES = ("Loader", "Jit", "StopEnumeration", "JittedMethodILToNativeMap")


class Provider(NamedTuple):
    name: str
    keywords: int
    level: int
    arguments: str = ""  # KEY=VALUE

    def __str__(self) -> str:
        return f"{self.name}:0x{self.keywords:X}:{self.level}" + f":{self.arguments}" * bool(self.arguments)


RUNTIME_PROVIDER = "Microsoft-Windows-DotNETRuntime"
INLINE_TREES = Provider("Microsoft-Windows-DotNETRuntimePrivate", 0x40000, _VERBOSE)
_ACTIVITY_IDS = Provider("System.Threading.Tasks.TplEventSource", 0x80, _INFORMATIONAL)
"""Without it, start and stop events have no activity ids."""
LATENCY_PROVIDERS = (
    # Awaits, and each start and end of a continuation, with what WhenAll joins and activity ids.
    Provider(_ACTIVITY_IDS.name, 0xBB, _VERBOSE),
    Provider("System.Diagnostics.Eventing.FrameworkEventSource", 0x2, _VERBOSE),  # the pool's queue
    Provider("Microsoft.AspNetCore.Hosting", 0, _INFORMATIONAL),
    Provider("System.Net.Http", 0, _INFORMATIONAL),
    # The route values turn a path into its template. The prefix keeps other listeners off.
    Provider(
        "Microsoft-Diagnostics-DiagnosticSource",
        0x802,
        _INFORMATIONAL,
        "FilterAndPayloadSpecs=Microsoft.AspNetCore/Microsoft.AspNetCore.Routing.EndpointMatched:"
        "-Request.RouteValues.*Enumerate",
    ),
)
INLINING_ENVIRONMENT = {
    "DOTNET_RichDebugInfo": "1",  # the JIT keeps its inline trees
    "DOTNET_TrackDynamicMethodDebugInfo": "1",  # also of generated code, into which ASP.NET Core's actions go
    "DOTNET_TailCallOpt": "0",  # a method that ends with a call keeps its frame, as it does before it is hot
}


@dataclass(frozen=True)
class Goal:
    title: str
    buffer_mb: int
    clr: tuple[str, ...]
    answers: tuple[str, ...]
    """Keys of TOPICS."""
    clr_level: int = _VERBOSE  # that of joins, allocation ticks and the names of newly compiled methods

    def clr_provider(self, name: str) -> Provider:
        return Provider(name, sum(_CLR_KEYWORDS[each] for each in self.clr), self.clr_level)


TOPICS = {
    "cpu": "which code uses the CPU",
    "blocked": "how long threads were blocked, and where",
    "gc": "the length and reason of each GC pause",
    "joins": "which server-GC heap held up the others",
    "stolen": "whether a GC thread lost its CPU, and to whom",
    "costs": "allocations, lock contention and exceptions",
    "awaits": "where each request's time went, and how long each await took",
    "io": "which files were read and written",
}

GOALS = {
    "general": Goal(
        "General, with thread time",
        1024,
        ("GC", *_NAMES, "Contention", "Exception", "Stack", "AllocationSampling"),
        ("cpu", "blocked", "gc", "joins", "stolen", "costs"),
    ),
    "latency": Goal(
        "General, with requests and awaits",
        1024,
        ("GC", *_NAMES, "Contention", "Exception", "Stack", "AllocationSampling"),
        ("cpu", "blocked", "gc", "joins", "stolen", "costs", "awaits"),
    ),
    "cpu": Goal("CPU only", 256, _NAMES, ("cpu",)),
    "gc": Goal("GC only, light enough for hours", 256, ("GC",), ("gc",), _INFORMATIONAL),
    "gc-joins": Goal(
        "GC joins with context switches", 1024, ("GC", *_NAMES), ("cpu", "blocked", "gc", "joins", "stolen")
    ),
    "io": Goal("File I/O", 1024, _NAMES, ("cpu", "io")),
}
SAMPLED_GOALS = ("general", "latency", "cpu")


@dataclass(frozen=True)
class Wish:
    """What to record, whatever the tool."""

    goal: str = "general"
    providers: tuple[str, ...] = ()
    """The names of the user's own EventSources."""
    buffer_mb: int | None = None
    process_id: int | None = None

    def __post_init__(self) -> None:
        if self.goal not in GOALS:
            raise UsageError(f"There is no goal {self.goal[:40]!r}. Choose one of: {', '.join(GOALS)}")
        if len(self.providers) > _MOST_PROVIDERS:
            raise UsageError(f"Give at most {_MOST_PROVIDERS} providers")
        for name in self.providers:
            if not _PROVIDER_NAME.fullmatch(name):
                raise UsageError(f"{name[:40]!r} is no EventSource name, such as MyCompany-Orders")
        if self.buffer_mb is not None and not 1 <= self.buffer_mb <= _MOST_BUFFER_MB:
            raise UsageError(f"The buffer must be from 1 to {_MOST_BUFFER_MB:,} MB")
        if self.process_id is not None and not 0 < self.process_id < 2**32:
            raise UsageError("The process id must be a positive 32-bit number")

    @property
    def megabytes(self) -> int:
        return self.buffer_mb or GOALS[self.goal].buffer_mb


class Step(NamedTuple):
    label: str
    command: str | None = None


@dataclass(frozen=True)
class Tool:
    title: str
    needs: str
    goals: tuple[str, ...]
    steps: Callable[[Wish], list[Step]]
    blind_to: tuple[str, ...] = ()
    """Keys of TOPICS that it answers under no goal."""
    caveats: tuple[str, ...] = ()
    takes_providers: bool = True


def event_source_guid(name: str) -> uuid.UUID:
    """The id that an EventSource derives from its name, unless its attribute sets another."""
    named = _EVENT_SOURCE_NAMESPACE + name.upper().encode("utf-16-be")
    digest = bytearray(hashlib.sha1(named, usedforsecurity=False).digest()[:16])
    digest[7] = digest[7] & 0x0F | 0x50
    return uuid.UUID(bytes_le=bytes(digest))


def event_pipe_providers(wish: Wish, sampler: bool = True) -> list[Provider]:
    providers = [GOALS[wish.goal].clr_provider(RUNTIME_PROVIDER)]
    # The sampler suspends the runtime on every tick, which would disturb the pauses under study.
    if sampler and wish.goal in SAMPLED_GOALS:
        providers.append(Provider("Microsoft-DotNETCore-SampleProfiler", 0, _INFORMATIONAL))
    providers += [Provider(name, _ALL_KEYWORDS, _VERBOSE) for name in wish.providers]
    if wish.goal == "latency":
        return [*providers, *LATENCY_PROVIDERS]
    return providers + [_ACTIVITY_IDS] * bool(wish.providers)


def node_flags(wish: Wish) -> list[str]:
    return ["--prof", "--log-deopt"] if wish.goal == "general" else ["--prof"]


def _perfview(wish: Wish) -> list[Step]:
    providers = [f"*{name}" for name in wish.providers]
    if wish.goal == "gc":
        flags = ["/GCCollectOnly"]  # which overrides /TplEvents
        providers += [str(_ACTIVITY_IDS._replace(name=_TASKS_GUID))] * bool(providers)
    else:
        clr = (f"0x{_CLR_KEYWORDS[n]:X}" if n in _NEW_TO_PERFVIEW else n for n in GOALS[wish.goal].clr)
        kernel = {"cpu": "Process+Thread+ImageLoad+Profile", "io": "Default+FileIOInit+FileIO"}
        flags = [
            f"/KernelEvents:{kernel[wish.goal]}" if wish.goal in kernel else "/ThreadTime",
            f"/ClrEvents:{'+'.join(clr)}",
            "/ClrEventLevel:Verbose",
            f"/TplEvents:{'TasksFlowActivityIds' if wish.providers else 'None'}",
            "/ForceNgenRundown",  # or precompiled methods have no names
        ]
    if providers:
        flags.append(f'"/Providers:{",".join(providers)}"')
    flags += [f"/BufferSizeMB:{wish.megabytes}", f"/CircularMB:{max(4 * wish.megabytes, 1024)}"]
    return [
        Step("Start", f"PerfView {' '.join(flags)} /Merge:true /Zip:true collect"),
        Step("Reproduce the problem, press Stop Collection while the process still runs, and open the zip"),
    ]


def _xperf(wish: Wish) -> list[Step]:
    switches = "+PROFILE+CSWITCH+DISPATCHER -stackwalk Profile+CSwitch+ReadyThread"
    kernel = {
        "gc": "",
        "cpu": "+PROFILE -stackwalk Profile",
        "io": "+PROFILE+FILENAME+FILE_IO+FILE_IO_INIT+DISK_IO+DISK_IO_INIT+HARD_FAULTS "
        "-stackwalk Profile+FileCreate+FileRead+FileWrite+DiskReadInit+DiskWriteInit",
    }.get(wish.goal, switches)
    providers = [GOALS[wish.goal].clr_provider(_CLR_GUID)]
    providers += [Provider(str(event_source_guid(name)), _ALL_KEYWORDS, _VERBOSE) for name in wish.providers]
    providers += [_ACTIVITY_IDS._replace(name=_TASKS_GUID)] * bool(wish.providers)

    def buffers(megabytes: int) -> str:
        return f"-BufferSize 1024 -MinBuffers {megabytes} -MaxBuffers {megabytes}"

    user_buffers = buffers(max(wish.megabytes // 4, 1))
    steps = [
        Step(
            "Start the kernel's events",
            f"xperf -on PROC_THREAD+LOADER{kernel} {buffers(wish.megabytes)} -f kernel.etl",
        ),
        Step(
            "Start the events of .NET",
            f"xperf -start Clr -on {'+'.join(map(str, providers))} {user_buffers} -f clr.etl",
        ),
        Step("Reproduce the problem"),
    ]
    if wish.goal == "gc":
        return [*steps, Step("Stop and merge", "xperf -stop Clr -stop -d trace.etl")]
    return [
        *steps,
        Step(
            "Ask for method names while the process still runs",
            f"xperf -start ClrRundown -on {_CLR_RUNDOWN} {user_buffers} -f rundown.etl",
        ),
        Step("Wait for them", "timeout /t 30"),
        Step("Stop and merge", "xperf -stop Clr ClrRundown -stop -d trace.etl"),
    ]


def _wpr(wish: Wish) -> list[Step]:
    profiles = ["CPU", "DotNET", *(["FileIO", "DiskIO"] if wish.goal == "io" else [])]
    return [
        Step("Start", f"wpr {' '.join(f'-start {profile}' for profile in profiles)} -filemode"),
        Step("Reproduce the problem"),
        Step("Stop while the process still runs", "wpr -stop trace.etl"),
    ]


def _providers_flag(providers: list[Provider]) -> str:
    return f'--providers "{",".join(map(str, providers))}"'


_PRESS_ENTER = Step("Reproduce the problem, then press Enter while the process still runs")


def _dotnet_trace(wish: Wish) -> list[Step]:
    command = (
        f"dotnet-trace collect --process-id {wish.process_id or 'PID'} --buffersize {wish.megabytes} "
        + _providers_flag(event_pipe_providers(wish))
    )
    return [
        Step("Start" if wish.process_id else "Start, with a PID from dotnet-trace ps", command),
        _PRESS_ENTER,
    ]


def _collect_linux(wish: Wish) -> list[Step]:
    profiles = "cpu-sampling,thread-time" if wish.goal == "general" else "cpu-sampling"
    process = f" --process-id {wish.process_id}" if wish.process_id else ""
    providers = _providers_flag(event_pipe_providers(wish, sampler=False))
    return [
        Step("Start", f'dotnet-trace collect-linux{process} --profile "{profiles}" {providers}'),
        _PRESS_ENTER,
    ]


def _node(wish: Wish) -> list[Step]:
    return [
        Step("Run the program", f"node {' '.join(node_flags(wish))} app.js"),
        Step("Open the isolate-*-v8.log that it writes"),
    ]


_WINDOWS = "Windows, as administrator"

TOOLS = {
    "perfview": Tool(
        "PerfView",
        _WINDOWS,
        tuple(GOALS),
        _perfview,
        caveats=("Once the file reaches /CircularMB, its oldest events are overwritten.",),
    ),
    "xperf": Tool(
        "xperf",
        _WINDOWS,
        tuple(GOALS),
        _xperf,
        caveats=("The files grow until you stop, and replace any of the same name.",),
    ),
    "wpr": Tool(
        "WPR",
        _WINDOWS,
        ("general", "cpu", "io"),
        _wpr,
        caveats=(
            "WPR's built-in profiles fix its buffer sizes and its .NET events. For GC questions, "
            "PerfView and xperf say exactly what they record.",
        ),
        takes_providers=False,
    ),
    "dotnet-trace": Tool(
        "dotnet-trace",
        ".NET Core 3.0 or later, on any system",
        ("general", "latency", "cpu", "gc", "gc-joins"),
        _dotnet_trace,
        blind_to=("blocked", "stolen", "io"),
        caveats=("Samples are of managed threads, waiting or not, so CPU time is an estimate.",),
    ),
    "collect-linux": Tool(
        "dotnet-trace collect-linux",
        "Linux 6.4 and .NET 10 or later, as root",
        ("general", "cpu"),
        _collect_linux,
        blind_to=("stolen", "io"),
        caveats=("It has no setting for the buffer size.",),
    ),
    "node": Tool(
        "Node",
        "any system",
        ("general", "cpu"),
        _node,
        blind_to=("blocked", "gc", "joins", "stolen", "costs", "io"),
        caveats=("GC pauses are estimated from samples. --log-deopt also prints each deoptimization.",),
        takes_providers=False,
    ),
}


def answered(goal: str, tool: str) -> list[str]:
    """The keys of TOPICS that this recording answers."""
    unsampled = ("cpu",) if (goal, tool) == ("gc-joins", "dotnet-trace") else ()
    return [topic for topic in GOALS[goal].answers if topic not in (*TOOLS[tool].blind_to, *unsampled)]


def how_to_record(goal: str, tool: str) -> str:
    """The sentences that end a remedy, for a tool that records with one command."""
    (command,) = (step.command for step in TOOLS[tool].steps(Wish(goal)) if step.command)
    where = " on Windows" if TOOLS[tool].needs == _WINDOWS else ""
    others = "" if tool == "node" else f" For other tools, run `hotlens recipe {goal}`."
    return f"Record{where} with `{command}`.{others}"


def see_recipe(goal: str, buffer_mb: int | None = None) -> str:
    """Ends a remedy where the tool is not known, or a whole command would be too long."""
    larger = f" --buffer-mb {buffer_mb}" if buffer_mb else ""
    return f"For the recording command, run `hotlens recipe {Wish(goal).goal}{larger}`."
