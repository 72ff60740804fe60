"""Sorts candidates into groups, and picks the best. Ties are kept, so that a caller can refuse to guess."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


def grouped_by(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def best_by(items: Iterable[_Item], rank: Callable[[_Item], Any]) -> list[_Item]:
    groups = grouped_by(items, rank)
    return groups[max(groups)] if groups else []
