"""How events other than samples become metrics."""

import numpy as np

from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.model.stacks import Role
from hotlens.model.trace import Metric, Process, Tags, Thread
from hotlens.model.validation import validate
from hotlens.query.filter import Filter, scope_of
from hotlens.query.profile import Profile


def test_added_leaves_take_the_self_cost_except_in_raw_stacks():
    builder, named = TraceBuilder("test"), NamedStacks()
    builder.processes, builder.threads = [Process(1, "p")], [Thread(0, 1)]
    stack = named.add(Runs.single(named.frames([builder.placeholder(name) for name in "aaab"])))
    x, y = named.frames([builder.placeholder(name) for name in "xy"], role=Role.ADDED)
    stack = named.extend(stack, Runs.single(np.array([x, y, -1, x], np.int32)))
    named.finish(builder)
    tags = Tags("Kinds", ("p", "q"), np.array([0, 1, 1, 1]))
    time_ns, weight = np.array([9, -5, 3, 4]), np.array([1, 2, 4, 8])
    builder.add_metric(Metric("m", "bytes", False, time_ns, np.zeros(4), stack, weight, tags=tags))
    validate(trace := builder.build())

    def own(raw):
        weights = Profile(scope_of(trace, Filter(raw_stacks=raw))).function_self.weight
        return {function.name: weight for function, weight in zip(trace.functions, weights, strict=True)}

    assert own(raw=False) == {"a": 4, "b": 0, "x": 9, "y": 2}
    assert own(raw=True) == {"a": 7, "b": 8, "x": 0, "y": 0}
    assert trace.metrics[0].time_ns.tolist() == [0, 3, 4, 9]
    assert trace.metrics[0].tags.of_sample.tolist() == [1, 1, 1, 0]
