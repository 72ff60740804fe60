from typing import Literal

from hotlens.reports.results import Totals

ExportFormat = Literal["speedscope", "folded", "pprof"]


class Exported(Totals):
    """Given once the file is written."""

    format: ExportFormat
    path: str
    label: str
