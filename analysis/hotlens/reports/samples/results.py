from hotlens.reports.results import Json

HotFunctions = Json
HotStacks = Json
CallTree = Json
Neighbours = Json
