"""Which of the logs with one pid and the same library addresses are of one run.

In a container every run has the same pid, and Windows loads libraries at the same addresses until it
restarts. But a run has one main thread, and workers only if that thread made any.
"""

from collections.abc import Sequence

from hotlens.formats.v8log.isolate import Isolate


def of_first_run(isolates: Sequence[Isolate]) -> list[Isolate]:
    first = isolates[0]
    mains = [each for each in isolates if not each.is_worker]
    parents = [each for each in mains if each.starts_workers or not each.has_node_main]
    if not mains:
        return list(isolates)
    if len(parents) == 1 and (first.is_worker or first is parents[0]):
        return [each for each in isolates if each.is_worker or each is parents[0]]
    return [first]  # nothing tells whose the workers are
