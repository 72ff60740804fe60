"""Whether a cpuprofile holds a whole run, as those of `node --cpu-prof` do."""

import re
from dataclasses import replace

import numpy as np

from hotlens.model.code import NO_MODULE
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Extent, Trace

_NODE_MAIN = re.compile(r"(node:)?internal/(main|bootstrap)/")
_NODE_ITSELF = re.compile(r"node:(?!inspector)|internal/|(?!inspector)\w+\.js$")
_FIRST_SAMPLES = 200


def with_extent(trace: Trace) -> Trace:
    """A profile that anything else starts begins in the program's code, or in the event loop."""
    urls = _first_scripts(trace)
    if urls and _NODE_MAIN.match(urls[-1]) and all(map(_NODE_ITSELF.match, urls)):
        return replace(trace, processes=(replace(trace.processes[0], extent=Extent.WHOLE_RUN),))
    return trace


def _first_scripts(trace: Trace) -> list[str]:
    """Those on the first stack that has any, innermost first."""
    for stack in np.ravel([metric.stack[:_FIRST_SAMPLES] for metric in trace.metrics[:1]]).tolist():
        modules = []
        while stack != ROOT:
            modules.append(trace.functions[trace.frames.function[trace.stacks.frame[stack]]].module)
            stack = int(trace.stacks.parent[stack])
        if urls := [trace.modules[module].path for module in modules if module != NO_MODULE]:
            return urls
    return []
