"""Phrases that several kinds of finding share."""

import re

from hotlens.reports.findings.blame import Samples, Suspect
from hotlens.reports.findings.case import Case
from hotlens.wording.units import format_ms, format_share

_LONGEST_TYPE = 70
_MOSTLY = 0.6


def time_text(ns: float) -> str:
    return format_ms(ns / 1e6)


def share_of_time(case: Case, ns: float) -> str:
    return f"{format_share(ns, case.length_ns)} of {time_text(case.length_ns)}"


def line_text(suspect: Suspect) -> str | None:
    """Such as `line 12`. It quotes no source, since reports are handed on without it."""
    return f"line {suspect.line.line + 1}" if suspect.line and suspect.line.line is not None else None


def place_text(case: Case, suspect: Suspect) -> str:
    line, name = line_text(suspect), case.name(suspect.function)
    return f"{line} of {name}" if line else name


def main_tag(samples: Samples) -> str | None:
    """The type, file or lock holder that has most of their weight."""
    tags = samples.metric.tags
    if tags is None:
        return None
    heaviest = samples.grouped(tags.of_sample[samples.rows], _MOSTLY * samples.weight)
    name = next((tags.names[tag] for tag, _ in heaviest), None)
    return None if name is None or name.startswith("[") else name


def type_text(name: str) -> str:
    name = re.sub(r"\w+\.|`\d+", "", name)
    return name if len(name) <= _LONGEST_TYPE else f"{name[:_LONGEST_TYPE]}…"


def sentence(text: str) -> str:
    """Only a leading `line` gets a capital: a function's name keeps its spelling."""
    return re.sub(r"^line (?=\d)", "Line ", text)
