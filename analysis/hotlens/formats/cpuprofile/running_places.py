"""Makes functions of frames that stand at the statement that was running.

A name is not enough, since two classes may each have a `total`. But in such a profile a node's parent is
one call, and so what it called under one name is one function.
"""

from collections import defaultdict
from collections.abc import Sequence

from hotlens.formats.cpuprofile.engine import BUN_MODULE, NEAR_LINES
from hotlens.runtimes.v8.functions import CallFrame, Functions

_BUILT_IN = ("node:", "bun:", "internal:")

_Place = tuple[int, int]
_Group = tuple[set[_Place], list[int]]  # nodes, after the places at which they ran


def functions_of_nodes(functions: Functions, calls: Sequence[CallFrame], parents: Sequence[int]) -> list[int]:
    """Takes each node's frame and its parent, an earlier node or -1. Natives and top-level code get -1."""
    nodes_of_name: dict[tuple[str, str], list[int]] = defaultdict(list)
    is_direct: list[bool] = []  # what the node calls is written there, and not taken from a queue
    for node, (call, parent) in enumerate(zip(calls, parents, strict=True)):
        is_direct.append(
            not call.url.startswith(_BUILT_IN) if call.url else parent >= 0 and is_direct[parent]
        )
        if (call.url or call.line) and call.name != BUN_MODULE:
            nodes_of_name[call.url, call.name].append(node)

    found = [-1] * len(calls)
    for (url, name), nodes in nodes_of_name.items():
        nodes_of_call: dict[int, list[int]] = defaultdict(list)
        for node in nodes:
            parent = parents[node]
            nodes_of_call[parent if name or (parent >= 0 and is_direct[parent]) else -2 - node].append(node)
        groups = [
            ({(calls[node].line, calls[node].column) for node in each if calls[node].line}, each)
            for each in nodes_of_call.values()
        ]
        for places, members in _joined(groups, is_named=bool(name)):
            function = functions.running_at(functions.module(url), name, sorted(places))
            for node in members:
                found[node] = function
    return found


def _joined(groups: list[_Group], is_named: bool) -> list[_Group]:
    """Named groups are one function if their lines overlap or nearly do, and others if they share a place."""
    placed = sorted((group for group in groups if group[0]), key=lambda group: min(group[0]))
    joined: list[_Group] = []
    group_of_place: dict[_Place, int] = {}
    last_line = 0
    for places, nodes in placed:
        if is_named:
            known = len(joined) - 1 if joined and min(places)[0] <= last_line + NEAR_LINES else None
        else:
            known = next((group_of_place[place] for place in sorted(places) if place in group_of_place), None)
        if known is None:
            known = len(joined)
            joined.append((set(), []))
        joined[known][0].update(places)
        joined[known][1].extend(nodes)
        group_of_place |= dict.fromkeys(places, known)
        last_line = max(last_line, max(places)[0])
    # Bun gives no place in optimized code.
    if placeless := [node for places, nodes in groups if not places for node in nodes]:
        if is_named and len(joined) == 1:
            joined[0][1].extend(placeless)
        else:
            joined.append((set(), placeless))
    return joined
