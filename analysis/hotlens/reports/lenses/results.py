from hotlens.reports.results import Json

AnnotatedSource = Json
LensData = Json
