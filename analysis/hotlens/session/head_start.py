"""For a server that is started to open a trace. It is quick to import, unlike the rest of the session."""

from hotlens.store.children import start_spare as start_reader

__all__ = ["start_reader"]
