from hotlens.reports.results import Json

EventPage = Json
