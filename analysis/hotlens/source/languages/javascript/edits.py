"""Follows declarations from one text of a file to another. One that cannot be told apart is lost."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

from hotlens.source.languages.javascript.outline import Declaration, Outline

_Key = Callable[[Outline, Declaration], Hashable]
_WORD = re.compile(rb"[\w$]+")
_LEAST_LIKENESS = 0.5


def follow(declaration: Declaration, old: Outline, new: Outline) -> Declaration | None:
    return declaration if old is new else _pairs(old, new).get(declaration)


@lru_cache(maxsize=8)
def _pairs(old: Outline, new: Outline) -> dict[Declaration, Declaration]:
    if old.text.data == new.text.data and len(old.declarations) == len(new.declarations):
        return dict(zip(old.declarations, new.declarations, strict=True))
    pairs: dict[Declaration, Declaration] = {}
    pending = [(old.top, new.top)]
    while pending:
        found = _pair_siblings(old, new, *pending.pop())
        pairs |= found
        pending += [(before.children, after.children) for before, after in found.items() if before.children]
    return pairs


def _pair_siblings(
    old: Outline, new: Outline, before: Sequence[Declaration], after: Sequence[Declaration]
) -> dict[Declaration, Declaration]:
    pairs: dict[Declaration, Declaration] = {}

    def pair_by(key: _Key, in_order: bool = False, if_alike: bool = False) -> None:
        """Of those that are left. A key of None pairs with nothing."""
        taken = set(pairs.values())
        ours = _grouped(old, [each for each in before if each not in pairs], key)
        theirs = _grouped(new, [each for each in after if each not in taken], key)
        for shared in ours.keys() & theirs.keys() - {None}:
            if len(ours[shared]) == len(theirs[shared]) and (in_order or len(ours[shared]) == 1):
                for left, right in zip(ours[shared], theirs[shared], strict=True):
                    if not if_alike or _are_alike(old, left, new, right):
                        pairs[left] = right

    # A minifier hands out the same short names to other functions in every build.
    trusts_names = not old.is_minified and not new.is_minified
    if trusts_names:
        pair_by(lambda _, each: (each.kind, each.name, each.role) if each.name else None)
    pair_by(lambda outline, each: (each.kind, each.name, each.role, outline.code(each)), in_order=True)
    pair_by(lambda outline, each: (each.kind, outline.code(each)))  # renamed
    if trusts_names:
        pair_by(lambda _, each: (each.kind, each.name, each.role), if_alike=True)
    return pairs


def _grouped(
    outline: Outline, declarations: list[Declaration], key: _Key
) -> dict[Hashable, list[Declaration]]:
    groups = defaultdict(list)
    for declaration in declarations:
        groups[key(outline, declaration)].append(declaration)
    return groups


def _are_alike(old: Outline, before: Declaration, new: Outline, after: Declaration) -> bool:
    ours, theirs = (
        set(_WORD.findall(outline.text.data, each.parameters, each.extent[1]))
        for outline, each in ((old, before), (new, after))
    )
    return len(ours & theirs) >= _LEAST_LIKENESS * min(len(ours), len(theirs))
