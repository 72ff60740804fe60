from hotlens.reports.results import Json

FileIo = Json
IoTimeline = Json
