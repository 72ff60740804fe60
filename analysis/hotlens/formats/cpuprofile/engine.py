"""What wrote a profile. It does not say, and the writers mean different things by the same fields."""

from collections import defaultdict
from itertools import pairwise

from hotlens.formats.cpuprofile.document import Document
from hotlens.runtimes.v8.functions import GARBAGE_COLLECTOR, IDLE, PROGRAM, CallFrame
from hotlens.runtimes.v8.profiles.timing import Engine

NEAR_LINES = 2
BUN_MODULE = "(module)"  # its name for top-level code

_YEAR_2020_US = 1.577e15  # Bun's clock starts in 1970, and V8's with the machine
_MINIFIED_COLUMN = 120
_BUN_WRAPPER = ("", 1, 10)  # the function that it puts around a CommonJS module


def engine_of(document: Document) -> Engine:
    calls = list(document.nodes.frames)
    has_states = any(call.name in (IDLE, PROGRAM, GARBAGE_COLLECTOR) and not call.url for call in calls)
    is_bun = not has_states and (document.start_us or 0) > _YEAR_2020_US
    has_line_ticks = document.nodes.line_ticks.size > 0
    if has_line_ticks:
        is_running = False
    elif is_bun:  # up to 1.3.9, which also counts lines and columns from 1
        is_running = not any(call.line == 1 or call.column == 1 for call in calls)
    else:
        is_running = _has_crowded_names(calls)
    return Engine(is_bun, has_states or (has_line_ticks and not is_bun), is_running)


def as_v8_would(call: CallFrame, engine: Engine) -> CallFrame:
    """A frame of Bun's."""
    if engine.has_running_places:
        return call._replace(line=max(call.line - 1, 0), column=max(call.column - 1, 0))
    return call._replace(name=BUN_MODULE) if (call.name, call.line, call.column) == _BUN_WRAPPER else call


def _has_crowded_names(calls: list[CallFrame]) -> bool:
    """Functions of one name are hardly ever declared within a line or two, but statements are."""
    lines = defaultdict(list)
    for call in calls:
        if call.name and call.url and call.line and call.column < _MINIFIED_COLUMN:
            lines[call.url, call.name].append(call.line)
    near = sum(b - a <= NEAR_LINES for each in lines.values() for a, b in pairwise(sorted(each)))
    return near >= max(2, len(lines) / 10)
