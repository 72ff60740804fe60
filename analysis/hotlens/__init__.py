"""Opens performance traces and shows their cost in the source.

The names exported here are the whole public API (docs/python-api.md). Every submodule is internal.
"""

import importlib
from typing import TYPE_CHECKING

from hotlens.errors import HotlensError, TraceError, UsageError

__all__ = ["Filter", "HotlensError", "Session", "TraceError", "UsageError", "open_trace"]

if TYPE_CHECKING:
    from hotlens.query.filter import Filter
    from hotlens.session.session import Session, open_trace
else:

    def __getattr__(name: str) -> object:
        """Late, so that the child process does not pay for importing what it never uses."""
        if name not in __all__:
            raise AttributeError(f"module 'hotlens' has no attribute {name!r}")
        return getattr(importlib.import_module("hotlens.session.session"), name)
