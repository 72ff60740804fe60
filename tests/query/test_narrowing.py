"""The quick ways to a range's figures, against the plain ones."""

import random
from dataclasses import replace

import numpy as np
import pytest

from hotlens import Filter
from hotlens.query.charging import caused_by_function, charged_nodes
from hotlens.query.filter import scope_of
from hotlens.query.narrowing import narrowed
from hotlens.query.profile import Profile
from hotlens.query.views import View
from hotlens.reports.flame import looks
from tests.support.paths import FIXTURES
from tests.support.sessions import session_of

TRACES = ["etl/orders.etl", "orders/cpu-gc.nettrace", "checkout/healthy.nettrace.gz"]


def filters_of(trace, draw):
    for metric in trace.metrics:
        for thread in draw.choices(metric.thread.tolist(), k=2):
            from_ms, to_ms = sorted(draw.uniform(0, trace.duration_ns / 1e6) for _ in range(2))
            chosen = Filter(
                metric=metric.id, thread=trace.threads[thread].tid, raw_stacks=draw.random() < 0.3
            )
            yield replace(chosen, from_ms=from_ms, to_ms=to_ms)


@pytest.mark.parametrize("name", TRACES)
def test_a_narrowed_trace_gives_the_same_graph_and_table(name, monkeypatch):
    def answers(session):
        explorer, draw = session.explorer, random.Random(1)
        for chosen in filters_of(session.trace, draw):
            view = View(group=draw.choice(["function", "module"]))
            yield explorer.flame_graph(chosen, view, inverted=draw.random() < 0.5, search="a")
            yield (table := explorer.function_table(chosen, view))
            for row in table["functions"][:2]:
                yield explorer.stack_context(chosen, view, function=row["id"])

    was_narrowed = []

    def noted(trace, chosen):
        part = narrowed(trace, chosen)
        was_narrowed.append(len(part.calls.parent) < len(trace.calls.parent))
        return part

    monkeypatch.setattr(looks, "narrowed", noted)
    quick = list(answers(session_of(FIXTURES / name)))
    monkeypatch.setattr(looks, "narrowed", lambda trace, _: trace)
    assert quick == list(answers(session_of(FIXTURES / name)))
    assert any(was_narrowed)


@pytest.mark.parametrize("name", TRACES)
def test_caused_cost_is_that_of_the_nodes_charged_to_each_function(name):
    trace, draw = session_of(FIXTURES / name).trace, random.Random(2)
    for chosen in filters_of(trace, draw):
        profile = Profile(scope_of(trace, chosen))
        own = draw.sample(range(len(trace.functions)), draw.randrange(len(trace.functions)))
        charged = charged_nodes(profile.tree, own)
        nodes = np.flatnonzero(charged)
        expected = profile.node_self.take(nodes).grouped(
            profile.tree.function[charged[nodes]], len(trace.functions)
        )
        found = caused_by_function(profile, own)
        assert found.weight.tolist() == expected.weight.tolist()
        assert found.samples.tolist() == expected.samples.tolist()
