from hotlens.reports.results import Json

FlameGraph = Json
FunctionTable = Json
StackContextResult = Json
