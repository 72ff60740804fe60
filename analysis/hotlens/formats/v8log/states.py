"""What the number in a tick's state field means: V8's StateTag, as the headers of each Node have it."""

from enum import IntEnum

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.lines import Tick


class State(IntEnum):
    JS = 0
    GC = 1
    PARSER = 2
    COMPILER = 3
    OTHER = 4
    EXTERNAL = 5
    ATOMICS_WAIT = 6
    IDLE = 7
    LOGGING = 8


# Before IDLE existed, some versions had a second compiler state, which moved the later ones up.
_OLDEST = "JS GC COMPILER OTHER OTHER EXTERNAL"
_UNTIL_6_1 = "JS GC COMPILER OTHER EXTERNAL IDLE PARSER COMPILER"
_UNTIL_8_3 = "JS GC PARSER COMPILER COMPILER OTHER EXTERNAL IDLE IDLE"
_CURRENT = "JS GC PARSER COMPILER COMPILER OTHER EXTERNAL ATOMICS_WAIT IDLE LOGGING IDLE"


def states_of(isolate: Isolate) -> Longs:
    numbers, version = isolate.ticks[:, Tick.STATE], isolate.version
    if version is None:
        is_oldest = not isolate.has_code_kinds
        names = _OLDEST if is_oldest else _UNTIL_6_1 if numbers.max(initial=0) <= 5 else _CURRENT
    # Node 8 took V8 6.2 but kept the older numbers. Unlike Node 9, it does not name itself in the version.
    elif version < (6, 2) or (version == (6, 2) and not isolate.has_embedder):
        names = _UNTIL_6_1
    else:
        names = _UNTIL_8_3 if version < (8, 4) else _CURRENT
    table = np.array([*(State[name] for name in names.split()), State.OTHER], np.int64)
    return table[np.minimum(numbers, len(table) - 1)]
