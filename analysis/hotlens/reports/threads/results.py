from hotlens.reports.results import Json

ThreadStates = Json
