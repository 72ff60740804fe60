from hotlens.reports.results import Json

TraceInfo = Json
HealthReport = Json
