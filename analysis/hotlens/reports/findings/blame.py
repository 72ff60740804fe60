"""Whose code a sample is charged to, and on which line.

It is the innermost function of the workspace. A stack without one goes to the innermost function that is not
the runtime's, so that a library's own work, or a trace without its source, still has a name.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.checkpoints import with_checkpoints
from hotlens.model.code import NO_MODULE, Function
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric, Trace
from hotlens.query.charging import NO_FRAME, charged_frames, is_authored
from hotlens.query.profile import sum_by
from hotlens.query.views import within
from hotlens.reports.frame_lines import FrameLine, line_in
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.lines.line_costs import places_of
from hotlens.runtimes.clr.frame_roles import is_framework
from hotlens.source.outline import CodePlace

_MOST_FUNCTIONS = 20
_V8_FORMATS = ("v8log", "cpuprofile", "devtools")
_DOTNET_MODULE = re.compile(r"(lib)?(core)?clr(jit|gc)?\b")
_SYSTEM_MODULE = re.compile(
    r"(libc|libm|libpthread|ld|node|ntdll|ntoskrnl|kernel32|kernelbase|ucrtbase)\b|\[", re.I
)


class Samples(NamedTuple):
    metric: Metric
    rows: Longs

    @property
    def weight(self) -> int:
        return int(self.metric.weight[self.rows].sum())

    @property
    def number(self) -> int:
        return len(self.rows) if self.metric.count is None else int(self.metric.count[self.rows].sum())

    def where(self, kept: Flags) -> "Samples":
        return Samples(self.metric, self.rows[kept])

    def grouped(self, key: Indexes | Longs, least: float = 0) -> Iterator[tuple[int, "Samples"]]:
        """By a key for each row, heaviest first. Negative keys are left out."""
        keys, group = np.unique(key, return_inverse=True)
        weights = sum_by(group, self.metric.weight[self.rows], len(keys))
        for each in np.argsort(-weights, kind="stable").tolist():
            if weights[each] < least:
                return
            if keys[each] >= 0:
                yield int(keys[each]), self.where(group == each)


class Suspect(NamedTuple):
    function: int
    samples: Samples
    line: FrameLine | None = None


class Blame:
    def __init__(self, trace: Trace, sources: Sources) -> None:
        self._trace, self._sources = trace, sources
        self.own = sources.index.own_functions()
        self._frames_by = functools.cache(self._charged_by)

    def by_function(self, samples: Samples, least: float) -> list[Suspect]:
        """Those that cause at least this weight, heaviest first."""
        groups = samples.grouped(self.functions_of(samples), least)
        return [Suspect(*group) for _, group in zip(range(_MOST_FUNCTIONS), groups, strict=False)]

    def by_line(self, samples: Samples, least: float) -> list[Suspect]:
        """The same for lines. What has no line stays with its function."""
        found = [line for each in self.by_function(samples, least) for line in self._lines(each, least)]
        return sorted(found, key=lambda each: -each.samples.weight)

    def main_line(self, suspect: Suspect) -> Suspect:
        """The part of a function's samples that is on its heaviest line, or has none."""
        return next(self._lines(suspect, 0), suspect)

    def weight_at(self, samples: Samples, suspect: Suspect) -> int:
        """Of the samples of another metric, on the suspect's line."""
        lines = self.by_line(samples.where(self.functions_of(samples) == suspect.function), 0)
        return sum(each.samples.weight for each in lines if each.line == suspect.line)

    def below(self, samples: Samples, is_meant: Callable[[Function], bool]) -> Flags:
        """Which have such a function on their stack."""
        tree = self._trace.calls
        flags = np.array([*map(is_meant, self._trace.functions), False])
        found: Flags = within(tree, flags[tree.function])[
            tree.node_of_stack[samples.metric.stack[samples.rows]]
        ]
        return found

    def functions_of(self, samples: Samples) -> Indexes:
        functions: Indexes = np.append(self._trace.frames.function, UNKNOWN)[self._frames_of(samples)]
        return functions

    def callee(self, suspect: Suspect) -> Suspect | None:
        """The named function that it calls for more than half of its cost."""
        tree, samples = self._trace.calls, suspect.samples
        nodes, group = np.unique(tree.node_of_stack[samples.metric.stack[samples.rows]], return_inverse=True)
        callee = np.full(len(nodes), UNKNOWN)
        is_below = np.ones(len(nodes), np.bool_)
        while (is_below := is_below & (nodes != ROOT) & (tree.function[nodes] != suspect.function)).any():
            callee[is_below] = tree.function[nodes[is_below]]
            nodes[is_below] = tree.parent[nodes[is_below]]
        heaviest = (Suspect(*each) for each in samples.grouped(callee[group], samples.weight / 2))
        return next((each for each in heaviest if self._is_callable(suspect.function, each.function)), None)

    def caller(self, suspect: Suspect) -> int | None:
        """The workspace's function that is next above it in nearly all of its samples."""
        tree, samples = self._trace.calls, suspect.samples
        nodes, group = np.unique(tree.node_of_stack[samples.metric.stack[samples.rows]], return_inverse=True)
        others = list(self.own - {suspect.function})
        while (goes_on := (nodes != ROOT) & ~np.isin(tree.function[nodes], others)).any():
            nodes[goes_on] = tree.parent[nodes[goes_on]]
        return next(
            (each for each, _ in samples.grouped(tree.function[nodes][group], 0.8 * samples.weight)), None
        )

    def _is_callable(self, caller: int, callee: int) -> bool:
        """By a name that its author wrote, which that of V8's own C++ is not."""
        above, below = self._trace.functions[caller], self._trace.functions[callee]
        return callee not in self.own and not is_unnamed(below) and not (above.script and "::" in below.name)

    def _frames_of(self, samples: Samples) -> Indexes:
        stack = samples.metric.stack[samples.rows]
        frames: Indexes = self._own_frames[stack] if self.own else np.full(len(stack), NO_FRAME, np.int32)
        for is_meant in (is_authored, _is_other_by_authors):
            if (is_left := frames == NO_FRAME).any():
                frames[is_left] = self._frames_by(is_meant)[stack[is_left]]
        return frames

    @functools.cached_property
    def _own_frames(self) -> Indexes:
        return charged_frames(self._trace, self._trace.calls, self.own)

    def _charged_by(self, is_meant: Callable[[Trace, Function], bool]) -> Indexes:
        trace = self._trace
        meant = [
            number for number, each in enumerate(with_checkpoints(trace.functions)) if is_meant(trace, each)
        ]
        return charged_frames(trace, trace.calls, meant)

    def _lines(self, suspect: Suspect, least: float) -> Iterator[Suspect]:
        trace, index = self._trace, self._sources.index
        declared = index.locate(suspect.function) if suspect.function in self.own else None
        if declared is None:
            yield suspect
            return
        frames, group = np.unique(self._frames_of(suspect.samples), return_inverse=True)
        places = [CodePlace(*place) for place in places_of(trace, frames).tolist()]
        lines = index.lines(declared.path, [place for place in places if place.position >= 0])
        # 0 stands for no line.
        numbers = np.array([max(lines.get(place, UNKNOWN), UNKNOWN) + 1 for place in places])
        for number, samples in suspect.samples.grouped(numbers[group], least):
            line = line_in(self._sources, declared.path, number - 1) if number else None
            yield Suspect(suspect.function, samples, line)


def is_unnamed(function: Function) -> bool:
    return (
        function.name.endswith("!?") or "!+0x" in function.name or function.name.startswith(("[", "(garbage"))
    )


def is_of_dotnet(module: str) -> bool:
    return _DOTNET_MODULE.match(module) is not None


def _is_other_by_authors(trace: Trace, function: Function) -> bool:
    """Native code, or code of which a profile has only the name."""
    module = "" if function.module == NO_MODULE else trace.modules[function.module].name
    if function.script or function.clr_methods or trace.format in _V8_FORMATS or is_unnamed(function):
        return False
    is_dotnets = is_of_dotnet(module) or is_framework(function.name)
    return not (is_dotnets or _SYSTEM_MODULE.match(module) or function.name.startswith("("))
