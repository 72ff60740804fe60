"""The lines of source that a page shows: the costly ones and those of findings, with a few around them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from hotlens.model.notes import counted
from hotlens.query.charging import caused_by_function
from hotlens.query.profile import Profile
from hotlens.reports.lenses.sources import Sources, path_of
from hotlens.reports.lines.line_heat import LineHeat
from hotlens.reports.results import Location
from hotlens.reports.sharing.results import Excerpt, SourceLine
from hotlens.source.columns import split_lines
from hotlens.source.outline import Binding
from hotlens.wording.text import printable

_MOST_FUNCTIONS = 12
_MOST_HOT_LINES = 8  # of a function
_LEAST_SHARE = 0.01
_LINES_AROUND = 3
_LONGEST_LINE = 200


def hot_source(profile: Profile, sources: Sources, marked: Sequence[Location]) -> list[Excerpt]:
    """One excerpt for each function: first those of the `marked` lines, then those that cause most."""
    caused = caused_by_function(profile, sources.index.own_functions()).weight
    ranked = np.argsort(-caused, kind="stable")[:_MOST_FUNCTIONS].tolist()
    hot = [each for each in ranked if caused[each] and caused[each] >= _LEAST_SHARE * profile.whole.weight]
    files: dict[Path, _File] = {}
    wanted: dict[tuple[_File, Binding | None], set[int]] = {}
    for location in (*marked, *filter(None, sources.locations(hot))):
        path, line = path_of(location), location["range"]["start"]["line"]
        # A trace may name any file of the machine as its script.
        if sources.workspace.contains(sources.workspace.canonical(path)):
            with suppress(OSError):
                file = files[path] = files.get(path) or _File(profile, sources, path)
                wanted.setdefault((file, file.function_at(line)), set()).add(line)
    return [
        file.excerpt(function, lines) for (file, function), lines in list(wanted.items())[:_MOST_FUNCTIONS]
    ]


def source_notice(excerpts: Sequence[Excerpt], is_wanted: bool) -> str:
    lines = {(each["path"], line["number"]) for each in excerpts for line in each["lines"]}
    if lines:
        amounts = counted(len(lines), "line"), counted(len({path for path, _ in lines}), "file")
        return "This report holds {} of source code from {}. `--no-source` leaves them out.".format(*amounts)
    if is_wanted:
        return "This report holds no source code: none of the costly code was found in the workspace."
    return "This report holds no source code: it was made with `--no-source`."


class _File:
    def __init__(self, profile: Profile, sources: Sources, path: Path) -> None:
        self._text = split_lines(sources.workspace.text(path))
        self._name, self._functions = sources.workspace.relative(path), sources.index.bindings(path)
        heat = LineHeat().of(sources.index, profile, path)
        self._caveat, self._costs = heat["caveat"], {row["line"]: row for row in heat["lines"]}
        self._lenses = {lens.span: lens.title for lens in sources.lenses(profile, path)}

    def function_at(self, line: int) -> Binding | None:
        """The first that is declared on the line, or else the innermost around it."""
        declared = (each for each in self._functions if each.name_span.start.line == line)
        around = [each for each in self._functions if each.span.start.line <= line <= each.span.end.line]
        return next(declared, None) or max(around, key=lambda each: each.span.start, default=None)

    def excerpt(self, function: Binding | None, wanted: set[int]) -> Excerpt:
        inside, lenses = range(len(self._text)), {}
        if function:
            declared = function.name_span.start.line
            inside = range(min(declared, function.span.start.line), function.span.end.line + 1)
            lenses = {declared: self._lenses.get(function.name_span)}
            costs = [row for row in self._costs.values() if row["line"] in inside]
            hottest = sorted(costs, key=lambda row: -row["share"])[:_MOST_HOT_LINES]
            wanted = wanted | {row["line"] for row in hottest if row["share"] >= _LEAST_SHARE}
        around = {line + step for line in wanted for step in range(-_LINES_AROUND, _LINES_AROUND + 1)}
        shown = sorted(line for line in around | lenses.keys() if line in inside and line < len(self._text))
        lines = [self._line(line, lenses.get(line)) for line in shown]
        return {"path": self._name, "caveat": self._caveat, "lines": lines}

    def _line(self, line: int, lens: str | None) -> SourceLine:
        code, cost = printable(self._text[line][: _LONGEST_LINE + 1].expandtabs(4)), self._costs.get(line)
        return {
            "number": line + 1,
            "source": code if len(code) <= _LONGEST_LINE else f"{code[:_LONGEST_LINE]}…",
            "lens": lens,
            "label": cost["label"] if cost else None,
            "share": round(cost["share"], 4) if cost else 0,
        }
