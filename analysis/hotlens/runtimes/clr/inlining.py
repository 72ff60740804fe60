"""Gives the methods that the JIT inlined frames of their own, from the runtime's inline trees.

Source of the event's layout: SendMethodRichDebugInfo in eventtrace.cpp of dotnet/runtime.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Callable, Hashable, Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs, each_row, expand_ranges
from hotlens.ingest.events import Events, each_payload
from hotlens.ingest.resolving import ResolvedStacks
from hotlens.model.code import ClrMethod
from hotlens.model.notes import Note
from hotlens.model.stacks import Stacks
from hotlens.recipes.remedies import Facts, record_inlining
from hotlens.runtimes.clr.inline_tree import ALLOCATION, DELEGATE, ROOT_NODE, InlineTree, Mark, Node, own_name
from hotlens.runtimes.clr.methods import ManagedCode, MethodLog

TREE_EVENT = ("microsoft-windows-dotnetruntimeprivate", 189)

_HEAD = struct.Struct("<2xq16xI4x")  # the method's id, and the chunk's number
_LAST_CHUNK = 2**31
_COUNTS = struct.Struct("<II")
_NODE = struct.Struct("<q4xII")  # the method's id, its first child and its next sibling
_MARK = struct.Struct("<iIIx")  # IL offset, node, native offset
_DEEPEST_TREE = 200
_JIT_HELPERS = re.compile(
    r"System\.(Runtime\.CompilerServices\.\w+Helpers|RuntimeTypeHandle|Threading\.Thread)$"
)
"""The JIT calls these where the IL has no call."""

NativeCallees = Callable[[Hashable], Set[str] | None]
"""The names by which IL may call some code that is not managed. None if nothing calls it, as an interrupt."""


def notes_on_inlining(facts: Facts) -> list[Note]:
    """For a trace that lacks the trees of some of its code."""
    message = (
        "The trace does not say all that the JIT inlined. An inlined method has no lens, or one that is too "
        "low, and its cost counts as its caller's own."
    )
    is_managed = any(each.clr_methods for each in facts.functions)
    return [Note("no-inline-data", message, record_inlining(facts))] if is_managed else []


class Described(NamedTuple):
    """A method, as its assembly has it."""

    module_id: int
    method: ClrMethod
    calls: str


class Inlined(NamedTuple):
    resolved: ResolvedStacks
    il_offsets: Indexes  # of each frame, where a tree tells
    codes: list[ManagedCode]  # that only trees have


class _Level(NamedTuple):
    code: ManagedCode | None  # None for the compiled method itself
    il: int


class Inlining:
    def __init__(self) -> None:
        self._chunks: list[tuple[int, int, bytes]] = []
        self.described: dict[int, Described] = {}

    def __bool__(self) -> bool:
        return bool(self._chunks)

    def add(self, events: Events, _: Longs) -> None:
        self._chunks += each_row(events.time_ns, events.thread, each_payload(events.payloads))

    def expand(
        self,
        resolved: ResolvedStacks,
        methods: MethodLog,
        native: NativeCallees,
        running: Flags,
        allocating: Flags,
    ) -> Inlined:
        """`running` marks the samples whose innermost address is an instruction that was under way, and not a
        return address. `allocating` marks those that were taken in an allocation."""
        callees, is_calling = _callees(resolved, native, running, allocating)
        trees, codes = self._trees(methods), _Codes(methods, self.described)
        offsets = (resolved.frame_offset - is_calling).tolist()
        starts = (resolved.frame_address - resolved.frame_offset).tolist()
        frames_of: dict[tuple[Hashable, int], list[int]] = defaultdict(list)
        for frame, code in enumerate(resolved.frame_code.tolist()):
            if (body := (resolved.codes[code], starts[frame])) in trees:
                frames_of[body].append(frame)
        levels: dict[int, list[_Level]] = {}
        unmarked: set[int] = set()
        for body, frames in frames_of.items():
            if parsed := _parse(trees[body]):
                ids, parents, marks = parsed
                tree = InlineTree([codes.node(*each) for each in zip(ids, parents, strict=True)], marks)
                marked = {ROOT_NODE, *(mark.node for mark in marks)}
                unmarked.update(method_id for node, method_id in enumerate(ids) if node not in marked)
                frames.sort(key=offsets.__getitem__)
                paths = tree.places((offsets[frame], callees.get(frame, set())) for frame in frames)
                for frame, (root, *inner) in zip(frames, paths, strict=True):
                    named = [_Level(code, il) for node, il in inner if (code := codes.inlined(ids[node]))]
                    levels[frame] = [_Level(None, root.il), *named]
        grown = _with_levels(resolved, levels)
        hidden = [code for each in sorted(unmarked) if (code := codes.inlined(each, is_hidden=True))]
        return grown._replace(codes=[*grown.codes, *hidden])

    def _trees(self, methods: MethodLog) -> dict[tuple[Hashable, int], bytes]:
        """By code and start address. A tree follows the event of its body on the same thread."""
        trees: dict[tuple[Hashable, int], bytes] = {}
        begun: dict[int, list[bytes]] = {}
        for time_ns, thread, payload in sorted(self._chunks, key=lambda chunk: chunk[0]):
            if len(payload) >= _HEAD.size:
                method_id, number = _HEAD.unpack_from(payload)
                chunks = begun[thread] = begun.get(thread, []) if number % _LAST_CHUNK else []
                chunks.append(payload[_HEAD.size :])
                is_whole = number == _LAST_CHUNK + len(chunks) - 1
                if is_whole and (body := methods.compiled_before(thread, method_id, time_ns)):
                    trees[body] = b"".join(chunks)
        return trees


class _Codes:
    """What the methods of trees are. The runtime's own spelling comes first, so that a method is one function
    with its compiled bodies."""

    def __init__(self, methods: MethodLog, described: dict[int, Described]) -> None:
        self._described, self._by_id = described, methods.by_id()
        by_token = {(code.module, code.method.token): code for code in self._by_id.values() if code}
        for method_id, (module_id, method, _) in described.items():
            module = methods.module_with_id(module_id)
            self._by_id.setdefault(
                method_id, by_token.get((module, method.token), ManagedCode(module, method))
            )
        self._calls: dict[int, list[tuple[int, str]]] = {}

    def inlined(self, method_id: int, is_hidden: bool = False) -> ManagedCode | None:
        code = self._by_id.get(method_id)
        return code and code._replace(method=replace(code.method, is_inlined=True, is_hidden=is_hidden))

    def node(self, method_id: int, parent: int) -> Node:
        if method_id not in self._calls:
            lines = self._described[method_id].calls.split("\n") if method_id in self._described else []
            pairs = (line.partition(" ") for line in lines)
            self._calls[method_id] = [
                (int(il[:9]), own_name(name)) for il, _, name in pairs if il.isdecimal()
            ]
        code = self._by_id.get(method_id)
        return Node(
            parent,
            own_name(code.method.name) if code else "",
            self._calls[method_id],
            method_id in self._described,
        )


def _parse(data: bytes) -> tuple[list[int], list[int], list[Mark]] | None:
    """Each node's method and parent, and the marks. None if it is damaged."""
    count, marks = _COUNTS.unpack_from(data.ljust(_COUNTS.size))
    marks_at = _COUNTS.size + count * _NODE.size
    if count == 0 or len(data) != marks_at + marks * _MARK.size:
        return None
    nodes = list(_NODE.iter_unpack(data[_COUNTS.size : marks_at]))
    parents, depths = [UNKNOWN] * count, [0] * count
    for number, (_, child, _) in enumerate(nodes):
        while child:
            if not number < child < count or parents[child] != UNKNOWN:
                return None
            parents[child], depths[child], child = number, depths[number] + 1, nodes[child][2]
    found = [Mark(offset, node, max(il, UNKNOWN)) for il, node, offset in _MARK.iter_unpack(data[marks_at:])]
    if (
        UNKNOWN in parents[ROOT_NODE + 1 :]
        or max(depths) > _DEEPEST_TREE
        or any(m.node >= count for m in found)
    ):
        return None
    return [node[0] for node in nodes], parents, found


def _callees(
    resolved: ResolvedStacks, native: NativeCallees, running: Flags, allocating: Flags
) -> tuple[dict[int, set[str]], Flags]:
    """For each frame the names that its callee may have, and whether it is a return address."""
    names = [_names_of(code) if isinstance(code, ManagedCode) else native(code) for code in resolved.codes]
    frame, parent = resolved.stacks.frame, resolved.stacks.parent
    called = np.flatnonzero(parent > 0)
    pairs = np.unique(frame[parent[called]].astype(np.int64) << 32 | resolved.frame_code[frame[called]])
    callees: dict[int, set[str]] = defaultdict(set)
    for pair in pairs.tolist():
        if (found := names[pair & 0xFFFFFFFF]) is not None:
            callees[pair >> 32] |= found
    for leaf in np.unique(frame[resolved.sample_stack[allocating]]).tolist():
        callees[leaf].add(ALLOCATION)
    is_calling = np.zeros(len(resolved.frame_code) + 1, np.bool_)
    is_calling[[*callees]] = is_calling[frame[resolved.sample_stack[~running]]] = True
    return callees, is_calling[:-1]


def _names_of(code: ManagedCode) -> set[str]:
    return {own_name(code.method.name), ALLOCATION if _JIT_HELPERS.match(code.method.type_name) else DELEGATE}


def _with_levels(resolved: ResolvedStacks, levels: dict[int, list[_Level]]) -> Inlined:
    """Each frame becomes a run of frames, and each node of the stacks a run of nodes."""
    count = np.ones(len(resolved.frame_code), np.int64)
    count[[*levels]] = [len(each) for each in levels.values()]
    first, source = np.cumsum(count) - count, np.repeat(np.arange(len(count)), count)
    code, offset = resolved.frame_code[source], resolved.frame_offset[source]
    il_offsets = np.full(len(source), UNKNOWN, np.int32)
    added: dict[ManagedCode, int] = {}
    for frame, each in levels.items():
        for row, level in enumerate(each, int(first[frame])):
            il_offsets[row] = level.il
            if level.code:
                code[row], offset[row] = (
                    len(resolved.codes) + added.setdefault(level.code, len(added)),
                    UNKNOWN,
                )

    old = resolved.stacks
    length = count[old.frame[1:]]
    last_node = np.append(0, np.cumsum(length)).astype(np.int32)
    parent = np.arange(-1, last_node[-1], dtype=np.int32)
    parent[last_node[:-1] + 1] = last_node[old.parent[1:]]
    stacks = Stacks(parent, np.append(-1, expand_ranges(first[old.frame[1:]], length)).astype(np.int32))
    address, sample_stack = resolved.frame_address[source], last_node[resolved.sample_stack]
    grown = ResolvedStacks(stacks, [*resolved.codes, *added], code, address, offset, sample_stack)
    return Inlined(grown, il_offsets, [*added])
