"""Looks up each address of each sampled stack at the sample's time, and builds the stack tree."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from hotlens.binary.kernel import kernel, lean_kernel
from hotlens.binary.pairs import (
    Pairs,
    PairTable,
    intern_pair,
    lacks_room,
    new_pair_table,
    pair_columns,
    with_room,
)
from hotlens.ingest.address_map import ALWAYS, FOREVER, AddressMap
from hotlens.ingest.raw_stacks import RawStacks
from hotlens.model.columns import UNKNOWN, Indexes, Longs
from hotlens.model.stacks import ROOT, Stacks


@dataclass(frozen=True)
class ResolvedStacks:
    stacks: Stacks
    codes: list[Hashable]  # those that some frame lies in; None stands for no known code
    frame_code: Indexes  # into codes
    frame_address: Longs
    frame_offset: Longs
    sample_stack: Indexes  # the root for a sample without a stack


def resolve_stacks(
    raw: RawStacks, address_map: AddressMap, time_ns: Longs, process: Longs, raw_stack: Longs
) -> ResolvedStacks:
    """The last three are columns of the samples; time order is fastest."""
    uses = Pairs()
    sample_use = uses.intern(process, raw_stack)
    site_table, use_bounds, use_sites = _intern_sites(*uses.columns(), *raw.columns())
    site_process, site_address = pair_columns(site_table)
    found = address_map.candidates(site_process, site_address)
    node_table, frame_table, sample_stack = _walk(
        time_ns, sample_use, use_bounds, use_sites, found.bounds, found.mapping, found.from_ns, found.until_ns
    )
    parent, frame = pair_columns(node_table)
    frame_site, frame_mapping = pair_columns(frame_table)

    mappings, mapping_of_frame = np.unique(frame_mapping, return_inverse=True)
    numbers: dict[Hashable, int] = {}
    code_of_mapping = [
        numbers.setdefault(address_map.codes[mapping] if mapping >= 0 else None, len(numbers))
        for mapping in mappings.tolist()
    ]
    address = site_address[frame_site]
    offset = np.where(frame_mapping >= 0, address - np.append(found.start, 0)[frame_mapping], UNKNOWN)
    return ResolvedStacks(
        Stacks(parent.astype(np.int32), frame.astype(np.int32)),
        list(numbers),
        np.array(code_of_mapping, np.int32)[mapping_of_frame],
        address,
        offset,
        sample_stack,
    )


@kernel
def _intern_sites(
    use_process: Longs, use_stack: Longs, addresses: Longs, stack_bounds: Longs
) -> tuple[PairTable, Longs, Indexes]:
    """A site is an address in one process. Lists the sites of each use, outermost first."""
    bounds = np.zeros(len(use_stack) + 1, np.int64)
    for use in range(len(use_stack)):
        bounds[use + 1] = bounds[use] + stack_bounds[use_stack[use] + 1] - stack_bounds[use_stack[use]]
    sites = np.empty(bounds[-1], np.int32)
    table = new_pair_table(1024)
    for use in range(len(use_stack)):
        depth = bounds[use + 1] - bounds[use]
        table = with_room(table, depth)
        outermost = stack_bounds[use_stack[use] + 1] - 1
        for level in range(depth):
            sites[bounds[use] + level] = intern_pair(table, use_process[use], addresses[outermost - level])
    return table, bounds, sites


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


@kernel
def _walk(
    time_ns: Longs,
    sample_use: Indexes,
    use_bounds: Longs,
    use_sites: Indexes,
    site_bounds: Longs,
    site_mappings: Longs,
    from_ns: Longs,
    until_ns: Longs,
) -> tuple[PairTable, PairTable, Indexes]:
    """Each site and each use remembers its last answer, and from when until when it holds."""
    site_memo = np.zeros((len(site_bounds) - 1, 3), np.int64)
    use_memo = np.zeros((len(use_bounds) - 1, 3), np.int64)
    nodes, frames = new_pair_table(1024), new_pair_table(1024)
    intern_pair(nodes, np.int64(-1), np.int64(-1))  # type: ignore[arg-type]
    sample_stack = np.empty(len(time_ns), np.int32)
    for sample in range(len(time_ns)):
        time, use = time_ns[sample], sample_use[sample]
        if not use_memo[use, 1] <= time < use_memo[use, 2]:
            depth = use_bounds[use + 1] - use_bounds[use]
            if lacks_room(nodes, depth) or lacks_room(frames, depth):
                nodes, frames = with_room(nodes, depth), with_room(frames, depth)
            sites = use_sites[use_bounds[use] : use_bounds[use + 1]]
            node, since, until = _descend(
                time, sites, nodes, frames, site_memo, site_bounds, site_mappings, from_ns, until_ns
            )
            use_memo[use, 0], use_memo[use, 1], use_memo[use, 2] = node, since, until
        sample_stack[sample] = use_memo[use, 0]
    return nodes, frames, sample_stack


@lean_kernel
def _descend(
    time: int,
    sites: Indexes,
    nodes: PairTable,
    frames: PairTable,
    site_memo: Longs,
    site_bounds: Longs,
    site_mappings: Longs,
    from_ns: Longs,
    until_ns: Longs,
) -> tuple[int, int, int]:
    """The node of one stack at one time, and the stretch of time for which that answer holds."""
    node, since, until = ROOT, ALWAYS, FOREVER
    for index in range(len(sites)):
        site = sites[index] + 0
        if not site_memo[site, 1] <= time < site_memo[site, 2]:
            mappings = site_mappings[site_bounds[site] : site_bounds[site + 1]]
            mapping, site_memo[site, 1], site_memo[site, 2] = _mapping_at(time, mappings, from_ns, until_ns)
            site_memo[site, 0] = intern_pair(frames, site, mapping)
        node = intern_pair(nodes, node, site_memo[site, 0])
        since, until = max(since, site_memo[site, 1]), min(until, site_memo[site, 2])
    return node, since, until
