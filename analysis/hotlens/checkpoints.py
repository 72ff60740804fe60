"""Places where long work can be stopped, or let more urgent work go first.

At a checkpoint, other requests may use the same session, and an exception may end the work. So a cache is
filled only once its value is whole, and is marked as up to date after that.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

T = TypeVar("T")

at_checkpoint: ContextVar[Callable[[], None] | None] = ContextVar("at_checkpoint", default=None)
"""Set by the language server. Elsewhere a checkpoint does nothing."""


def checkpoint() -> None:
    if attend := at_checkpoint.get():
        attend()


def with_checkpoints(items: Iterable[T]) -> Iterator[T]:
    """One before each item."""
    attend = at_checkpoint.get()
    return iter(items) if attend is None else _attended(items, attend)


def _attended(items: Iterable[T], attend: Callable[[], None]) -> Iterator[T]:
    for item in items:
        attend()
        yield item


@contextmanager
def without_checkpoints() -> Iterator[None]:
    """For work that changes a cache step by step."""
    token = at_checkpoint.set(None)
    try:
        yield
    finally:
        at_checkpoint.reset(token)


class kept_property(Generic[T]):
    """A cached_property that passes a checkpoint. If another request works it out meanwhile, that value
    stays, since others refer to it by then."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> T:
        value: T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value
