"""The examples that open thread_time.py, resolving.py and call_trees.py."""

from dataclasses import fields

import numpy as np

from hotlens.ingest.address_map import ALWAYS, FOREVER, AddressMap, Mapping
from hotlens.ingest.call_trees import build_call_tree
from hotlens.ingest.raw_stacks import RawStacks
from hotlens.ingest.resolving import resolve_stacks
from hotlens.ingest.thread_time import thread_time_metrics
from hotlens.model.schedule import Schedule, State
from hotlens.model.stacks import Frames, Role, Stacks
from hotlens.model.trace import Metric
from tests.ingest.test_kernels import longs, path_to

MS = 1_000_000


def ints(values):
    return np.array(values, np.int32)


def test_thread_time():
    none, parse, read = range(3)
    states = [State.RUNNING, State.BLOCKED, State.READIED, State.RUNNING, State.GONE]
    columns = dict.fromkeys(field.name for field in fields(Schedule)) | {
        "first_span": longs([0, 5]),
        "start_ns": longs([0, 6, 11, 12, 14]) * MS,
        "state": np.array(states, np.uint8),
        "waker": ints([-1, -1, 1, -1, -1]),
        "stack": ints([-1, read, 9, -1, -1]),
        "has_readies": True,
    }
    cpu = Metric("cpu", "ms", False, longs([1, 3, 5]) * MS, ints([0] * 3), ints([parse] * 3), longs([MS] * 3))
    wall, blocked = thread_time_metrics(Schedule(**columns), cpu, none, "AB".__getitem__)

    def rows(metric):
        return list(zip(metric.time_ns / MS, metric.stack, metric.weight / MS, strict=True))

    scaled = [(1, parse, 2), (3, parse, 2), (5, parse, 2)]
    assert rows(wall) == [(0, none, 1.5), *scaled, (6, read, 6), (12, none, 0.5)]
    assert (rows(blocked), blocked.tags.names) == ([(6, read, 5)], ("B",))


def test_resolving():
    address_map, raw = AddressMap(), RawStacks()
    address_map.add(Mapping(0, 0x100, 16, ALWAYS, FOREVER, 1), "Main")
    address_map.add(Mapping(0, 0x500, 16, ALWAYS, 10, 1), "Parse")
    address_map.add(Mapping(0, 0x500, 16, 10, FOREVER, 1), "Print")
    stack = raw.intern(longs([0x500, 0x100]), longs([2]))[0]
    found = resolve_stacks(raw, address_map, longs([2, 4, 12]), longs([0] * 3), longs([stack] * 3))
    code_of_node = [None, *(found.codes[found.frame_code[frame]] for frame in found.stacks.frame[1:])]
    paths = [path_to(node, found.stacks.parent, code_of_node) for node in found.sample_stack]
    assert paths == [["Main", "Parse"], ["Main", "Parse"], ["Main", "Print"]]


def in_the_tree(*recorded):
    pairs = [(each, Role.PLAIN) if isinstance(each, str) else each for each in recorded]
    names = ["[async continuation]", *(name for name, _ in pairs)]
    functions, roles = ints([names.index(name) for name, _ in pairs]), np.uint8([role for _, role in pairs])
    chain = np.arange(-1, len(pairs), dtype=np.int32)
    tree = build_call_tree(Stacks(chain, chain), Frames(functions, None, None, None, roles, None), 0, False)
    return " > ".join(names[each] for each in path_to(tree.node_of_stack[-1], tree.parent, tree.function))


def test_call_trees():
    body = "Load", Role.RESUMED_BODY
    completing = "Read", ("RunContinuations", Role.HANDOVER), ("Run", Role.PLUMBING)
    assert in_the_tree("Main", "Parse", ("PollGC", Role.FOLDED)) == "Main > Parse"
    assert in_the_tree("Main", "Load", ("Start", Role.FOLDED), body) == "Main > Load"
    assert in_the_tree(*completing) == "Read > RunContinuations > Run"
    assert in_the_tree(*completing, body) == "[async continuation] > Load"
