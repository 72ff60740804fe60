"""Where batches and sequence points fall must not change what is read."""

import random

import pytest

from hotlens.formats.nettrace import scanner, stack_ids
from hotlens.store.parsing import parse_trace
from tests.support.nettrace_writer import NettraceWriter


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize(("batch_bytes", "addresses"), [(200, 8), (900, 64), (2**22, 2**18)])
def test_each_sample_keeps_its_stack_and_thread(tmp_path, monkeypatch, version, batch_bytes, addresses):
    monkeypatch.setattr(scanner, "_BATCH_BYTES", batch_bytes)
    monkeypatch.setattr(stack_ids, "_ADDRESSES_AT_ONCE", addresses)
    draw, writer, planted, lost = random.Random(batch_bytes), NettraceWriter(version), [], 0
    address = {name: writer.method(name) for name in "ABCDE"}
    for ms in range(400):
        names, thread = draw.choices("ABCDE", k=draw.randint(1, 3)), draw.randint(1, 3)
        writer.sample(ms, [address[name] for name in names], thread)
        planted.append((thread, [f"Program.{name}()" for name in names]))
        if draw.random() < 0.03:
            writer.drop(count := draw.randint(1, 9))
            lost += count
        draw.choices([writer.sequence_point, writer.flush, lambda: None], [1, 2, 7])[0]()
    writer.sequence_point()
    (path := tmp_path / "trace.nettrace").write_bytes(writer.finish())
    trace = parse_trace(path)
    samples, tree = trace.every_sample, trace.raw_calls
    found = [
        (trace.threads[thread].tid, [trace.functions[each].short_name for each in tree.functions_to(node)])
        for thread, node in zip(samples.thread, tree.node_of_stack[samples.stack], strict=True)
    ]
    assert found == planted
    assert trace.lost_events == lost
