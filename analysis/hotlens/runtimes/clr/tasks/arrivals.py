from hotlens.binary.columns import Longs
from hotlens.runtimes.clr.tasks.activities import FoundRequests
from hotlens.runtimes.clr.work_items import Dequeued


def arrival_times(found: FoundRequests, items: Dequeued) -> Longs:
    return found.requests.handled_ns
