from hotlens.reports.results import Json

Exported = Json
