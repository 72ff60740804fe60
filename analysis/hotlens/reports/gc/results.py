from hotlens.reports.results import Json

GcPauses = Json
HeapSizes = Json
