"""Internal. Joins the cost of places in compiled code with the lines that they are on now."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from hotlens.present import line_heat, reports
from hotlens.present.reports import Json
from hotlens.query.lines import Sites
from hotlens.query.profile import Profile
from hotlens.source.index import SourceIndex
from hotlens.source.outline import CodePlace

_REMEMBERED_FILES = 8


class LineHeat:
    def __init__(self) -> None:
        self._sites = lru_cache(_REMEMBERED_FILES)(Sites)  # an editor asks again after every key

    def of(self, index: SourceIndex, profile: Profile, path: Path) -> Json:
        lines, caveat = self._lines(index, profile, path)
        return {**reports.totals(profile), "lines": lines, "caveat": caveat}

    def _lines(self, index: SourceIndex, profile: Profile, path: Path) -> tuple[list[Json], str | None]:
        trace, metric = profile.scope.trace, profile.scope.metric
        functions = tuple(each for each in index.functions_in(path) if profile.function_total.samples[each])
        if metric is None or not functions:
            return [], None
        is_managed = bool(trace.functions[functions[0]].clr_methods)
        if is_managed and not any(method.token for method in trace.functions[functions[0]].clr_methods):
            return [], line_heat.NO_TOKENS
        if is_managed and trace.il_offsets is None:
            return [], line_heat.NO_MAPS
        sites = self._sites(profile, functions)
        places = [CodePlace(*place) for place in sites.places.tolist()]
        known = [place for place in places if place.position >= 0]
        if not known:
            return [], line_heat.PRECOMPILED if is_managed else line_heat.NO_POSITIONS
        lines = index.lines(path, known)
        rows = line_heat.rows(profile, metric, sites.by_line([lines.get(place) for place in places]))
        if not rows:
            return [], line_heat.NO_SOURCE
        lost = sites.by_line([None if place in lines else place.function for place in places])
        whole = profile.function_total if lost.total else profile.function_self
        return rows, line_heat.caveat(
            trace, metric, (lost.total or lost.self).sum(), whole.take(np.array(functions)).sum()
        )
