from typing import TypedDict

from hotlens.reports.results import Location, Names


class JitFigures(TypedDict):
    """Elapsed time, summed over threads. All are null if compilations were not timed."""

    jitMs: float | None  # for which the program's threads waited
    backgroundJitMs: float | None  # recompiling hot methods, for which nothing waits
    compilations: int | None  # of those in `jitMs`


class CompiledMethod(Names, JitFigures):
    """With all its bodies: each generic instance, and an async method's state machine."""

    firstMs: float  # when its first compilation began
    location: Location | None


class AssemblyTimes(JitFigures):
    name: str | None  # null for the methods whose assembly the trace does not name
    loadedAtMs: float | None  # null if that was before the range
    loadMs: float | None  # finding and opening it, failed tries included; null if loads were not timed


class StartupTimes(JitFigures):
    """A compilation or load counts, whole, in the range in which it began. No moment of a thread counts
    twice."""

    loadMs: float | None
    methodCount: int
    assemblyCount: int
    methods: list[CompiledMethod]  # highest `jitMs` first
    assemblies: list[AssemblyTimes]  # highest sum of `jitMs` and `loadMs` first
    summary: str
    remedy: str | None  # how to record what the trace lacks
