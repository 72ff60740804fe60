"""Turns stacks of addresses into stacks of frames, by what lay at each address when the sample was taken.

An address means nothing without its process and its time, because a JIT frees code and reuses the space.
Say that 0x100 holds Main, and 0x500 holds Parse until time 10 and Print from then on:

    time   raw stack        stack           the work
    2      0x100 > 0x500    Main > Parse    both addresses are looked up
    4      0x100 > 0x500    Main > Parse    none: that answer holds until 10
    12     0x100 > 0x500    Main > Print    only 0x500 is looked up

1. `_split_by_process` gives each process its own copy of its raw stacks. A *location* is an address in one
   process.
2. `AddressMap.candidates` lists the mappings that ever held each location.
3. `_resolve` picks the one that was live. Each location and each raw stack has a *memo*: its last answer,
   and from when until when that holds. A sample goes outwards only as far as the first memo that does.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Indexes, Longs
from hotlens.binary.grouping import grouped
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs, PairTable, intern_pair, lacks_room
from hotlens.binary.prefetch import AHEAD, prefetch
from hotlens.binary.prefix_tree import LABEL, PARENT, Nodes, PrefixTree, child_of, is_full
from hotlens.ingest.address_map import ALWAYS, FOREVER, AddressMap, Candidates
from hotlens.ingest.address_tree import AddressTree
from hotlens.ingest.raw_stacks import RawStacks
from hotlens.model.stacks import ROOT, Stacks

_ANSWER, _SINCE, _UNTIL = range(3)  # the columns of a memo


@dataclass(frozen=True)
class ResolvedStacks:
    stacks: Stacks
    codes: list[Hashable]  # those that some frame lies in; None stands for no known code
    frame_code: Indexes  # into codes
    frame_address: Longs
    frame_offset: Longs
    sample_stack: Indexes  # the root for a sample without a stack


class _ProcessStacks(NamedTuple):
    """A tree with a row for each raw stack in each process."""

    parent: Indexes
    location: Indexes  # of the innermost frame
    of_sample: Indexes


def resolve_stacks(
    raw: RawStacks,
    address_map: AddressMap,
    time_ns: Longs,
    process: NDArray[np.integer],
    raw_stack: NDArray[np.integer],
) -> ResolvedStacks:
    """The last three are columns of the samples; time order is fastest. `raw` is used up."""
    path, locations = np.empty(raw.depths().max(), np.int32), Pairs()
    process = process.astype(np.int32, copy=False)
    split = _split_by_process(raw.take_tree(), process, raw_stack, locations, path)
    location_process, location_address = locations.columns()
    found = address_map.candidates(location_process, location_address)
    stacks, frame_location, frame_mapping = _resolve(time_ns, split, found, path)

    mappings, mapping_of_frame = np.unique(frame_mapping, return_inverse=True)
    numbers: dict[Hashable, int] = {}
    code_of_mapping = [
        numbers.setdefault(address_map.codes[mapping] if mapping >= 0 else None, len(numbers))
        for mapping in mappings.tolist()
    ]
    address = location_address[frame_location]
    offset = np.where(frame_mapping >= 0, address - np.append(found.start, 0)[frame_mapping], UNKNOWN)
    frame_code = np.array(code_of_mapping, np.int32)[mapping_of_frame]
    return ResolvedStacks(stacks, list(numbers), frame_code, address, offset, split.of_sample)


def _split_by_process(
    tree: AddressTree, process: Indexes, raw_stack: NDArray[np.integer], locations: Pairs, path: Indexes
) -> _ProcessStacks:
    """Process by process, so that each raw stack need remember only one row."""
    if len(process) and (process == process[0]).all():  # the raw tree is its copy
        location = locations.intern(np.full(len(tree.nodes), process[0]), tree.nodes.label)
        return _ProcessStacks(tree.nodes.parent.astype(np.int32), location, tree.node_of_stack[raw_stack])
    raw, order = tree.nodes, grouped(process)[0]
    last_row = np.full((len(raw), 2), -1, np.int32)  # its process and its number
    parent, location = np.zeros(len(raw), np.int32), np.zeros(len(raw), np.int32)
    of_sample, done, count = tree.node_of_stack[raw_stack], 0, 1
    while done < len(order):
        if count + len(path) > len(parent):
            parent, location = (np.pad(each, (0, count // 2 + len(path))) for each in (parent, location))
        table, split = locations.make_room(len(path)), _ProcessStacks(parent, location, of_sample)
        done, count = _add_rows(raw.nodes, process, order, last_row, table, split, path, done, count)
    return _ProcessStacks(parent[:count], location[:count], of_sample)


@lean_kernel
def _add_rows(
    raw: Nodes,
    process: Indexes,
    order: Indexes,
    last_row: Indexes,
    locations: PairTable,
    split: _ProcessStacks,
    path: Indexes,
    first: int,
    count: int,
) -> tuple[int, int]:
    """Goes on until room runs out. Returns how many samples are done, and how many rows there are."""
    raw_rows = raw[1]
    for step in range(first, len(order)):
        if step + 2 * AHEAD < len(order):
            prefetch(split.of_sample, order[step + 2 * AHEAD])
            prefetch(process, order[step + 2 * AHEAD])
            prefetch(last_row, 2 * split.of_sample[order[step + AHEAD]])
            prefetch(raw_rows, 2 * split.of_sample[order[step + AHEAD]])
        sample = order[step]
        owner, node, depth = widened(process[sample]), widened(split.of_sample[sample]), 0
        while node != ROOT and last_row[node, 0] != owner:
            path[depth], node = node, raw_rows[node, PARENT]
            depth += 1
        if lacks_room(locations, depth) or count + depth > len(split.parent):
            return step, count
        row = ROOT if node == ROOT else widened(last_row[node, 1])
        for level in range(depth - 1, -1, -1):
            split.parent[count] = row
            split.location[count] = intern_pair(locations, owner, raw_rows[path[level], LABEL])
            last_row[path[level], 0], last_row[path[level], 1] = owner, count
            row, count = count, count + 1
        split.of_sample[sample] = row
    return len(order), count


def _resolve(
    time_ns: Longs, split: _ProcessStacks, found: Candidates, path: Indexes
) -> tuple[Stacks, Longs, Longs]:
    """The stack tree, and each frame's location and mapping. Each sample's row is replaced with its stack."""
    location_memo = np.zeros((len(found.bounds) - 1, 3), np.int64)
    stack_memo = np.zeros((len(split.parent), 3), np.int64)
    stack_memo[ROOT] = ROOT, ALWAYS, FOREVER
    tree, frames, done = PrefixTree(), Pairs(), 0
    tree.reserve(len(stack_memo) + len(path))
    while done < len(time_ns):
        nodes, frame_table = tree.make_room(len(path)), frames.make_room(len(path))
        done = _look_up(time_ns, split, found, stack_memo, location_memo, nodes, frame_table, path, done)
    del stack_memo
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
def _look_up(
    time_ns: Longs,
    split: _ProcessStacks,
    found: Candidates,
    stack_memo: Longs,
    location_memo: Longs,
    nodes: Nodes,
    frames: PairTable,
    path: Indexes,
    first: int,
) -> int:
    """Goes on until room runs out, and returns how many samples are done."""
    for sample in range(first, len(time_ns)):
        if sample + AHEAD < len(time_ns):
            prefetch(stack_memo, 3 * split.of_sample[sample + AHEAD] + 1)
            prefetch(split.parent, split.of_sample[sample + AHEAD])
            prefetch(split.location, split.of_sample[sample + AHEAD])
        time, row, depth = time_ns[sample], widened(split.of_sample[sample]), 0
        while row != ROOT and not stack_memo[row, _SINCE] <= time < stack_memo[row, _UNTIL]:
            path[depth], row = row, widened(split.parent[row])
            depth += 1
        if is_full(nodes, depth) or lacks_room(frames, depth):
            return sample
        node, since, until = stack_memo[row, _ANSWER], stack_memo[row, _SINCE], stack_memo[row, _UNTIL]
        for level in range(depth - 1, -1, -1):
            row = widened(path[level])
            location = widened(split.location[row])
            if not location_memo[location, _SINCE] <= time < location_memo[location, _UNTIL]:
                mappings = found.mapping[found.bounds[location] : found.bounds[location + 1]]
                mapping, first_ns, end_ns = _mapping_at(time, mappings, found.from_ns, found.until_ns)
                location_memo[location, _SINCE], location_memo[location, _UNTIL] = first_ns, end_ns
                location_memo[location, _ANSWER] = intern_pair(frames, location, mapping)
            node = child_of(nodes, node, location_memo[location, _ANSWER])
            since = max(since, location_memo[location, _SINCE])
            until = min(until, location_memo[location, _UNTIL])
            stack_memo[row, _ANSWER], stack_memo[row, _SINCE], stack_memo[row, _UNTIL] = node, since, until
        split.of_sample[sample] = node
    return len(time_ns)
