"""Failures that a user can act on. Each message is one line that names the cause."""


class HotlensError(Exception):
    """Base of every error that hotlens raises on purpose."""


class TraceError(HotlensError):
    """The input cannot be used: missing, empty, unknown or unreadable."""


class UsageError(HotlensError):
    """The question is wrong for this trace: an unknown metric, process or function."""


class CancelledError(HotlensError):
    """The caller asked for the load to stop."""
