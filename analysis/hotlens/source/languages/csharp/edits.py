"""Follows declarations from one text of a file to another. One that cannot be told apart is lost."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from hotlens.source.languages.csharp.declarations import Declaration, Outline
from hotlens.source.languages.csharp.syntax import ancestors, called_name, compact, name_of, text_of

_LEAST_LIKENESS = 0.5
_TOKEN = re.compile(r"\w+|\S")
_MOST_TOKENS_COMPARED = 600


class Edit:
    def __init__(self, old: Outline, new: Outline) -> None:
        self._is_same = old is new
        self._members = {} if self._is_same else _pair_members(_members_of(old), _members_of(new))
        self._closures: dict[Declaration, dict[Declaration, Declaration]] = {}

    def follow(self, old: Declaration) -> Declaration | None:
        if self._is_same:
            return old
        member = self._members.get(old.member)
        if member is None or old.parent is None:
            return member
        if old.member not in self._closures:
            self._closures[old.member] = _pair_closures(old.member, member)
        return self._closures[old.member].get(old)


@lru_cache(maxsize=8)
def edit_between(old: Outline, new: Outline) -> Edit:
    return Edit(old, new)


def _members_of(outline: Outline) -> list[Declaration]:
    return [member for part in outline.types for member in part.members]


def _pair_members(old: Sequence[Declaration], new: Sequence[Declaration]) -> dict[Declaration, Declaration]:
    pairs = _pair_by(old, new, lambda member: member.key)
    # Members with the same key stand in different `#if` branches, or one is a fresh copy of the other.
    twins = {member.key for member in old if member not in pairs}
    old, new = ([member for member in members if member.key in twins] for members in (old, new))
    return pairs | _pair_by(old, new, lambda member: (member.key, _code(member)))


def _pair_closures(before: Declaration, after: Declaration) -> dict[Declaration, Declaration]:
    old, new = before.closures, after.closures
    if len(old) == len(new) and _code(before) == _code(after):
        return dict(zip(old, new, strict=True))
    roles = {closure: _role(closure) for closure in (*old, *new)}
    codes = {closure: _code(closure) for closure in roles}
    pairs = _pair_by(old, new, lambda each: (roles[each], codes[each]))
    pairs |= _pair_by(old, new, lambda each: (roles[each], codes[each], _statement(each)))
    taken = set(pairs.values())
    old, new = [each for each in old if each not in pairs], [each for each in new if each not in taken]

    # What is left was edited or moved. A copy keeps the code and an edit the role, so both must be weighed.
    heirs = {
        each: [
            other
            for other in new
            if codes[each] == codes[other] or (roles[each] == roles[other] and _resembles(each, other))
        ]
        for each in old
    }
    claims = Counter(other for others in heirs.values() for other in others)
    return pairs | {
        each: others[0] for each, others in heirs.items() if len(others) == 1 and claims[others[0]] == 1
    }


def _resembles(old: Declaration, new: Declaration) -> bool:
    if old.name:  # a local function is known by its name and parameters, whatever its code
        return True
    before, after = (_TOKEN.findall(text_of(each.node))[:_MOST_TOKENS_COMPARED] for each in (old, new))
    return SequenceMatcher(None, before, after, autojunk=False).ratio() >= _LEAST_LIKENESS


def _pair_by(
    old: Sequence[Declaration], new: Sequence[Declaration], key: Callable[[Declaration], Hashable]
) -> dict[Declaration, Declaration]:
    before, after = _unique(old, key), _unique(new, key)
    return {declaration: after[each] for each, declaration in before.items() if each in after}


def _unique(
    declarations: Sequence[Declaration], key: Callable[[Declaration], Hashable]
) -> dict[Hashable, Declaration]:
    keys = [key(declaration) for declaration in declarations]
    counts = Counter(keys)
    return {
        each: declaration for each, declaration in zip(keys, declarations, strict=True) if counts[each] == 1
    }


def _code(declaration: Declaration) -> bytes:
    start, end = declaration.extent
    return b"".join(declaration.owner.outline.text.data[start:end].split())


def _statement(closure: Declaration) -> str:
    return compact(next((each for each in ancestors(closure.node) if each.type.endswith("_statement")), None))


def _role(closure: Declaration) -> tuple[object, ...]:
    """What the closure is called, assigned to or passed to, and so on for those around it."""
    outer = _role(closure.parent) if closure.parent and closure.parent.parent else ()
    holder = closure.node.parent
    if closure.name or holder is None:
        return *outer, closure.name, *(compact(each.type) for each in closure.parameters or ())
    if holder.type == "argument" and holder.parent and (call := holder.parent.parent):
        return *outer, name_of(called_name(call)[1]) or compact(call.child_by_field_name("type"))
    target = holder.child_by_field_name("name") or holder.child_by_field_name("left")
    return *outer, closure.node.type, holder.type, compact(target)
