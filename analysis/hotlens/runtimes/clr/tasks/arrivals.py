"""Finds how long an HTTP request was queued before its start event.

ASP.NET Core logs a start only once a pool thread has parsed the request, and a starved pool may take seconds
to get there. Up to three work items pass the request on, each queued by the one before:

    the sockets' thread -> socket events -> Kestrel's I/O queue -> the connection, which logs the start

Their waits are added up. The first two serve many connections at once, and a request that joined one later
waited less; but it cannot have come before the last reply on its own connection.
"""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs
from hotlens.binary.history import MISSING, History, take
from hotlens.runtimes.clr.tasks.activities import FoundRequests
from hotlens.runtimes.clr.work_items import Dequeued

_MOST_ITEMS = 3
_PASSING_NS = 20_000_000  # an item that has run for longer was queued for something else


def arrival_times(found: FoundRequests, items: Dequeued, connection: Indexes) -> Longs:
    """`connection` is equal for the requests of one, and negative where it is not known."""
    requests, rows = found.requests, np.flatnonzero(found.is_http)
    if len(items.time_ns) == 0:
        return requests.handled_ns
    dequeues = History(items.thread, items.time_ns)
    served_ns = np.append(requests.handled_ns, requests.end_ns)
    served = History(np.append(requests.thread, found.end_thread), served_ns)
    start_ns, thread, time_ns = (
        requests.handled_ns.copy(),
        requests.thread[rows].astype(np.int64),
        requests.handled_ns[rows],
    )
    for _ in range(_MOST_ITEMS):
        item = dequeues.latest(thread, time_ns)
        began_ns = items.time_ns[item]
        is_for_it = (
            (item != MISSING) & (items.queued_ns[item] != UNKNOWN) & (time_ns - began_ns < _PASSING_NS)
        )
        is_for_it &= take(served_ns, served.latest(thread, time_ns - 1), UNKNOWN) < began_ns
        rows, item = rows[is_for_it], item[is_for_it]
        thread, time_ns = items.queued_by[item], items.queued_ns[item]
        start_ns[rows] = time_ns
    rows = np.flatnonzero(found.is_http & (connection >= 0))
    end_ns = requests.end_ns[rows]
    last = History(connection[rows], end_ns).latest(connection[rows], requests.handled_ns[rows])
    start_ns[rows] = np.maximum(start_ns[rows], take(end_ns, last, 0))
    return start_ns
