"""Places the functions of a script in the file that it was loaded from, or in the trace's copy of it."""

import codecs
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from hotlens.model.code import Module, ScriptFunction
from hotlens.source.languages.javascript.compiled_placement import place_compiled
from hotlens.source.languages.javascript.edits import follow
from hotlens.source.languages.javascript.files import Files, is_of_bundler, path_of
from hotlens.source.languages.javascript.loaders import JEST_WRAPPER, NEEDS_COMPILING, Loaders, unwrapped
from hotlens.source.languages.javascript.loose_placement import (
    place_by_name,
    place_counted_from_zero,
    place_running,
    seem_compiled,
    seem_running,
)
from hotlens.source.languages.javascript.observed import Observed
from hotlens.source.languages.javascript.outline import CLASS, Declaration, Outline, outliner_for
from hotlens.source.languages.javascript.placement import (
    NO_COLUMN,
    Claim,
    Placement,
    checkable_name,
    place_exactly,
    place_minified,
    place_with_care,
)
from hotlens.source.outline import CodePlace, Span
from hotlens.source.paths import recorded_name
from hotlens.source.text import SourceText, with_newlines
from hotlens.source.trees import WHOLE_START, offsets_of
from hotlens.source.workspace import Version
from hotlens.symbols.source_map import Place, map_reference

INITIALIZERS = ("<instance_members_initializer>", "<static_initializer>")


@dataclass(frozen=True)
class Surroundings:
    """What all the scripts of a trace share."""

    files: Files
    saved: Callable[[Path], Version]  # a file's text on disk when it was first needed; raises OSError
    loaders: Loaders
    observed: Observed


@dataclass(frozen=True)
class Baseline:
    """Declarations in some known text of a file. The binder follows them from there."""

    outline: Outline
    declarations: dict[int, Declaration]  # by function
    is_stale: bool = False  # the outlined text is already not the one that was built
    is_confirmed: bool = True  # more than a file's name speaks for it
    is_recorded: bool = False  # the text comes from the log or the map, and not from the local file
    has_lines: bool = True  # the recorded lines are those of this text

    @cached_property
    def spans(self) -> dict[int, Span]:
        extents = offsets_of(list(self.declarations.values()))[:, WHOLE_START:]
        return dict(zip(self.declarations, self.outline.text.spans(extents), strict=True))

    def followed_into(self, outline: Outline) -> "Baseline":
        followed = {
            key: follow(each.as_written, self.outline, outline) for key, each in self.declarations.items()
        }
        return Baseline(outline, {key: each for key, each in followed.items() if each}, has_lines=False)


class Generated:
    """A script as the engine saw it, whether a person wrote it or a compiler."""

    def __init__(self, module: Module, functions: Mapping[int, ScriptFunction], around: Surroundings) -> None:
        self.module, self.functions, self.path = module, functions, path_of(module.path)
        self._around = around
        self._has_loader = around.loaders.compile(module.path)
        self._baselines: dict[Path | None, Baseline] = {}
        source = module.source
        self._unwrapped = None if source is None else unwrapped(source.decode("utf-8", "replace"))
        self.reference = map_reference(self._unwrapped.text) if self._unwrapped else None
        """Of the copy to its map."""

    @property
    def has_copy(self) -> bool:
        return self._unwrapped is not None

    @property
    def has_own_map(self) -> bool:
        return self.module.source_map is not None or (self.reference or "").startswith("data:")

    def is_copy_of(self, path: Path) -> bool:
        with suppress(OSError):
            return self._copy is not None and _ran_as(self._around.saved(path).text, self._copy.text, path)
        return False

    def may_be_compiled_from(self, path: Path) -> bool:
        """Whether it is a loader's work, and no edit, if the script is not this file."""
        files, needs_compiling = self._around.files, path.suffix.lower() in NEEDS_COMPILING
        if is_of_bundler(self.module.path):
            return True
        if self.has_copy:
            return self.has_own_map or (
                (self._has_loader or needs_compiling) and files.predates_trace(self.path, path)
            )
        return self._has_loader or (needs_compiling and not files.postdates_trace(self.path, path))

    def baseline(self, path: Path | None) -> Baseline:
        """In the copy if there is no path. Raises OSError."""
        if path not in self._baselines:
            self._baselines[path] = self._in_file(path) if path and not self._copy else self._in_copy(path)
        return self._baselines[path]

    def fits(self, path: Path) -> bool:
        """Whether this is the text that ran, for all that can be told."""
        if self.has_copy:
            return self.is_copy_of(path)
        with suppress(OSError):
            found = self.baseline(path)
            return found.is_confirmed and found.has_lines and not found.is_stale
        return False

    def place_of(self, place: CodePlace) -> Place:
        """In the script without its wrapper."""
        line = place.position - 1
        if place.offset >= 0 and not self.has_copy:
            return line, place.offset
        if self._unwrapped is None or place.offset < 0 or not 0 <= line < len(self._line_starts):
            return line, NO_COLUMN
        return line, max(place.offset - self._line_starts[line] - self._unwrapped.opening * (line == 0), 0)

    def unshifted(self, line: int, column: int) -> Place:
        """The same for a line and a column that V8 has reported, both from 0."""
        return line, max(column - self._shift * (line == 0), 0)

    @cached_property
    def top_level(self) -> frozenset[int]:
        """With the function that a loader has put around it."""
        is_wrapped = bool(self._unwrapped and self._unwrapped.opening)
        has_loader = is_wrapped or self._has_loader
        return frozenset(
            function
            for function, each in self.functions.items()
            if each.is_top_level
            or (each.line == 1 and has_loader and each.running is None and self._is_wrapper(each))
        )

    def _is_wrapper(self, script: ScriptFunction) -> bool:
        return script.name == JEST_WRAPPER or (not script.name and script.column <= self._shift)

    @cached_property
    def _copy(self) -> Version | None:
        return Version(SourceText(self._unwrapped.text)) if self._unwrapped else None

    @cached_property
    def _copy_outline(self) -> Outline:
        assert self._copy
        return self._copy.derive(outliner_for(".js" if self.has_own_map else recorded_name(self.path)))

    @cached_property
    def _line_starts(self) -> list[int]:
        units = (self.module.source or b"").decode("utf-8", "replace").encode("utf-16-le")
        return [0, *(np.flatnonzero(np.frombuffer(units, "<u2") == ord("\n")) + 1).tolist()]

    @cached_property
    def _shift(self) -> int:
        shifts = self._unwrapped.shifts if self._unwrapped else (0,)
        if len(shifts) == 1:
            return shifts[0]

        def placed(shift: int) -> int:
            claims = [_claim_of(each, False, shift) for each in self.functions.values() if each.line == 1]
            return len(place_exactly(claims, self._copy_outline).declarations)

        return max(shifts, key=placed)

    def _claims(self, stored: bytes | None) -> dict[int, Claim]:
        has_mark = (stored or b"").startswith(codecs.BOM_UTF8)
        return {
            function: _claim_of(each, has_mark, self._shift)
            for function, each in self.functions.items()
            if function not in self.top_level
        }

    def _in_copy(self, path: Path | None) -> Baseline:
        local = self._around.saved(path).derive(outliner_for(path.name)) if path else None
        is_same = path is not None and self.is_copy_of(path)
        claims = self._claims(self.module.source)
        if path and local and not is_same and self.may_be_compiled_from(path):
            return self._by_name(claims, local)
        outline = local if local and is_same else self._copy_outline
        found = self._completed(place_exactly(list(claims.values()), outline), claims, outline)
        return replace(found, is_recorded=not is_same)

    def _in_file(self, path: Path) -> Baseline:
        version = self._around.saved(path)
        outline, claims = version.derive(outliner_for(path.name)), self._claims(version.stored)
        declared = list(claims.values())
        if any(each.running is not None for each in self.functions.values()):
            return self._completed(place_running(declared, outline), claims, outline)
        if declared and not any(each.line for each in self.functions.values()):
            found = place_by_name(declared, outline, in_order=False)
            return self._completed(Placement(found, False, bool(found)), claims, outline, has_lines=False)
        placed = (place_minified if outline.is_minified else place_with_care)(declared, outline)
        if self._has_loader and not outline.is_minified:
            # A loader may leave every function in its place, and still move the lines within them.
            if placed.has_moved or len(placed.declarations) < len(declared):
                return self._by_name(claims, outline)
            return self._completed(placed, claims, outline, has_lines=False)
        if placed.has_moved and (from_zero := place_counted_from_zero(declared, outline)):
            return self._completed(from_zero, claims, outline, has_lines=False)
        if placed.has_moved and seem_running(declared, outline):
            placed = place_running(declared, outline)
        elif placed.has_moved and (seem_compiled(declared, outline) or self.may_be_compiled_from(path)):
            return self._by_name(claims, outline)
        return self._completed(placed, claims, outline)

    def _by_name(self, claims: Mapping[int, Claim], source: Outline) -> Baseline:
        placed = place_compiled(claims, source, self._around.observed)
        return self._completed(placed, claims, source, has_lines=False)

    def _completed(
        self, placed: Placement, claims: Mapping[int, Claim], outline: Outline, has_lines: bool = True
    ) -> Baseline:
        """With the functions that have no header of their own."""
        found = placed.of(claims)
        for function, claim in claims.items() if has_lines and not placed.has_moved else ():
            script = self.functions[function]
            if script.name in INITIALIZERS and function not in found:
                # Some versions put a class's initializer at its first field.
                around = outline.around(outline.offset(claim.places[0]))
                if owner := next((each for each in around if each.kind == CLASS), None):
                    found[function] = owner
            elif script == ScriptFunction("", 1, 0) and 0 not in outline.by_line:
                found[function] = outline.top_level  # of a profile without columns
        if placed.is_confirmed or not placed.has_moved:
            found |= dict.fromkeys(self.top_level, outline.top_level)
        return Baseline(outline, found, placed.has_moved, placed.is_confirmed, has_lines=has_lines)


def _ran_as(local: SourceText, copy: SourceText, path: Path) -> bool:
    """Whether the text that V8 logged is this file's. Node blanks out types, and so moves nothing."""
    ours, theirs = (with_newlines(text.original).removeprefix("\ufeff") for text in (local, copy))
    if ours == theirs or not path.suffix.lower().endswith("ts"):
        return ours == theirs
    theirs = theirs.rpartition("\n\n//# sourceURL=")[0] or theirs
    return len(ours) == len(theirs) and all(
        a == b or b in ";()" or b.isspace() for a, b in zip(ours, theirs, strict=True)
    )


def _claim_of(script: ScriptFunction, has_mark: bool, shift: int) -> Claim:
    name = checkable_name(script.name)
    if script.running is not None:
        return Claim(tuple((line - 1, column - 1) for line, column in script.running), name)
    if script.line != 1 or script.column <= 1:
        return Claim(((script.line - 1, script.column - 1),), name)
    column = script.column - 1 - shift
    # CommonJS counts a byte order mark as a column.
    return Claim(((0, column), (0, column - 1)) if has_mark else ((0, column),), name)
