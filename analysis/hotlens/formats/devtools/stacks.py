"""The stacks of a trace's samples.

A sample tells the line of its innermost function, and in newer versions the column. Callers have none, so
lines are the Trace's line ticks. Each place gets a stack of its own, which makes them exact for any range.
"""

import functools
from collections.abc import Mapping

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs
from hotlens.formats.devtools.profiles import Stretch
from hotlens.ingest.builder import UNKNOWN_CODE, TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.model.stacks import ROOT, LineTicks
from hotlens.runtimes.v8.functions import GARBAGE_COLLECTOR, PROGRAM, CallFrame, Functions
from hotlens.runtimes.v8.profiles.nodes import ROOT_NAME, Descent, Nodes, function_of

_RUNTIME_URL = "native V8Runtime"
"""Of the frames that V8 adds for its own steps if it is asked for statistics. The panel hides them too."""


class ProfileStacks:
    def __init__(self, builder: TraceBuilder, texts: Mapping[str, bytes], maps: Mapping[str, bytes]) -> None:
        """The last two have the text and the source map of scripts, by URL."""
        self._builder, self._texts, self._maps = builder, texts, maps
        self.functions, self.named = Functions(builder), NamedStacks()
        self._line_starts: list[Longs] = []  # of each module
        self._told_ticks: list[Longs] = []
        self._function = functools.cache(self._find_function)  # threads run the same code

    def of_nodes(self, nodes: Nodes, descent: Descent) -> Indexes:
        """With one more at the end, for an unknown node. That of the collector is its caller's."""
        named = self.named
        function = np.array([self._function(call) for call in nodes.frames], np.int64)[nodes.frame]
        frame = np.full(len(function), -1, np.int32)
        frame[function >= 0] = named.frames(function[function >= 0])
        stack = np.full(len(frame) + 1, ROOT, np.int32)
        stack[descent.rows] = named.add_tree(descent.parent, Runs.single(frame[descent.rows]))

        is_runtime = np.array([call.url == _RUNTIME_URL for call in nodes.frames], np.bool_)[nodes.frame]
        if (is_program := (stack == ROOT) & np.append(is_runtime, False)).any():
            stack[is_program] = self._lone(self.functions.without_source(PROGRAM))
        stack[(stack == ROOT) & ~nodes.are_named(GARBAGE_COLLECTOR)] = self._lone(
            self._builder.placeholder(UNKNOWN_CODE)
        )
        row, line, ticks = nodes.line_ticks
        self._told_ticks.append(np.stack([stack[row], line, ticks]))
        return stack

    def at_places(self, stack: Indexes, stretch: Stretch) -> Indexes:
        """Gives each sample's last frame its place. Under native code, the place that is told is a
        caller's."""
        tree, frames = self.named.tables()
        function = np.append(frames.function, UNKNOWN)[tree.frame[stack]]
        rows = np.flatnonzero((stretch.line > 0) & np.append(self.functions.are_scripts(), False)[function])
        line, function = stretch.line[rows], function[rows]
        offset = self._offsets(function, line, stretch.column[rows])
        last = self.named.frames(function, line=line, offset=offset)
        stack[rows] = self.named.extend(tree.parent[stack[rows]], Runs.single(last))
        return stack

    def line_ticks(self, recorded: Indexes, final: Indexes) -> LineTicks | None:
        """Takes the samples' stacks as they were made here, and as the builder has them in the end."""
        builder = self._builder
        final_of = np.full(len(builder.stacks.parent), ROOT, np.int32)
        final_of[recorded] = final
        final_of[ROOT] = ROOT
        told_stack, told_line, told_ticks = np.concatenate(self._told_ticks, axis=1)
        sampled = np.flatnonzero(np.bincount(final))
        stack = np.append(final_of[told_stack], sampled).astype(np.int32)
        line = np.append(told_line, builder.frames.line[builder.stacks.frame[sampled]]).astype(np.int32)
        ticks = np.append(told_ticks, np.ones_like(sampled))
        kept = (stack != ROOT) & (line > 0)
        return LineTicks(stack[kept], line[kept], ticks[kept]) if kept.any() else None

    def _find_function(self, call: CallFrame) -> int:
        """-1 for a frame that is left out."""
        if call.url == _RUNTIME_URL or (call.name in (ROOT_NAME, GARBAGE_COLLECTOR) and not call.url):
            return -1
        return function_of(self.functions, call, self._texts.get(call.url), self._maps.get(call.url))

    def _lone(self, function: int) -> int:
        return int(self.named.add(Runs.single(self.named.frames(function)))[0])

    def _offsets(self, function: Longs, line: Indexes, column: Indexes) -> Longs:
        """In the script's text, or without that in the line. V8 counts UTF-16 units."""
        modules = self._builder.modules
        self._line_starts += [_line_starts(each.source) for each in modules[len(self._line_starts) :]]
        module = np.array([each.module for each in self._builder.functions], np.int64)[function]
        lines = np.array([*map(len, self._line_starts), 0])
        has_text, is_in_text = lines[module] > 0, line <= lines[module]
        row = np.where(is_in_text, (np.cumsum(lines) - lines)[module] + line - 1, -1)
        start = np.concatenate([*self._line_starts, [0]])[row]
        return np.where((column > 0) & (is_in_text | ~has_text), start + column - 1, UNKNOWN)


def _line_starts(source: bytes | None) -> Longs:
    units = np.frombuffer(b"" if source is None else f"\n{source.decode()}".encode("utf-16-le"), "<u2")
    return np.flatnonzero(units == ord("\n"))
