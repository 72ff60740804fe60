"""Finds the function that a user means."""

import re
from collections.abc import Callable

from hotlens.errors import UsageError
from hotlens.model.trace import Trace

_LISTED = 8


def find_function(trace: Trace, wanted: int | str) -> int:
    """By id or by name: the whole of it, else its end with or without parameters, else any part."""
    if isinstance(wanted, int) or (wanted.isdecimal() and len(wanted) < 18):
        if not 0 <= int(wanted) < len(trace.functions):
            raise UsageError(f"The trace has no function with the id {wanted}")
        return int(wanted)

    def ends_with(name: str, end: str) -> bool:
        return name == end or name.endswith((f".{end}", f"::{end}"))

    compact = wanted.replace(" ", "")
    rules: list[Callable[[str], bool]] = [
        lambda name: name == compact,
        lambda name: ends_with(name, compact) or ends_with(re.sub(r"\([^()]*\)(const)?$", "", name), compact),
        lambda name: compact.casefold() in name.casefold(),
    ]
    names = [name.replace(" ", "") for name in trace.functions.names]
    for matches in rules:
        found = [function for function, name in enumerate(names) if matches(name)]
        if len(found) == 1:
            return found[0]
        if found:
            listing = "; ".join(
                f"{trace.functions[function].name} (id {function})" for function in found[:_LISTED]
            )
            more = f"; and {len(found) - _LISTED} more" if len(found) > _LISTED else ""
            raise UsageError(
                f"{len(found)} functions match {wanted!r}. Give a full name or an id: {listing}{more}"
            )
    raise UsageError(f"No sampled function matches {wanted!r}")
