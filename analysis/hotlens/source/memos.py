"""Keeps results as long as the text or the tree that they are about, and no longer.

A cache of its own, such as `lru_cache`, would keep old texts and their trees alive after each key.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Protocol, TypeVar, TypeVarTuple, runtime_checkable

_Owner = TypeVar("_Owner")
_Others = TypeVarTuple("_Others")
_Result = TypeVar("_Result")


def kept_with_first(compute: Callable[[_Owner, *_Others], _Result]) -> Callable[[_Owner, *_Others], _Result]:
    """The first argument keeps the result and the other arguments, so it should be the first to go."""
    name = f"{compute.__module__}.{compute.__qualname__}"

    @wraps(compute)
    def remembered(owner: _Owner, *others: *_Others) -> _Result:
        known: dict[Hashable, _Result] | None = vars(owner).get(name)
        if known is None:
            known = vars(owner)[name] = {}
        if others not in known:
            known[others] = compute(owner, *others)
        return known[others]

    return remembered


@runtime_checkable
class Cyclic(Protocol):
    """Its parts refer to each other, so it would wait for the garbage collector, which cannot see how much
    memory a syntax tree takes."""

    def parts(self) -> Iterable[object]: ...


def release(unused: Iterable[object]) -> None:
    """Takes the cyclic ones apart, so that they are freed at once. They cannot be used after that."""
    for whole in unused:
        for part in [*whole.parts(), whole] if isinstance(whole, Cyclic) else ():
            vars(part).clear()
