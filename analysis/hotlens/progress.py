"""How long work reports back."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the stage's name and the share of the whole work that is done, from 0 to 1."""


def ignore_progress(stage: str, done: float) -> None:
    """For callers that show no progress."""
