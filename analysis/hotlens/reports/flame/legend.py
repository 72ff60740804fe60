"""The modules that get a colour of their own in a flame graph."""

from collections import Counter

from hotlens.binary.columns import Longs
from hotlens.model.code import NO_MODULE
from hotlens.query.views import RUNTIME, Viewed
from hotlens.runtimes.v8.names import BUILT_IN

_COLORS = 6


def legend(viewed: Viewed, functions: Longs, areas: Longs) -> tuple[list[str], list[int]]:
    """The modules that cover most, and each function's place among them or -1. An area is a summed weight."""
    names = [_module_of(viewed, function) for function in functions.tolist()]
    covered: Counter[str] = Counter()
    for name, area in zip(names, areas.tolist(), strict=True):
        if name:
            covered[name] += area
    listed = [name for name, _ in covered.most_common(_COLORS)]
    return listed, [listed.index(name) if name in listed else -1 for name in names]


def _module_of(viewed: Viewed, row: int) -> str:
    """Empty for the workspace's code, which has its own colour, and for code in no module."""
    function = viewed.trace.functions[row]
    if viewed.own[row]:
        return ""
    if function.module == NO_MODULE:
        return "" if viewed.group_of is None else function.name
    module = viewed.trace.modules[function.module]
    return RUNTIME if module.path.startswith(BUILT_IN) else module.name
