"""A whole source file, with its lenses and the cost of its lines."""

from pathlib import Path

from hotlens.errors import TraceError
from hotlens.query.profile import Profile
from hotlens.reports.fields import totals
from hotlens.reports.lenses.results import AnnotatedSource
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.lines.line_heat import LineHeat
from hotlens.source.columns import split_lines


def annotate(profile: Profile, sources: Sources, line_heat: LineHeat, file: Path) -> AnnotatedSource:
    path = file.absolute()
    try:
        lines = split_lines(sources.workspace.text(path))
    except OSError as error:
        raise TraceError(f"Cannot read {file}: {error.strerror}") from None
    columns, lenses = sources.columns(path), sources.lenses(profile, path)
    heat = line_heat.of(sources.index, profile, path)
    return {
        **totals(profile),
        "lines": lines if lines[-1] else lines[:-1],
        "lenses": [
            {"range": columns.range(each.span), "title": each.title, "data": each.data.copy()}
            for each in lenses
        ],
        "lineHeat": heat["lines"],
        "caveat": heat["caveat"],
        "notice": sources.notice(profile, path),
    }
