"""Which frames only start a thread, and where the code that they start begins.

A frame is start-up only at the outer end of a stack, and only on its way to that code. Outermost first:

    recorded                                      begins at
    ntdll > kernel32 > mscoree > clr > Main       Main
    libc > libcoreclr > libc                      libcoreclr, which works for itself here, as in a GC
    ntdll > ntoskrnl                              ntdll, which made a system call
"""

import re
from collections.abc import Iterator

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.model.code import NO_MODULE, Function, Module
from hotlens.model.stacks import ROOT, CallTree
from hotlens.model.trace import Trace
from hotlens.runtimes.v8.names import BUILT_IN

# These libraries do other work too, so a frame of theirs that has a name must have one of the next.
_SYSTEM = re.compile(r"(ntdll|kernel32|wow64\w*|lib(c|pthread)([-.].*)?|ld-musl.*)!\?", re.IGNORECASE)
_THREAD_ENTRY = re.compile(
    r"(\S+!)?(_start|__libc_start_(call_)?main(_impl)?|start_thread|(__GI_)?(__)?clone3?"
    r"|_*RtlUserThreadStart|BaseThreadInitThunk)(@.*)?"
)
_KERNEL = re.compile(r"\[(kernel|unknown).*|\?!\?|ntoskrnl|ntkrnl\w+|.*\.sys|vmlinux.*", re.IGNORECASE)
_DOTNET_HOST = re.compile(
    r"(lib)?(dotnet|hostfxr|hostpolicy|coreclr|clr|mscoreei?|mscorwks)(\.so|\.dylib)?", re.IGNORECASE
)
_DOTNET_THREAD = re.compile(
    r"System\.Threading\.(Thread\.Start(Callback|Helper\.)|ThreadHelper\.ThreadStart|ExecutionContext\.Run)"
)
_NODE_LOADER = re.compile(r"(node:)?(internal/(main|modules)/|diagnostics_channel)")
_NO_MODULE = Module("")


def first_nodes(trace: Trace, tree: CallTree, own: Flags) -> Flags:
    """The nodes above which there are only start-up frames. The workspace's code is never one."""
    nodes, first = _Nodes(trace, tree), np.zeros(len(tree.parent), np.bool_)
    for starts, is_started in (
        (nodes.starts_thread, nodes.is_outside_kernel),
        (nodes.starts_dotnet, nodes.is_dotnet),
        (nodes.starts_node, nodes.is_script),
    ):
        pending = [ROOT]
        while pending:
            caller = pending.pop()
            for node in nodes.callees(caller):
                if not own[tree.function[node]] and starts(node):
                    pending.append(node)
                elif caller != ROOT and is_started(node):
                    first[node] = True
    return first


class _Nodes:
    def __init__(self, trace: Trace, tree: CallTree) -> None:
        self._trace, self._tree = trace, tree

    def callees(self, node: int) -> Iterator[int]:
        callee = node + 1
        while callee < self._tree.end[node]:
            yield callee
            callee = int(self._tree.end[callee])

    def starts_thread(self, node: int) -> bool:
        function = self._function(node)
        is_known = _SYSTEM.fullmatch(function.name) or _THREAD_ENTRY.fullmatch(function.name)
        return not function.script and (bool(is_known) or self._is_unnamed_caller(node, "__libc_start_main"))

    def starts_dotnet(self, node: int) -> bool:
        is_known = _DOTNET_HOST.fullmatch(self._module(node).name) or _DOTNET_THREAD.match(
            self._function(node).name
        )
        return bool(is_known) or self.starts_thread(node) or self._is_unnamed_caller(node, "hostfxr")

    def starts_node(self, node: int) -> bool:
        return bool(self._function(node).script and _NODE_LOADER.match(self._module(node).path))

    def is_outside_kernel(self, node: int) -> bool:
        """Code of which nothing is known may be the kernel's."""
        module = self._module(node)
        return not _KERNEL.fullmatch(module.name or self._function(node).name)

    def is_dotnet(self, node: int) -> bool:
        return bool(self._function(node).clr_methods)

    def is_script(self, node: int) -> bool:
        path = self._module(node).path
        return bool(self._function(node).script and path and not path.startswith(BUILT_IN))

    def _is_unnamed_caller(self, node: int, of: str) -> bool:
        """A program without symbols is known to be starting up by what it calls."""
        names = (self._function(callee).name for callee in self.callees(node))
        return self._function(node).name.endswith("!?") and any(of in name for name in names)

    def _function(self, node: int) -> Function:
        return self._trace.functions[int(self._tree.function[node])]

    def _module(self, node: int) -> Module:
        row = self._function(node).module
        return _NO_MODULE if row == NO_MODULE else self._trace.modules[row]
