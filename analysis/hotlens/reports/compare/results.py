from hotlens.reports.results import Json

Diff = Json
