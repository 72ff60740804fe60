"""Finds the function that V8 leaves out of a tick in a builtin without a frame.

V8 takes the top frame for that of the running code. Many builtins make none, so the top frame is really
their caller's, and that is lost. Where main calls search, and search calls indexOf:

    main+40 > search+12             a tick in search itself
    main+40 > ArrayIndexOf          a tick in the builtin

Other ticks show whom the call site main+40 calls. So:

1. The builtin is left where it is if the source at the call site can be a use of it.
2. Else the callees are the compiled functions with ticks under that call site, or with its name. Those whose
   source can use the builtin are preferred, and of them the one that ran nearest in time.
3. The place in the callee is where other ticks show it calling the builtin. Else it is where the source can,
   shared by the ticks that those places have themselves. Else it is unknown.
"""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs, each_row
from hotlens.formats.v8log.builtin_uses import BuiltinUses, tokens_of
from hotlens.formats.v8log.code import Code
from hotlens.formats.v8log.isolate import Isolate
from hotlens.ingest.resolving import ResolvedStacks
from hotlens.model.stacks import ROOT
from hotlens.runtimes.v8.samples import spread

# These make a frame, or run just before the callee has one.
_NOT_IN_A_CALLEE = re.compile(
    rb"Interpreter|Baseline(?=Out)|JSConstruct|JS\w*Entry|CompileLazy|RunMicro|Promise|Async|Resume"
)
_MOST_READ = 250  # reading source is slow, so that is for the call sites with most ticks
_INTERPRETED = b"~"  # its bytecode handlers make a frame for their calls

_Place = tuple[Code, int]  # with a return address's offset, or UNKNOWN


def skipped_callers(
    isolates: list[Isolate], resolved: ResolvedStacks, caller: Indexes, leaf: Indexes
) -> tuple[ResolvedStacks, Longs]:
    """Takes each tick's node of its callers and its own frame or -1, in the order of each log.

    Returns new frames, and for each tick the one that it lacks or -1.
    """
    search = _Search(isolates, resolved, caller, leaf)
    places: dict[_Place, int] = {}
    skipped = np.full(len(leaf), -1)
    for rank, (site, builtin, ticks) in enumerate(search.groups()):
        tokens = tokens_of(builtin.name) if rank < _MOST_READ else frozenset()
        for callee, of_callee in search.callees(site, builtin, tokens, ticks):
            offsets, weights = search.call_offsets(callee, builtin, tokens)
            rows = [places.setdefault((callee, offset), len(places)) for offset in offsets]
            if len(rows) > 1:
                drawn = np.searchsorted(np.cumsum(weights)[:-1], spread(of_callee) * sum(weights), "right")
                skipped[of_callee] = np.array(rows)[drawn]
            else:
                skipped[of_callee] = rows[0]
    frames = replace(
        resolved,
        codes=[code for code, _ in places],
        frame_code=np.arange(len(places), dtype=np.int32),
        frame_address=np.zeros(len(places), np.int64),
        frame_offset=np.array([offset for _, offset in places], np.int64),
    )
    return frames, skipped


class _Search:
    def __init__(
        self, isolates: list[Isolate], resolved: ResolvedStacks, caller: Indexes, leaf: Indexes
    ) -> None:
        self._resolved, self._uses = resolved, BuiltinUses(isolates)
        self._codes = codes = [code if isinstance(code, Code) else None for code in resolved.codes]
        tree, code_of_frame = resolved.stacks, np.append(resolved.frame_code, -1)
        is_script = np.array([*(bool(code and code.state is not None) for code in codes), False])
        is_compiled = is_script & np.array(
            [*(bool(code and code.state != _INTERPRETED) for code in codes), False]
        )
        is_builtin = np.array([*(bool(code and _may_lack_frame(code)) for code in codes), False])
        self._code = code_of_frame[leaf]

        # A call site in a builtin such as forEach calls something else for each place that it is called from.
        frame = np.where(caller == ROOT, -1, tree.frame[caller]).astype(np.int64)
        above = np.where(
            is_script[code_of_frame[frame]] | (caller == ROOT), -1, tree.frame[tree.parent[caller]]
        )
        self._site = (above.astype(np.int64) + 1) << 32 | frame + 1
        self._lacking = np.flatnonzero(is_builtin[self._code] & (caller != ROOT))
        own = np.flatnonzero(is_compiled[self._code])
        self._own_ticks = _rows_by(self._site[own], own)
        self._callees_of_site: dict[int, list[int]] = defaultdict(list)
        for site, number in dict.fromkeys(each_row(self._site[own], self._code[own])):
            self._callees_of_site[site].append(number)
        self._own_offsets = _rows_by(self._code[own], resolved.frame_offset[leaf[own]])
        self._number = {code: number for number, code in enumerate(codes)}
        self._of_name: dict[tuple[int, str], list[Code]] = defaultdict(list)
        for isolate in isolates:
            for code in isolate.optimized:
                self._of_name[code.isolate, code.name.partition(b" ")[0].decode("latin-1").lower()].append(
                    code
                )

        # A builtin that went on to call something has made a frame, and so shows where it was called.
        nodes = np.flatnonzero(is_builtin[code_of_frame[tree.frame]] & (tree.parent > ROOT))
        calls = np.unique(
            np.stack((tree.frame[tree.parent[nodes]], code_of_frame[tree.frame[nodes]])), axis=1
        )
        self._seen_calls: dict[tuple[Code | None, Code | None], list[int]] = defaultdict(list)
        for frame, builtin in calls.T.tolist():
            self._seen_calls[codes[code_of_frame[frame]], codes[builtin]].append(
                int(resolved.frame_offset[frame])
            )

    def groups(self) -> list[tuple[int, Code, Longs]]:
        """The ticks of each call site and builtin, most first."""
        sites, site_row = np.unique(self._site[self._lacking], return_inverse=True)
        found = [
            (int(sites[key >> 32]), builtin, ticks)
            for key, ticks in _rows_by(site_row << 32 | self._code[self._lacking], self._lacking).items()
            if (builtin := self._codes[key % 2**32])
        ]
        return sorted(found, key=lambda group: -len(group[2]))

    def callees(
        self, site: int, builtin: Code, tokens: frozenset[str], ticks: Longs
    ) -> list[tuple[Code, Longs]]:
        """Divides the ticks, unless the call site calls the builtin itself."""
        frame = site % 2**32 - 1
        caller, offset = (
            self._codes[self._resolved.frame_code[frame]],
            int(self._resolved.frame_offset[frame]),
        )
        if caller is None:
            return []
        written = self._uses.tokens_at(caller, offset - (caller.state != _INTERPRETED)) if tokens else ()
        seen = self._callees_of_site.get(site, [])
        # Both a property's load and its call stand at its name, but only the call has callees.
        if tokens.intersection(written[:1] if seen else written):
            return []
        users = [number for number in seen if self._can_use(self._codes[number], builtin, tokens)]
        if not users and offset in self._seen_calls.get((caller, builtin), ()):
            return []
        if not seen:  # a function that does nothing else may have no tick of its own
            named = self._of_name.get((builtin.isolate, written[0]), []) if written else []
            named = [code for code in named if self._can_use(code, builtin, tokens)]
            return [(named[-1], ticks)] if len({code.name for code in named}) == 1 else []
        if len(candidates := users or seen) == 1:
            divided = {candidates[0]: ticks}
        else:
            donors = self._own_ticks[site]
            if len(candidates) < len(seen):
                donors = donors[np.isin(self._code[donors], candidates)]
            nearest = donors[np.searchsorted(donors[:-1] + donors[1:], 2 * ticks)]
            divided = _rows_by(self._code[nearest], ticks)
        return [(callee, rows) for number, rows in divided.items() if (callee := self._codes[number])]

    def call_offsets(
        self, callee: Code, builtin: Code, tokens: frozenset[str]
    ) -> tuple[list[int], list[float]]:
        """With their weights."""
        ranges = self._uses.ranges(callee, tokens)
        if seen := self._seen_calls.get((callee, builtin)):
            ranges = [(offset - 1, offset) for offset in seen]
        if len(ranges) < 2:
            return [ranges[0][0] + 1 if ranges else UNKNOWN], [1]
        own = np.sort(self._own_offsets.get(self._number.get(callee, -1), np.empty(0, np.int64)))
        ticks = np.diff(np.searchsorted(own, ranges)).ravel()
        return [start + 1 for start, _ in ranges], (ticks if ticks.any() else ticks + 1).tolist()

    def _can_use(self, code: Code | None, builtin: Code, tokens: frozenset[str]) -> bool:
        if code is None:
            return False
        return (code, builtin) in self._seen_calls or bool(self._uses.ranges(code, tokens))


def _may_lack_frame(code: Code) -> bool:
    return code.kind == b"Builtin" and not _NOT_IN_A_CALLEE.match(code.name)


def _rows_by(key: Longs | Indexes, values: Longs) -> dict[int, Longs]:
    if len(key) == 1:
        return {int(key[0]): values}
    order = np.argsort(key, kind="stable")
    key, values = key[order], values[order]
    starts = np.flatnonzero(key[1:] != key[:-1]) + 1
    bounds = [0, *starts.tolist(), len(key)] if len(key) else []
    return {int(key[start]): values[start:end] for start, end in pairwise(bounds)}
