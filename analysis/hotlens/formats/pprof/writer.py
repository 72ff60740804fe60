"""pprof's profile.proto, gzipped. Each function has one location, with the same id."""

import functools
import gzip
from collections.abc import Callable
from typing import BinaryIO

from hotlens.checkpoints import with_checkpoints
from hotlens.query.selection import Selection

# In gzip's header, because pprof would copy a comment into the profiles that it merges ours with.
_PACKED_NAME = "hotlens-export.pb"
_PACKED_AT_ONCE = 2**18


def is_ours(head: bytes) -> bool:
    return head.startswith(b"\x1f\x8b\x08\x08") and head[10:].startswith(f"{_PACKED_NAME}\0".encode())


def write(selection: Selection, file: BinaryIO) -> None:
    from hotlens.formats.pprof.messages import Profile  # late, since every command imports the writers

    strings = {"": 0}

    def text(value: str) -> int:
        return strings.setdefault(selection.printable(value), len(strings))

    metric, rows = selection.metric, selection.rows.by_thread_and_stack()
    start, end = selection.scope.span_ns
    profile = Profile(duration_nanos=end - start)
    profile.sample_type.add(type=text("samples"), unit=text("count"))
    if metric.unit != "samples":
        unit = "nanoseconds" if metric.unit == "ms" else metric.unit
        profile.sample_type.add(type=text(metric.id), unit=text(unit))
    labels = functools.cache(lambda thread: _labels(selection, thread, text))
    for thread, node, *values in zip(
        *(each.tolist() for each in (rows.thread, rows.node, rows.count, rows.weight)), strict=True
    ):
        locations = [function + 1 for function in reversed(selection.stack(node))]
        profile.sample.add(
            location_id=locations, value=values[: len(profile.sample_type)], label=labels(thread)
        )
    modules: dict[str, int] = {}
    for number, each in enumerate(with_checkpoints(selection.functions), 1):
        mapping = modules.setdefault(each.module, len(modules) + 1)
        profile.location.add(id=number, mapping_id=mapping).line.add(function_id=number)
        # Without a system name pprof leaves the name as it is, parameters included.
        profile.function.add(id=number, name=text(each.name), filename=text(each.file), start_line=each.line)
    for name, number in modules.items():
        profile.mapping.add(id=number, filename=text(name), has_functions=1)
    if metric.estimated:
        profile.comment.append(text(f"{metric.id} is estimated"))
    profile.string_table.extend(each.encode("utf-8", "replace") for each in strings)
    with gzip.GzipFile(_PACKED_NAME, "wb", 6, file, mtime=0) as packed:
        content = memoryview(profile.SerializeToString())
        for at in with_checkpoints(range(0, len(content), _PACKED_AT_ONCE)):
            packed.write(content[at : at + _PACKED_AT_ONCE])


def _labels(selection: Selection, row: int, text: Callable[[str], int]) -> list[dict[str, int]]:
    thread = selection.trace.threads[row]
    process = selection.trace.processes[thread.process]
    values = {"pid": process.pid, "tid": thread.tid, "process": process.name, "thread": thread.name}
    return [
        {"key": text(key), **({"str": text(value)} if isinstance(value, str) else {"num": value % 2**64})}
        for key, value in values.items()
        if value
    ]
