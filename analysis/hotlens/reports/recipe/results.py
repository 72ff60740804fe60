from hotlens.reports.results import Json

Recipes = Json
