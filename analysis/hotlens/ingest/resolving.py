"""Looks up each address of each sampled stack at the sample's time, and builds the stack tree."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Indexes, Longs
from hotlens.binary.grouping import grouped
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs, PairTable, intern_pair, lacks_room
from hotlens.binary.prefetch import AHEAD, prefetch
from hotlens.binary.prefix_tree import LABEL, PARENT, Nodes, PrefixTree, child_of, is_full
from hotlens.ingest.address_map import ALWAYS, FOREVER, AddressMap, Candidates
from hotlens.ingest.address_tree import AddressTree
from hotlens.ingest.raw_stacks import RawStacks
from hotlens.model.stacks import ROOT, Stacks

_ANSWER, _SINCE, _UNTIL = range(3)


@dataclass(frozen=True)
class ResolvedStacks:
    stacks: Stacks
    codes: list[Hashable]  # those that some frame lies in; None stands for no known code
    frame_code: Indexes  # into codes
    frame_address: Longs
    frame_offset: Longs
    sample_stack: Indexes  # the root for a sample without a stack


class _Uses(NamedTuple):
    """A use is a raw stack in one process, and a site an address in one process."""

    parent: Indexes
    site: Indexes
    of_sample: Indexes


def resolve_stacks(
    raw: RawStacks,
    address_map: AddressMap,
    time_ns: Longs,
    process: NDArray[np.integer],
    raw_stack: NDArray[np.integer],
) -> ResolvedStacks:
    """The last three are columns of the samples; time order is fastest. `raw` is used up."""
    path, sites = np.empty(raw.depths().max(), np.int32), Pairs()
    uses = _uses_of(raw.take_tree(), process.astype(np.int32, copy=False), raw_stack, sites, path)
    site_process, site_address = sites.columns()
    found = address_map.candidates(site_process, site_address)
    stacks, frame_site, frame_mapping = _stacks_of(time_ns, uses, found, path)
    sample_stack = uses.of_sample

    mappings, mapping_of_frame = np.unique(frame_mapping, return_inverse=True)
    numbers: dict[Hashable, int] = {}
    code_of_mapping = [
        numbers.setdefault(address_map.codes[mapping] if mapping >= 0 else None, len(numbers))
        for mapping in mappings.tolist()
    ]
    address = site_address[frame_site]
    offset = np.where(frame_mapping >= 0, address - np.append(found.start, 0)[frame_mapping], UNKNOWN)
    return ResolvedStacks(
        stacks,
        list(numbers),
        np.array(code_of_mapping, np.int32)[mapping_of_frame],
        address,
        offset,
        sample_stack,
    )


def _uses_of(
    tree: AddressTree, process: Indexes, raw_stack: NDArray[np.integer], sites: Pairs, path: Indexes
) -> _Uses:
    """Process by process, so that each raw stack need remember only one use."""
    raw, order = tree.nodes, grouped(process)[0]
    last_use = np.full((len(raw), 2), -1, np.int32)  # its process and its number
    uses = _Uses(np.zeros(len(raw), np.int32), np.zeros(len(raw), np.int32), tree.node_of_stack[raw_stack])
    done, count = 0, 1
    while done < len(order):
        if count + len(path) > len(uses.parent):
            more = np.zeros(count // 2 + len(path), np.int32)
            uses = _Uses(np.append(uses.parent, more), np.append(uses.site, more), uses.of_sample)
        table = sites.make_room(len(path))
        done, count = _add_uses(raw.nodes, process, order, last_use, table, uses, path, done, count)
    return _Uses(uses.parent[:count], uses.site[:count], uses.of_sample)


@lean_kernel
def _add_uses(
    raw: Nodes,
    process: Indexes,
    order: Indexes,
    last_use: Indexes,
    sites: PairTable,
    uses: _Uses,
    path: Indexes,
    first: int,
    count: int,
) -> tuple[int, int]:
    """Goes on until room runs out. Returns how many samples are done, and how many uses there are."""
    rows = raw[1]
    for step in range(first, len(order)):
        if step + 2 * AHEAD < len(order):
            prefetch(uses.of_sample, order[step + 2 * AHEAD])
            prefetch(process, order[step + 2 * AHEAD])
            prefetch(last_use, 2 * uses.of_sample[order[step + AHEAD]])
            prefetch(rows, 2 * uses.of_sample[order[step + AHEAD]])
        sample = order[step]
        owner, node, depth = process[sample] + 0, uses.of_sample[sample] + 0, 0
        while node != ROOT and last_use[node, 0] != owner:
            path[depth], node = node, rows[node, PARENT]
            depth += 1
        if lacks_room(sites, depth) or count + depth > len(uses.parent):
            return step, count
        use = ROOT if node == ROOT else last_use[node, 1] + 0
        for level in range(depth - 1, -1, -1):
            uses.parent[count], uses.site[count] = use, intern_pair(sites, owner, rows[path[level], LABEL])
            last_use[path[level], 0], last_use[path[level], 1] = owner, count
            use, count = count, count + 1
        uses.of_sample[sample] = use
    return len(order), count


def _stacks_of(time_ns: Longs, uses: _Uses, found: Candidates, path: Indexes) -> tuple[Stacks, Longs, Longs]:
    """The stack tree, and each frame's site and mapping. Each sample's use is replaced with its stack."""
    # Each site and each use remembers its last answer, and from when until when it holds.
    site_memo = np.zeros((len(found.bounds) - 1, 3), np.int64)
    use_memo = np.zeros((len(uses.parent), 3), np.int64)
    use_memo[ROOT] = ROOT, ALWAYS, FOREVER
    tree, frames, done = PrefixTree(), Pairs(), 0
    tree.reserve(len(use_memo) + len(path))
    while done < len(time_ns):
        nodes, frame_table = tree.make_room(len(path)), frames.make_room(len(path))
        done = _walk(time_ns, uses, found, use_memo, site_memo, nodes, frame_table, path, done)
    del use_memo
    return Stacks(tree.parent.astype(np.int32), tree.label.astype(np.int32)), *frames.columns()


@lean_kernel
def _mapping_at(time: int, mappings: Longs, from_ns: Longs, until_ns: Longs) -> tuple[int, int, int]:
    """The first live mapping or -1, and the stretch of time for which that answer holds."""
    since, until = ALWAYS, FOREVER
    for mapping in mappings:
        if from_ns[mapping] > time:
            until = min(until, from_ns[mapping])
        elif until_ns[mapping] <= time:
            since = max(since, until_ns[mapping])
        else:
            return mapping, max(since, from_ns[mapping]), min(until, until_ns[mapping])
    return -1, since, until


@lean_kernel
def _walk(
    time_ns: Longs,
    uses: _Uses,
    found: Candidates,
    use_memo: Longs,
    site_memo: Longs,
    nodes: Nodes,
    frames: PairTable,
    path: Indexes,
    first: int,
) -> int:
    """Goes on until room runs out, and returns how many samples are done."""
    for sample in range(first, len(time_ns)):
        if sample + AHEAD < len(time_ns):
            prefetch(use_memo, 3 * uses.of_sample[sample + AHEAD] + 1)
            prefetch(uses.parent, uses.of_sample[sample + AHEAD])
            prefetch(uses.site, uses.of_sample[sample + AHEAD])
        time, use, depth = time_ns[sample], uses.of_sample[sample] + 0, 0
        while use != ROOT and not use_memo[use, _SINCE] <= time < use_memo[use, _UNTIL]:
            path[depth], use = use, uses.parent[use] + 0
            depth += 1
        if is_full(nodes, depth) or lacks_room(frames, depth):
            return sample
        node, since, until = use_memo[use, _ANSWER], use_memo[use, _SINCE], use_memo[use, _UNTIL]
        for level in range(depth - 1, -1, -1):
            use = path[level] + 0
            site = uses.site[use] + 0
            if not site_memo[site, _SINCE] <= time < site_memo[site, _UNTIL]:
                mappings = found.mapping[found.bounds[site] : found.bounds[site + 1]]
                mapping, site_memo[site, _SINCE], site_memo[site, _UNTIL] = _mapping_at(
                    time, mappings, found.from_ns, found.until_ns
                )
                site_memo[site, _ANSWER] = intern_pair(frames, site, mapping)
            node = child_of(nodes, node, site_memo[site, _ANSWER])
            since, until = max(since, site_memo[site, _SINCE]), min(until, site_memo[site, _UNTIL])
            use_memo[use, _ANSWER], use_memo[use, _SINCE], use_memo[use, _UNTIL] = node, since, until
        uses.of_sample[sample] = node
    return len(time_ns)
