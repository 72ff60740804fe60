"""What the .NET runtime did before code could run: compiling methods and loading assemblies."""

from dataclasses import dataclass

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.model.code import ClrMethod, Module


@dataclass(frozen=True)
class Compilations:
    process: Indexes
    thread: Indexes
    start_ns: Longs
    end_ns: Longs
    own_ns: Longs  # without the compilations and loads inside it
    is_background: Flags  # tiered compilation, for which no code waits
    method: Indexes
    module: Indexes  # or NO_MODULE


@dataclass(frozen=True)
class AssemblyLoads:
    process: Indexes
    start_ns: Longs
    own_ns: Longs  # as above; UNKNOWN where only the moment was recorded
    is_background: Flags
    assembly: Indexes


@dataclass(frozen=True)
class StartupLog:
    """It has methods and modules of its own, since most of them are on no stack."""

    methods: tuple[ClrMethod, ...]
    modules: tuple[Module, ...]
    assemblies: tuple[str, ...]
    compilations: Compilations
    loads: AssemblyLoads
