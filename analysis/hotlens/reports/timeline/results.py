from hotlens.reports.results import Json

Timeline = Json
Tracks = Json
