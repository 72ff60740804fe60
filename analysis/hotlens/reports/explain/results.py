from hotlens.reports.results import Json

PauseVerdict = Json
