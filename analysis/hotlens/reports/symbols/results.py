from hotlens.reports.results import Json

SymbolStatus = Json
