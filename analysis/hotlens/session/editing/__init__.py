"""The session of an editor: several open traces with their selections, and files that are being edited.

The names below are those of lower layers that the server needs besides.
"""

from hotlens.checkpoints import at_checkpoint
from hotlens.query.views import View
from hotlens.recipes.tools import Wish
from hotlens.record.running import running_processes
from hotlens.reports.compare.basis import Basis
from hotlens.reports.compare.labels import BASIS_USES
from hotlens.reports.recipe.recipe_report import recipes
from hotlens.reports.symbols.symbols_report import FoundSymbols
from hotlens.source.columns import Point, Range
from hotlens.store.cache import remove_temporary_folders
from hotlens.wording.text import printable

__all__ = [
    "BASIS_USES",
    "Basis",
    "FoundSymbols",
    "Point",
    "Range",
    "View",
    "Wish",
    "at_checkpoint",
    "printable",
    "recipes",
    "remove_temporary_folders",
    "running_processes",
]
