"""Finds recorded positions in a text that may no longer be the one they were recorded from.

Names are the check. If every named function is where it should be, the positions are trusted.
Otherwise functions are found by name, and the others must have moved as far as a neighbour did.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hotlens.source.languages.javascript.outline import CLASS, Declaration, Outline
from hotlens.symbols.source_map import Place

NO_COLUMN = -1

_IDENTIFIER = re.compile(r"#?[\w$]+")
_LEAST_SHARE_IN_PLACE = 0.9  # V8 has functions that we have no declaration for
_MODULE_WRAPPER = len("(function (exports, require, module, __filename, __dirname) { ")  # up to Node 10


@dataclass(frozen=True, eq=False)
class Claim:
    """A function is said to be at the first of these places that fits."""

    places: tuple[Place, ...]
    name: str  # empty if it has none that can be checked
    is_mapped: bool = False  # the places lie anywhere before its body, and not just where V8 puts it
    owner: str = ""  # its class, if known


@dataclass(frozen=True)
class Placement:
    declarations: dict[Claim, Declaration]
    has_moved: bool
    is_confirmed: bool  # by at least one name

    def of(self, claims: Mapping[int, Claim]) -> dict[int, Declaration]:
        return {key: found for key, claim in claims.items() if (found := self.declarations.get(claim))}


def checkable_name(reported: str) -> str:
    """V8 infers names such as `carts.map.c` and `exports.below`, of which only some end in a real one."""
    name = re.sub(r"^[gs]et ", "", reported)
    name = re.sub(r"^(?:(?:module\.)?exports|[\w$.]+\.prototype)\.(?=[\w$]+$)", "", name)
    return name if _IDENTIFIER.fullmatch(name) and name != "default" else ""


def place_exactly(claims: Sequence[Claim], outline: Outline) -> Placement:
    """For the text that ran."""
    found = {claim: each for claim in claims if (each := _at(claim, outline, 0, checks_name=False))}
    return Placement(found, has_moved=False, is_confirmed=True)


def place_with_care(claims: Sequence[Claim], outline: Outline) -> Placement:
    found = {claim: each for claim in claims if (each := _at(claim, outline, 0))}
    named = [claim for claim in claims if claim.name]
    # A compiler also makes up functions, which have no declaration to be found at.
    if all(claim in found or (claim.is_mapped and not _namesakes(claim, outline)) for claim in named):
        is_confirmed = any(claim in found and found[claim].called for claim in named)
        if is_confirmed or not named or len(found) == len(claims):
            return Placement(found, has_moved=False, is_confirmed=is_confirmed)

    # One function may be claimed twice, by two bundles, but not from two places.
    claimed = Counter(key for key, _ in {((claim.owner, claim.name), claim.places[0][0]) for claim in named})
    found = {
        claim: namesakes[0]
        for claim in named
        if claimed[claim.owner, claim.name] == 1 and len(namesakes := _namesakes(claim, outline)) == 1
    }
    if 2 * sum(bool(_namesakes(claim, outline)) for claim in named) < len(named) or not found:
        return Placement({}, has_moved=True, is_confirmed=False)  # some other file of the same name
    shifts = sorted(
        (claim.places[0][0], outline.place(each.parameters)[0] - claim.places[0][0])
        for claim, each in found.items()
    )
    for claim in claims:
        if claim not in found:
            after = bisect_left(shifts, (claim.places[0][0],))
            near = {shift for _, shift in shifts[max(after - 1, 0) : after + 1]}
            near |= {0} if after == 0 else set()
            fitting = {each for shift in near if (each := _at(claim, outline, shift, exactly=True))}
            if len(fitting) == 1 and (claim.name or not next(iter(fitting)).name or len(near) == 1):
                found[claim] = fitting.pop()
    return Placement(found, has_moved=True, is_confirmed=True)


def place_minified(claims: Sequence[Claim], outline: Outline) -> Placement:
    """A minifier hands out the same short names to other functions in every build, so none is followed."""
    found = {claim: each for claim in claims if (each := _at(claim, outline, 0))}
    exact = [claim for claim in claims if claim.places[0][1] != NO_COLUMN]
    if sum(claim in found for claim in exact) < _LEAST_SHARE_IN_PLACE * len(exact):
        return Placement({}, has_moved=True, is_confirmed=False)
    return Placement(found, has_moved=False, is_confirmed=bool(found))


def _namesakes(claim: Claim, outline: Outline) -> list[Declaration]:
    found = outline.by_name.get(claim.name, [])
    return [each for each in found if each.parent and each.parent.name == claim.owner] or found


def _at(
    claim: Claim, outline: Outline, shift: int, checks_name: bool = True, exactly: bool = False
) -> Declaration | None:
    for line, column in claim.places:
        place = line + shift, column
        if column == NO_COLUMN:
            candidates = outline.by_line.get(place[0], [])
        elif claim.is_mapped:
            found = outline.headed_at(place)
            is_landmark = found and outline.offset(place) in _landmarks(found)
            candidates = [found] if found and (is_landmark or not exactly) else []
        else:
            candidates = _anchored_at(outline, place, claim.name)
            if not candidates and line == 0:
                candidates = _anchored_at(outline, (shift, column - _MODULE_WRAPPER), claim.name)
        if checks_name or column == NO_COLUMN:
            strictly = exactly or column == NO_COLUMN
            candidates = [each for each in candidates if _may_be_called(each, claim, strictly)]
        if len(candidates) == 1:
            return candidates[0]
    return None


def _anchored_at(outline: Outline, place: Place, name: str) -> list[Declaration]:
    offset = outline.offset(place)
    found = outline.enclosing(offset)
    if found is None or offset is None:
        return []
    # Node 24 puts a class's initializer, under the name of the class, at its first field.
    is_initializer = found.kind == CLASS and (offset <= found.body or name == found.name != "")
    return [found] if is_initializer or offset in _anchors(found) else []


def _anchors(declaration: Declaration) -> tuple[int, int]:
    return declaration.parameters, declaration.start


def _landmarks(declaration: Declaration) -> tuple[int, ...]:
    """Where a source map may put it."""
    return *_anchors(declaration), *declaration.label, declaration.extent[0], declaration.parameters + 1


def _may_be_called(declaration: Declaration, claim: Claim, strictly: bool) -> bool:
    called = declaration.called
    if not claim.name or not _IDENTIFIER.fullmatch(called):
        return not (strictly and claim.name)
    # Bundlers number or prefix names that clash: total2, total$1, _Cart.
    renamed = claim.is_mapped and re.fullmatch(rf"_?{re.escape(called)}[$_]?\d*", claim.name)
    return claim.name == called or bool(renamed)
