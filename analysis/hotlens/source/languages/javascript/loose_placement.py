"""Places functions whose recorded positions are not those of their declarations, though nothing was edited.

Some engines report the statement that was running. And loaders such as tsx run text that they compiled in
memory, under the name of the original.
"""

from collections.abc import Sequence
from dataclasses import replace

from hotlens.source.grouping import grouped_by
from hotlens.source.languages.javascript.outline import Declaration, Outline
from hotlens.source.languages.javascript.placement import Claim, Placement, place_with_care
from hotlens.symbols.source_map import Place


def place_running(claims: Sequence[Claim], outline: Outline) -> Placement:
    """A claim's places, if it has any, are all inside its function."""
    holders = {claim: {_holder(place, claim.name, outline) for place in claim.places} for claim in claims}
    named = [claim for claim in claims if claim.name]
    if any(None in holders[claim] for claim in named):
        found = place_by_name(claims, outline)
        return Placement(found, has_moved=True, is_confirmed=bool(found))
    found = place_by_name([claim for claim in named if not claim.places], outline, in_order=False)
    for claim, each in holders.items():
        # With several, the samples are of more than one function.
        if len(each) == 1 and (holder := each.pop()):
            found[claim] = holder
    return Placement(found, has_moved=False, is_confirmed=any(claim in found for claim in named))


def seem_running(claims: Sequence[Claim], outline: Outline) -> bool:
    named = [claim for claim in claims if claim.name]
    return _no_edit_explains(named, outline) and all(
        outline.offset(claim.places[0]) is not None and _holder(claim.places[0], claim.name, outline)
        for claim in named
    )


def seem_compiled(claims: Sequence[Claim], outline: Outline) -> bool:
    """Whether the functions ran on one long line, as esbuild writes them, which this text does not have."""
    named = [claim for claim in claims if claim.name]
    lines = [claim.places[0][0] for claim in named]
    beyond = [claim.places[0][0] for claim in named if outline.offset(claim.places[0]) is None]
    is_crowded = any(line < 2 or lines.count(line) > 1 for line in set(beyond))
    return is_crowded and not outline.is_minified and _no_edit_explains(named, outline)


def place_counted_from_zero(claims: Sequence[Claim], outline: Outline) -> Placement | None:
    """Some converters keep V8's own count. No edit moves every function by one line and one column."""
    moved = {replace(each, places=((each.places[0][0] + 1, each.places[0][1] + 1),)): each for each in claims}
    placed = place_with_care(list(moved), outline)
    if placed.has_moved or len(placed.declarations) < len(claims) or not placed.is_confirmed:
        return None
    return replace(placed, declarations={moved[claim]: each for claim, each in placed.declarations.items()})


def place_by_name(
    claims: Sequence[Claim], outline: Outline, in_order: bool = True
) -> dict[Claim, Declaration]:
    """Compilers keep the order of functions, which tells namesakes apart if all of them were sampled."""
    claims_of_name = grouped_by((claim for claim in claims if claim.name), lambda claim: claim.name)
    if are_strangers(claims, outline):
        return {}
    found: dict[Claim, Declaration] = {}
    for name, each in claims_of_name.items():
        namesakes = outline.by_name.get(name, [])
        if len(namesakes) == len(each) and (in_order or len(each) == 1):
            found |= zip(sorted(each, key=lambda claim: claim.places), namesakes, strict=True)
    return found


def are_strangers(claims: Sequence[Claim], outline: Outline) -> bool:
    """Whether they are of some other file of the same name."""
    names = {claim.name for claim in claims if claim.name}
    return 2 * sum(name in outline.by_name for name in names) < len(names)


def _no_edit_explains(named: Sequence[Claim], outline: Outline) -> bool:
    """Lines that come or go leave the columns of the other functions as they were."""
    return any(claim.name in outline.by_name for claim in named) and not any(
        outline.place(anchor)[1] == claim.places[0][1] or claim.places[0][1] < 0
        for claim in named
        for each in outline.by_name.get(claim.name, ())
        for anchor in (each.parameters, each.start)
    )


def _holder(place: Place, name: str, outline: Outline) -> Declaration | None:
    offset = outline.offset(place)
    around = list(outline.around(outline.offset((place[0], 0)) if offset is None else offset))
    if name in outline.by_name:
        return next((each for each in around if each.called == name), None)
    # Engines differ in which functions they name after what they are assigned to.
    is_nameless = around and (not around[0].name or (not name and around[0].label[0] < around[0].start))
    return around[0] if is_nameless else None
