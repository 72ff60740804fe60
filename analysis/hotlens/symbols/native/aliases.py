"""Names a place that several symbols share."""

from collections.abc import Iterable

_LONGEST_NAME = 1000


def shared_name(names: Iterable[str]) -> str:
    """No one can tell by which of them it was called, so the name says that there are others."""
    first, *others = sorted(set(names), key=lambda name: (name.startswith("_"), len(name), name))
    if len(others) > 1:
        return f"{clipped(first)} [or {len(others)} others]"
    return f"{clipped(first)} [or {clipped(others[0])}]" if others else clipped(first)


def clipped(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"
