"""The frames between the code that allocates, throws or waits for a lock and the place where that is
logged."""

import re
from collections.abc import Iterable

from hotlens.ingest.logging_frames import is_windows
from hotlens.model.code import Function, Module
from hotlens.runtimes.clr.frame_roles import qualified_name

_RUNTIME_MODULES = frozenset({"clr", "coreclr", "mscorwks"})
_CORE_LIBRARY = "system.private.corelib"
_HELPERS = re.compile(
    r"""System\.(Runtime\.(EH|RuntimeImports|InternalCalls|ExceptionServices\.InternalCalls)::
    | Threading\.(Monitor|Lock|ObjectHeader)::
    | Diagnostics\.Tracing\.NativeRuntimeEventSource::
    | RuntimeTypeHandle::<?InternalAlloc | Runtime\.CompilerServices\.CastHelpers::Box)
    | \w+::IL_STUB_PInvoke$""",
    re.VERBOSE,
)
_STUB = re.compile(r"(stub<\d+> )?\w+<.*>")  # as a perf map names them


class LoggingFrames:
    def __init__(self, modules: Iterable[Module], metric: str) -> None:
        # On Linux the way leads through the runtime, libc and the kernel, and only an assembly holds the
        # program.
        self._modules = _RUNTIME_MODULES | {
            module.name.lower()
            for module in modules
            if module.path and not module.path.lower().endswith((".dll", ".exe"))
        }
        if metric != "alloc":  # precompiled and without names, it is still what throws and locks
            self._modules |= {_CORE_LIBRARY}

    def holds(self, function: Function, module: str) -> bool:
        """Code without a name outside any file may be the program's, and keeps its cost."""
        if function.clr_methods:
            return _HELPERS.match(qualified_name(function.clr_methods[0])) is not None
        if not module:
            return _STUB.fullmatch(function.name) is not None
        return module in self._modules or is_windows(module)
