"""What identifies a JavaScript declaration across edits: its place in the tree, then its name or code."""

import re
from collections.abc import Collection

from hotlens.source.edits import Pairing
from hotlens.source.languages.javascript.outline import TOP_LEVEL, Declaration, Outline
from hotlens.source.languages.javascript.sketch import Sketch
from hotlens.source.memos import kept_with_first

_WORD = re.compile(rb"[\w$]+")
_LEAST_LIKENESS = 0.5


def follow(declaration: Declaration, old: Outline, new: Outline | Sketch) -> Declaration | None:
    if declaration.kind == TOP_LEVEL:
        return new.top_level
    return declaration if old is new else _pairs(new, old).get(declaration)


def follow_all(
    declarations: Collection[Declaration], old: Outline, new: Outline | Sketch
) -> list[Declaration | None]:
    pairs = {} if old is new else _pairs(new, old)
    return [pairs.get(each) or follow(each, old, new) for each in declarations]


@kept_with_first
def _pairs(new: Outline | Sketch, old: Outline) -> dict[Declaration, Declaration]:
    if (
        isinstance(new, Outline)
        and old.text.data == new.text.data
        and len(old.declarations) == len(new.declarations)
    ):
        return dict(zip(old.declarations, new.declarations, strict=True))
    pairs: dict[Declaration, Declaration] = {}
    # A minifier hands out the same short names to other functions in every build.
    trusts_names = not old.is_minified and not new.is_minified
    pending = [_pair_siblings(old.top, new.top, trusts_names)]
    while pending:
        found = pending.pop()
        pairs |= found
        pending += [_pair_children(now, was, trusts_names) for was, now in found.items() if was.children]
    return pairs


@kept_with_first
def _pair_children(
    after: Declaration, before: Declaration, trusts_names: bool
) -> dict[Declaration, Declaration]:
    return _pair_siblings(before.children, after.children, trusts_names)


def _pair_siblings(
    old: list[Declaration], new: list[Declaration], trusts_names: bool
) -> dict[Declaration, Declaration]:
    pairing = Pairing(old, new)
    if trusts_names:
        # One without a name is not even paired with itself: a lent piece may stand for its twin.
        pairing.by(lambda each: each.named_as or object())
    pairing.by(lambda each: (each.kind, each.name, each.role, _compact(each)), in_order=True)
    pairing.by(lambda each: (each.kind, _compact(each)))  # renamed
    if not trusts_names:
        return pairing.pairs
    edited = Pairing(pairing.old, pairing.new).by(lambda each: (each.kind, each.name, each.role)).pairs
    return pairing.pairs | {before: after for before, after in edited.items() if _are_alike(before, after)}


def _compact(declaration: Declaration) -> bytes:
    return b"".join(declaration.code.split())


def _are_alike(before: Declaration, after: Declaration) -> bool:
    ours, theirs = set(_WORD.findall(before.code)), set(_WORD.findall(after.code))
    return len(ours & theirs) >= _LEAST_LIKENESS * min(len(ours), len(theirs))
