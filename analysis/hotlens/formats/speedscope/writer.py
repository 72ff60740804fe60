"""speedscope's JSON: a sampled profile for each thread, the busiest first."""

import json
from typing import Any, BinaryIO

import numpy as np

from hotlens.query.selection import Rows, Selection

_START = b'{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"hotlens",'
_UNITS = {"ms": "nanoseconds", "bytes": "bytes"}
_MOST_IN_ORDER = 200_000  # beyond this a browser struggles, so equal stacks are summed


def is_ours(head: bytes) -> bool:
    return head.startswith(_START)


def write(selection: Selection, file: BinaryIO) -> None:
    rows = selection.rows.take(np.argsort(selection.rows.thread, kind="stable"))
    rows = rows.merged(np.cumsum(np.diff(rows.thread << 32 | rows.node, prepend=-1) != 0))
    if len(rows.node) > _MOST_IN_ORDER:
        rows = rows.by_thread_and_stack()
    threads = np.split(np.arange(len(rows.node)), np.flatnonzero(np.diff(rows.thread)) + 1)
    threads.sort(key=lambda each: -int(rows.weight[each].sum()))
    file.write(_START + b'"activeProfileIndex":0,"profiles":[')
    for number, each in enumerate(threads):
        file.write(b"," * bool(number) + _compact(_profile(selection, rows.take(each))))
    frames = [
        {key: value for key, value in each._asdict().items() if value or key == "name"}
        for each in selection.functions
    ]
    file.write(b'],"shared":%s}\n' % _compact({"frames": frames}))


def _profile(selection: Selection, rows: Rows) -> dict[str, Any]:
    metric, thread = selection.metric, selection.trace.threads[rows.thread[0]]
    pid = selection.trace.processes[thread.process].pid
    name = thread.name or metric.id
    if thread.tid is not None:
        name = f"{'' if pid is None else f'Process {pid} '}Thread {thread.tid}"
        name += f' "{thread.name}"' if thread.name else ""
    return {
        "type": "sampled",
        "name": selection.printable(name),
        "unit": _UNITS.get(metric.unit, "none"),
        "startValue": 0,
        "endValue": int(rows.weight.sum()),
        "samples": [selection.stack(node) for node in rows.node.tolist()],
        "weights": rows.weight.tolist(),
        # What the format has no place for. speedscope ignores it.
        "hotlens": {
            "metric": selection.printable(metric.id),
            "unit": selection.printable(metric.unit),
            "estimated": metric.estimated,
            "counts": rows.count.tolist(),
        },
    }


def _compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
