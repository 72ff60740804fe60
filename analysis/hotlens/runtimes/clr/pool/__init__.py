"""The thread pool: its events, what its workers wait in, and whether that starves it."""
