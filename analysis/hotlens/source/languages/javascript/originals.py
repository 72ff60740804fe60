"""Finds the home of each generated function: the original in its script's map, and the declaration there.

1. A function whose header has tokens in the map is the declaration whose header they point into.
2. Any other belongs to the declaration that most of its statements come from. That places a function whose
   header the minifier has dropped, the made-up parts of an async function, and a bundler's module wrappers.
3. One without any token is looked for among those that the code around it mentions.
4. A bundle's top level holds that of many originals. It has a home only if all that ran is from one.
   Otherwise its lens stands in the bundle's entry, whose code comes last.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from hotlens.source.grouping import grouped_by
from hotlens.source.languages.javascript.files import resolve
from hotlens.source.languages.javascript.generated import Baseline, Generated, Surroundings
from hotlens.source.languages.javascript.lookalikes import Lookalikes, Written
from hotlens.source.languages.javascript.mapping import (
    Claims,
    claims_of_declaration,
    claims_of_position,
    first_statement_origins,
    is_of_other_text,
    origin_around,
    origin_of,
    statement_origins,
)
from hotlens.source.languages.javascript.outline import (
    CLASS,
    SUFFIXES,
    TOP_LEVEL,
    Declaration,
    Outline,
    outliner_for,
)
from hotlens.source.languages.javascript.placement import Claim, place_exactly, place_with_care
from hotlens.source.languages.javascript.statements import does_work
from hotlens.source.paths import recorded_name
from hotlens.source.text import SourceText
from hotlens.symbols.source_map import Origin, Original, Place, SourceMap, SourceMapError

T = TypeVar("T")

_END_OF_TEXT = 2**30, 0


@dataclass(frozen=True)
class Home:
    original: Original
    declaration: Declaration | None  # None if the original's text is not at hand, or is no JavaScript
    place: Place  # where V8 would have put it
    is_lookalike: bool = False  # the map has no token in the function's body
    name: str = ""  # as far as the map tells, where there is no declaration


class Originals:
    """The map must have been checked. The constructor raises SourceMapError if it is of another text."""

    def __init__(
        self,
        script: Generated,
        text: Baseline | None,
        source_map: SourceMap,
        base: str,
        find: Callable[[str], list[Path]],
        around: Surroundings,
    ) -> None:
        """`text` has the functions in the text that the map was made for. Its URLs start from `base`."""
        self._script, self._text, self._map, self._base = script, text, source_map, base
        self._find, self._around = find, around
        self._paths: dict[Original, list[Path]] = {}
        self._by_headers: dict[tuple[Original, Path | None], Baseline | None] = {}
        self._lookalikes = Lookalikes(source_map.originals, self.outline)
        self._lookalike_of = cache(self._lookalike)
        if text and is_of_other_text(source_map, text.outline, self._declared.values()):
            raise SourceMapError("it was made for another build")
        claims = {each: self._claims_of(each) for each in script.functions if each not in script.top_level}
        self._claims: dict[Original, dict[int, Claim]] = defaultdict(dict)
        for function, found in claims.items():
            for original, claim in found.items():
                self._claims[original][function] = claim

        self.homes: dict[int, Home] = {}
        self.shared: dict[int, list[Origin]] = {}
        """The functions that are a bundle's top level, with where their statements come from."""
        for function in script.functions:
            home = self._by_header(function, claims.get(function, {}))
            if home := home or self._by_statements(function, claims.get(function, {})):
                self.homes[function] = home
        self.functions = grouped_by(self.homes, lambda function: self.homes[function].original)

    def recorded(self, original: Original) -> str:
        return resolve(original.url, self._base)

    def paths(self, original: Original) -> list[Path]:
        """The local files that it may be."""
        if original not in self._paths:
            self._paths[original] = self._find(self.recorded(original))
        return self._paths[original]

    def outline(self, original: Original) -> Outline | None:
        """The text that the declarations of its homes are in."""
        placed = self._placed(original)
        return placed.outline if placed else None

    def baseline(self, original: Original, path: Path) -> Baseline:
        """Raises OSError."""
        local = self._around.saved(path).derive(outliner_for(path.name))
        placed = self._placed(original, path) or Baseline(local, {})
        homes = {each: self.homes[each] for each in self.functions.get(original, ())}
        found = {each: declaration for each, declaration in placed.declarations.items() if each in homes}
        if placed.outline is self.outline(original):
            found = {each: home.declaration for each, home in homes.items() if home.declaration}
        if original is self._entry and placed.has_lines and placed.outline.top_level not in found.values():
            found |= dict.fromkeys(self.shared, placed.outline.top_level)
        return replace(
            placed,
            declarations=found,
            is_stale=placed.is_stale or bool(self._text and self._text.is_stale),
            is_recorded=placed.outline.text.data != local.text.data,
            has_lines=placed.has_lines and (self._text is None or self._text.has_lines),
        )

    def declared_in(self, original: Original) -> list[int]:
        return [*self.functions.get(original, ()), *(self.shared if original is self._entry else ())]

    def inside(self, function: int) -> Original | None:
        """For a function without a home: that of a lookalike around it, which tells at least its package."""
        around = self._declared[function].parent if function in self._declared else None
        while around and not self._lookalike_of(around):
            around = around.parent
        found = self._lookalike_of(around) if around else None
        return found[0] if found else None

    def may_be_in(self, function: int, path: Path) -> bool:
        """Without a home, it is where its header points."""
        originals = [self.homes[function].original] if function in self.homes else self._claims_of(function)
        return any(path in self.paths(each) for each in originals)

    def origin(self, function: int | None, place: Place) -> Origin | None:
        """Of the code that ran at this place of the script."""
        if self._text is None or function is None:
            return origin_of(self._map, place, None, None)
        return origin_of(self._map, place, self._text.outline, self._text.declarations.get(function))

    def generated_at(self, function: int, place: Place) -> tuple[Declaration, int] | None:
        """A function's declaration in the generated text, and the offset of a place there."""
        offset = self._text.outline.offset(place) if self._text else None
        return (
            (self._declared[function], offset) if offset is not None and function in self._declared else None
        )

    def holder(self, origin: Origin) -> Declaration | None:
        outline = self.outline(origin.original)
        return outline.holder(outline.offset(origin.place)) if outline else None

    @cached_property
    def _entry(self) -> Original | None:
        origins = [origin for each in self.shared.values() for origin in each]
        return max(origins, key=lambda origin: origin.generated).original if origins else None

    @cached_property
    def _declared(self) -> dict[int, Declaration]:
        found = self._text.declarations if self._text else {}
        return {function: each for function, each in found.items() if each.kind != TOP_LEVEL}

    def _claims_of(self, function: int) -> Claims:
        if self._text is None:
            script = self._script.functions[function]
            return claims_of_position(self._map, script) if script.column else {}
        declaration = self._declared.get(function)
        return claims_of_declaration(self._map, self._text.outline, declaration) if declaration else {}

    def _placed(self, original: Original, path: Path | None = None) -> Baseline | None:
        """The functions whose headers point into it. Only where the map lacks its text does the path
        count."""
        paths = self.paths(original)
        if original.content is not None or path is None:
            path = paths[0] if len(paths) == 1 else None
        if (original, path) not in self._by_headers:
            outline, found = self._read(original, path), None
            if outline:
                claims = self._claims.get(original, {})
                # Without both texts, only names can show that the map is of the build that ran.
                place = place_exactly if original.content is not None and self._text else place_with_care
                placed = place(list(claims.values()), outline)
                is_unedited = self._script.has_own_map and path and self._ran_unedited(path)
                is_stale = placed.has_moved and not is_unedited
                found = Baseline(
                    outline, placed.of(claims), is_stale, placed.is_confirmed, has_lines=not placed.has_moved
                )
            self._by_headers.setdefault((original, path), found)
        return self._by_headers[original, path]

    def _ran_unedited(self, path: Path) -> bool:
        return self._around.files.predates_trace(self._script.path, path)

    def _read(self, original: Original, path: Path | None) -> Outline | None:
        name, local = recorded_name(self.recorded(original)), None
        if not name.endswith(SUFFIXES):
            return None
        with suppress(OSError):
            local = self._around.saved(path) if path else None
        content = None if original.content is None else SourceText(original.content.removeprefix("\ufeff"))
        if local and (content is None or content.data == local.text.data):
            return local.derive(outliner_for(name))
        return outliner_for(name)(content) if content else None

    def _by_header(self, function: int, claims: Claims) -> Home | None:
        for original in claims:
            placed = self._placed(original)
            if placed and (declaration := placed.declarations.get(function)):
                is_unmapped = function in self._declared and self._lookalike_of(self._declared[function])
                return replace(self._home(original, declaration), is_lookalike=bool(is_unmapped))
        return None

    def _by_statements(self, function: int, claims: Claims) -> Home | None:
        origins = self._statement_origins(function)
        is_outermost = self._is_outermost(function)
        # A bundle's top level has statements of thousands of originals, and outlining them all takes long.
        ranked = Counter(each.original for each in origins).most_common(1)
        is_mixed = bool(ranked) and 2 * ranked[0][1] <= len(origins)
        if function in self._script.top_level or (is_outermost and is_mixed and not claims):
            return self._at_top_level(function, origins)
        if (
            not origins
            and function in self._declared
            and (found := self._lookalike_of(self._declared[function]))
        ):
            return replace(self._home(*found), is_lookalike=True)
        voters = [each for each in origins if not is_outermost or each.original is ranked[0][0]]
        if (found := self._by_vote(voters, bool(claims))) and not (
            is_outermost and found[1].kind == TOP_LEVEL
        ):
            return self._home(*found)
        if is_outermost and not self.inside(function):
            return self._at_top_level(function, origins)
        return self._by_tokens(claims, origins)

    def _by_vote(self, origins: list[Origin], has_header: bool) -> Written | None:
        holders = (
            (each.original, self.holder(each))
            for each in origins
            if self._is_trusted(each.original, has_header)
        )
        votes = Counter((original, holder) for original, holder in holders if holder).most_common(2)
        return votes[0][0] if votes and (len(votes) == 1 or votes[0][1] > votes[1][1]) else None

    def _lookalike(self, generated: Declaration) -> Written | None:
        assert self._text
        origin, parent = origin_around(self._map, self._text.outline, generated), generated.parent
        if origin is None or not self._is_trusted(origin.original, has_header=False):
            return None
        if parent and origin.generated <= self._text.outline.place(parent.start):
            holder = self._lookalike_of(parent)
            if holder and generated.is_generator and not holder[1].is_generator and len(parent.children) == 1:
                return holder  # the body of an async function, as compiled for an older target
        else:
            outline = self.outline(origin.original)
            if (
                outline
                and origin.generated == self._text.outline.place(generated.start)
                and (own := outline.headed_at(origin.place))
            ):
                return origin.original, own
            around = self.holder(origin)
            holder = (origin.original, around) if around else None
        return self._lookalikes.find(generated, holder) if holder else None

    def _by_tokens(self, claims: Claims, origins: list[Origin]) -> Home | None:
        """Where the original cannot be outlined, the map still tells its file, and often its name."""
        original = sole({each.original for each in origins}) if origins else next(iter(claims), None)
        if original is None or self._placed(original):
            return None
        claim = claims.get(original)
        return (
            Home(original, None, claim.places[0], name=claim.name)
            if claim
            else Home(original, None, origins[0].place)
        )

    def _at_top_level(self, function: int, origins: list[Origin]) -> Home | None:
        originals = {each.original for each in origins}
        original = sole({*self._map.originals}) or sole(originals) or self._where_it_ran(function)
        if original is None:
            last = None if self._text else self._map.last((0, 0), _END_OF_TEXT)
            self.shared[function] = [last] if last else origins
            return None
        outline = self.outline(original)
        return Home(original, outline.top_level if outline else None, (0, 0))

    def _where_it_ran(self, function: int) -> Original | None:
        places = map(self._script.place_of, self._around.observed.places(function))
        original = sole(
            {origin and origin.original for origin in (self.origin(function, at) for at in places)}
        )
        return original if original and self.outline(original) else None

    def _statement_origins(self, function: int) -> list[Origin]:
        if self._text is None:
            is_declared = function not in self._script.top_level
            return first_statement_origins(self._map, self._script.functions[function]) if is_declared else []
        declaration = self._text.declarations.get(function)
        if declaration is None or declaration.kind == CLASS:
            return []
        outline = self._text.outline
        statements = outline.statements(declaration)
        if function in self._script.top_level or self._is_outermost(function):
            statements = list(filter(does_work, statements)) or statements
        return statement_origins(self._map, outline, declaration, statements)

    def _is_outermost(self, function: int) -> bool:
        """Whether it is only a scope around top-level code, as in `(() => { … })()`."""
        declaration = self._declared.get(function)
        while declaration and declaration.is_called_at_once and declaration.parent:
            declaration = declaration.parent
        return declaration is not None and declaration.is_called_at_once

    def _is_trusted(self, original: Original, has_header: bool) -> bool:
        """Whether a place in the map is that place in the text at hand. An edit also makes headers miss."""
        placed = self._placed(original)
        if placed is None or not placed.has_lines:
            return False
        return (placed.is_confirmed or self._text is not None) and not (
            has_header and original.content is None
        )

    def _home(self, original: Original, declaration: Declaration) -> Home:
        outline = self.outline(original)
        assert outline
        return Home(original, declaration, outline.place(declaration.anchor))


def sole(found: set[T]) -> T | None:
    return next(iter(found)) if len(found) == 1 else None
