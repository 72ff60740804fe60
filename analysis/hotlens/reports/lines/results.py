from hotlens.reports.results import Json

LineHeatResult = Json
