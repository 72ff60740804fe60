"""The line of an original that a place in a generated function came from."""

from hotlens.source.languages.javascript.calls import direct_calls
from hotlens.source.languages.javascript.lookalikes import aligned_offsets, word_offsets
from hotlens.source.languages.javascript.originals import Originals, sole
from hotlens.source.languages.javascript.outline import TOP_LEVEL, Declaration
from hotlens.symbols.source_map import Original, Place


def line_in(originals: Originals, original: Original, function: int, ran: Place) -> int | None:
    """From 0. None if it is in another original, or in doubt."""
    home, origin = originals.homes.get(function), originals.origin(function, ran)
    mapped = origin.place[0] if origin and origin.original is original else None
    outline = originals.outline(original) if home else None
    if home is None or home.declaration is None or outline is None:
        return mapped
    own, offsets = home.declaration, []
    if found := originals.generated_at(function, ran):
        has_token = origin is not None and origin.generated == ran
        offsets = [] if has_token and not home.is_lookalike else _by_look(*found, own, home.is_lookalike)
    if offsets or home.is_lookalike or origin is None:
        return sole({outline.place(each)[0] for each in offsets})
    # Code that a minifier has inlined goes on the line that calls it, as with the engine's own inlining.
    holder = originals.holder(origin)
    is_inlined = holder is not None and holder is not own and holder.parent is not own
    calls = direct_calls(outline, own).get(holder.called, []) if holder and is_inlined else []
    call = sole({outline.place(each)[0] for each in calls})
    return mapped if call is None else call


def _by_look(generated: Declaration, offset: int, written: Declaration, is_lookalike: bool) -> list[int]:
    """Where code that has no token of its own is in the original."""
    if offset < generated.body and written.kind != TOP_LEVEL:
        return [written.anchor]
    return (aligned_offsets if is_lookalike else word_offsets)(generated, offset, written)
