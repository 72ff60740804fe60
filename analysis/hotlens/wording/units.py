"""Figures as people read them. Nothing that is not zero is ever rounded to zero, nor up to all."""

from hotlens.binary.columns import UNKNOWN
from hotlens.model.trace import Metric

UNKNOWN_TEXT = "unknown"


def to_ms(ns: int) -> float | None:
    return None if ns == UNKNOWN else int(ns) / 1e6


def known(number: int) -> int | None:
    return None if number == UNKNOWN else int(number)


def value_of(metric: Metric, weight: int) -> float:
    """A weight in the metric's reported unit."""
    return weight / 1e6 if metric.unit == "ms" else weight


def format_value(value: float | None, unit: str | None) -> str:
    if value is None or unit == "ms":
        return format_ms(value)
    if unit == "bytes":
        return format_bytes(value)
    return f"{value:,.0f} {(unit or '').removesuffix('s') if value == 1 else unit}"


def format_bytes(count: float | None) -> str:
    """In powers of 1000."""
    if count is None:
        return UNKNOWN_TEXT
    if abs(count) < 999.5:
        return f"{count:.0f} B"
    for prefix in "KMGT":
        count /= 1000
        if abs(count) < 999.5 or prefix == "T":
            break
    return f"{count:,.{1 if abs(count) < 99.95 else 0}f} {prefix}B"


def format_ms(ms: float | None) -> str:
    if ms is None:
        return UNKNOWN_TEXT
    if ms == 0:
        return "0 ms"
    if ms < 0.01:
        return "<0.01 ms"
    if ms < 0.995:
        return f"{ms:.2f} ms"
    if ms < 99.95:
        return f"{ms:.1f} ms"
    return f"{ms:.0f} ms" if ms < 999.5 else f"{ms / 1000:,.1f} s"


def format_moment(ms: float) -> str:
    return f"{ms / 1000:,.3f} s"


def format_share(part: float, whole: float, estimated: bool = False) -> str:
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 0.1:
        return "<0.1%"
    if 99.5 <= percent < 100:
        return ">99%"
    return f"{'~' if estimated else ''}{percent:.{1 if 0 < percent < 9.95 else 0}f}%"
