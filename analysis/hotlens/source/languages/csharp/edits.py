"""What identifies a C# declaration across edits: for a member its signature, for a closure its role."""

import re
from collections import Counter
from collections.abc import Mapping
from difflib import SequenceMatcher
from operator import attrgetter

from hotlens.source.edits import Pairing
from hotlens.source.languages.csharp.declarations import Declaration, Outline
from hotlens.source.languages.csharp.syntax import called_name, compact, name_of
from hotlens.source.memos import kept_with_first
from hotlens.source.trees import ancestors, text_of

_LEAST_LIKENESS = 0.5
_TOKEN = re.compile(r"\w+|\S")
_MOST_TOKENS_COMPARED = 600


def follow(old: Declaration, new: Outline) -> Declaration | None:
    if old.owner.outline is new:
        return old
    return _pairs(new, old.owner.outline).get(old)


def heirs_in(new: Outline, old: Outline) -> Mapping[Declaration, Declaration]:
    """`follow` for all declarations."""
    return _unchanged(new) if old is new else _pairs(new, old)


@kept_with_first
def _unchanged(outline: Outline) -> dict[Declaration, Declaration]:
    return {each: each for each in outline.declarations}


@kept_with_first
def _pairs(new: Outline, old: Outline) -> dict[Declaration, Declaration]:
    pairing = Pairing(old.members, new.members).by(attrgetter("key"))
    # Members with the same key stand in different `#if` branches, or one is a fresh copy of the other.
    members = pairing.by(lambda member: (member.key, _code(member))).pairs
    pairs = dict(members)
    for before, after in members.items():
        if before.closures:
            pairs |= _pair_closures(after, before)
    return pairs


@kept_with_first
def _pair_closures(after: Declaration, before: Declaration) -> dict[Declaration, Declaration]:
    old, new = before.closures, after.closures
    if len(old) == len(new) and _code(before) == _code(after):
        return dict(zip(old, new, strict=True))
    roles = {closure: _role(closure) for closure in (*old, *new)}
    codes = {closure: _code(closure) for closure in roles}
    pairing = Pairing(old, new).by(lambda each: (roles[each], codes[each]))
    pairing.by(lambda each: (roles[each], codes[each], _statement(each)))

    # What is left was edited or moved. A copy keeps the code and an edit the role, so both must be weighed.
    def may_become(each: Declaration, other: Declaration) -> bool:
        return codes[each] == codes[other] or (roles[each] == roles[other] and _resembles(each, other))

    heirs = {each: [other for other in pairing.new if may_become(each, other)] for each in pairing.old}
    claims = Counter(other for others in heirs.values() for other in others)
    return pairing.pairs | {
        each: others[0] for each, others in heirs.items() if len(others) == 1 and claims[others[0]] == 1
    }


def _resembles(old: Declaration, new: Declaration) -> bool:
    if old.name:  # a local function is known by its name and parameters, whatever its code
        return True
    before, after = (_TOKEN.findall(text_of(each.node))[:_MOST_TOKENS_COMPARED] for each in (old, new))
    return SequenceMatcher(None, before, after, autojunk=False).ratio() >= _LEAST_LIKENESS


def _code(declaration: Declaration) -> bytes:
    start, end = declaration.extent
    return b"".join(declaration.owner.outline.parsed.code[start:end].split())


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
