"""Finds a place in the source again after edits, without working out again what was found there."""

from dataclasses import dataclass

from hotlens.reports.lenses.sources import Sources, path_of
from hotlens.reports.results import Location
from hotlens.source.columns import Point, split_lines


@dataclass(frozen=True)
class Anchor:
    """A line is known by its text, and by its rank among the lines of its function that read the same."""

    location: Location
    function: int | None  # around it
    line: str
    rank: int
    twins: int

    def function_now(self, sources: Sources) -> Location | None:
        return None if self.function is None else sources.locations([self.function])[0]

    def line_now(self, sources: Sources) -> Location | None:
        """None once the line itself has changed, or cannot be told from another."""
        lines = _lines(sources, self.location)
        twins = _twins(sources, self.location, self.function, lines, self.line)
        if len(twins) != self.twins or not twins:
            return None
        start, end = self.location["range"]["start"], self.location["range"]["end"]
        down = twins[self.rank] - start["line"]
        right = _indent(lines[twins[self.rank]]) - _indent(self.line)
        start, end = (
            Point(line=at["line"] + down, character=max(at["character"] + right, 0)) for at in (start, end)
        )
        return {"uri": self.location["uri"], "range": {"start": start, "end": end}}


def anchor_at(sources: Sources, location: Location, function: int | None) -> Anchor:
    lines, number = _lines(sources, location), location["range"]["start"]["line"]
    line = lines[number] if number < len(lines) else ""
    if function is not None and number not in _lines_of(sources, location, function):
        function = None
    twins = _twins(sources, location, function, lines, line)
    return Anchor(location, function, line, sum(each < number for each in twins), len(twins))


def _twins(
    sources: Sources, location: Location, function: int | None, lines: list[str], line: str
) -> list[int]:
    numbers = range(len(lines)) if function is None else _lines_of(sources, location, function)
    return [number for number in numbers if number < len(lines) and lines[number].strip() == line.strip()]


def _lines_of(sources: Sources, location: Location, function: int) -> range:
    spans = [each.span for each in sources.index.bindings(path_of(location)) if function in each.functions]
    return range(spans[0].start.line, spans[0].end.line + 1) if spans else range(0)


def _lines(sources: Sources, location: Location) -> list[str]:
    try:
        return split_lines(sources.workspace.text(path_of(location)))
    except OSError:
        return []


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
