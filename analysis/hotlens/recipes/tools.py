"""How to record a trace: the one table behind `hotlens recipe`, `hotlens record` and every remedy.

Flags are from PerfView's CommandLineArgs.cs, dotnet-trace's source, the Windows Performance Toolkit's
reference and `node --v8-options`. Providers are spelled out rather than taken from a tool's profiles, which
change between releases and turn on events that lengthen GC pauses.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from hotlens.errors import UsageError
from hotlens.recipes.providers import (
    INFORMATIONAL,
    RUNTIME_PROVIDER,
    TASKS_PROVIDER,
    VERBOSE,
    Provider,
    event_source_guid,
    fixed_guid,
    merged,
    parse_provider,
)

_MOST_BUFFER_MB = 16_384
_MOST_PROVIDERS = 32

# The rundown provider's keywords: loader, JIT, precompiled, at the end, IL maps.
_CLR_RUNDOWN = "a669021c-c450-4609-a035-5af59af4df18:0x20138:5"

_CLR_KEYWORDS = {
    "GC": 0x1,
    "AssemblyLoader": 0x4,
    "Loader": 0x8,
    "Jit": 0x10,
    "StopEnumeration": 0x80,
    "Contention": 0x4000,
    "Exception": 0x8000,
    "Threading": 0x10000,
    "JittedMethodILToNativeMap": 0x20000,
    "Stack": 0x40000000,
    "WaitHandle": 0x400_0000_0000,
    "AllocationSampling": 0x800_0000_0000,
}
"""By PerfView's names. AllocationSampling is of .NET 10 on: without it, a loop may keep step with the 100 KB
between allocation events, and one of its allocations gets the bytes of all."""
_NEW_TO_PERFVIEW = ("AssemblyLoader", "WaitHandle", "AllocationSampling")
"""Its older releases take only the number."""
_NAMES = ("Loader", "Jit", "StopEnumeration", "JittedMethodILToNativeMap")
_GENERAL = (
    "GC",
    *_NAMES,
    "AssemblyLoader",
    "Contention",
    "Exception",
    "Threading",
    "Stack",
    "WaitHandle",
    "AllocationSampling",
)


INLINE_TREES = Provider("Microsoft-Windows-DotNETRuntimePrivate", 0x40000, VERBOSE)
_ACTIVITY_IDS = Provider(TASKS_PROVIDER, 0x80, INFORMATIONAL)
"""Without it, start and stop events have no activity ids."""
LATENCY_PROVIDERS = (
    # Awaits, and each start and end of a continuation, with what WhenAll joins and activity ids.
    Provider(_ACTIVITY_IDS.name, 0xBB, VERBOSE),
    Provider("System.Diagnostics.Eventing.FrameworkEventSource", 0x2, VERBOSE),  # the pool's queue
    Provider("Microsoft.AspNetCore.Hosting", 0, INFORMATIONAL),
    Provider("System.Net.Http", 0, INFORMATIONAL),
    # The route values turn a path into its template. The prefix keeps other listeners off.
    Provider(
        "Microsoft-Diagnostics-DiagnosticSource",
        0x802,
        INFORMATIONAL,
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
    clr_level: int = VERBOSE  # that of joins, allocation ticks and the names of newly compiled methods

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
        _GENERAL,
        ("cpu", "blocked", "gc", "joins", "stolen", "costs"),
    ),
    "latency": Goal(
        "General, with requests and awaits",
        1024,
        _GENERAL,
        ("cpu", "blocked", "gc", "joins", "stolen", "costs", "awaits"),
    ),
    "cpu": Goal("CPU only", 256, _NAMES, ("cpu",)),
    "gc": Goal("GC only, light enough for hours", 256, ("GC",), ("gc",), INFORMATIONAL),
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
    """The user's own, each as NAME[:KEYWORDS[:LEVEL]]."""
    buffer_mb: int | None = None
    process_id: int | None = None

    def __post_init__(self) -> None:
        if self.goal not in GOALS:
            raise UsageError(f"There is no goal {self.goal[:40]!r}. Choose one of: {', '.join(GOALS)}")
        if len(self.providers) > _MOST_PROVIDERS:
            raise UsageError(f"Give at most {_MOST_PROVIDERS} providers")
        event_pipe_providers(self)  # which checks them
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
    latency_caveat: str | None = None


def event_pipe_providers(wish: Wish, sampler: bool = True) -> list[Provider]:
    providers = [GOALS[wish.goal].clr_provider(RUNTIME_PROVIDER)]
    # The sampler suspends the runtime on every tick, which would disturb the pauses under study.
    if sampler and wish.goal in SAMPLED_GOALS:
        providers.append(Provider("Microsoft-DotNETCore-SampleProfiler", 0, INFORMATIONAL))
    providers += LATENCY_PROVIDERS if wish.goal == "latency" else [_ACTIVITY_IDS] * bool(wish.providers)
    return merged([*providers, *map(parse_provider, wish.providers)])


def _needs_stacks(wish: Wish, provider: Provider) -> bool:
    """EventPipe takes the stack of every event, and ETW only where it is asked to."""
    return wish.goal == "latency" and provider.name == TASKS_PROVIDER


def node_flags(wish: Wish) -> list[str]:
    return ["--prof", "--log-deopt"] if wish.goal == "general" else ["--prof"]


def _perfview(wish: Wish) -> list[Step]:
    runtime, *others = event_pipe_providers(wish, sampler=False)
    # PerfView enables /Providers last, so an entry there replaces /ClrEvents. /TplEvents counts only
    # beside all of its default /ClrEvents.
    providers = [runtime] * (runtime != GOALS[wish.goal].clr_provider(runtime.name)) + others
    if wish.goal == "gc":
        flags = ["/GCCollectOnly"]
    else:
        clr = (f"0x{_CLR_KEYWORDS[n]:X}" if n in _NEW_TO_PERFVIEW else n for n in GOALS[wish.goal].clr)
        kernel = {"cpu": "Process+Thread+ImageLoad+Profile", "io": "Default+FileIOInit+FileIO"}
        flags = [
            f"/KernelEvents:{kernel[wish.goal]}" if wish.goal in kernel else "/ThreadTime",
            f"/ClrEvents:{'+'.join(clr)}",
            "/ClrEventLevel:Verbose",
            "/ForceNgenRundown",  # or precompiled methods have no names
        ]
    if providers:
        flags.append(f'"/Providers:{",".join(_for_perfview(wish, each) for each in providers)}"')
    flags += [f"/BufferSizeMB:{wish.megabytes}", f"/CircularMB:{max(4 * wish.megabytes, 1024)}"]
    return [
        Step("Start", f"PerfView {' '.join(flags)} /Merge:true /Zip:true collect"),
        Step("Reproduce the problem, press Stop Collection while the process still runs, and open the zip"),
    ]


def _for_perfview(wish: Wish, provider: Provider) -> str:
    options = ["@StacksEnabled=true"] * _needs_stacks(wish, provider)
    arguments = ";".join(filter(None, [*options, provider.arguments]))
    return str(provider._replace(name=fixed_guid(provider.name) or f"*{provider.name}", arguments=arguments))


def _for_xperf(wish: Wish, provider: Provider) -> str:
    guid = fixed_guid(provider.name) or str(event_source_guid(provider.name))
    return str(provider._replace(name=guid, arguments="'stack'" * _needs_stacks(wish, provider)))


def _xperf(wish: Wish) -> list[Step]:
    switches = "+PROFILE+CSWITCH+DISPATCHER -stackwalk Profile+CSwitch+ReadyThread"
    kernel = {
        "gc": "",
        "cpu": "+PROFILE -stackwalk Profile",
        "io": "+PROFILE+FILENAME+FILE_IO+FILE_IO_INIT+DISK_IO+DISK_IO_INIT+HARD_FAULTS "
        "-stackwalk Profile+FileCreate+FileRead+FileWrite+DiskReadInit+DiskWriteInit",
    }.get(wish.goal, switches)
    providers = "+".join(_for_xperf(wish, each) for each in event_pipe_providers(wish, sampler=False))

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
            f'xperf -start Clr -on "{providers}" {user_buffers} -f clr.etl',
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
    profiles = "cpu-sampling" if wish.goal == "cpu" else "cpu-sampling,thread-time"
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
        latency_caveat="xperf passes no arguments to a provider, so it records no route values, "
        "by which paths become templates.",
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
        SAMPLED_GOALS,
        _collect_linux,
        blind_to=("stolen", "io"),
        caveats=("It has no setting for the buffer size.",),
    ),
    "node": Tool(
        "Node",
        "any system",
        SAMPLED_GOALS,
        _node,
        blind_to=("blocked", "gc", "joins", "stolen", "costs", "awaits", "io"),
        caveats=("GC pauses are estimated from samples. --log-deopt also prints each deoptimization.",),
        takes_providers=False,
        latency_caveat="This shows what blocks the event loop. Requests and awaits need the hooks that "
        "`hotlens record --goal latency -- node app.js` loads.",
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
