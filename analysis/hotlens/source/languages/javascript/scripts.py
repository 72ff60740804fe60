"""Ties each script of a trace to local files: its own, and the originals in its source map.

Nothing here knows of unsaved edits. A Baseline holds declarations in some known text of a file, and the
binder follows them from there.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from hotlens.model.code import Module, ScriptFunction
from hotlens.source.languages.javascript.edits import follow
from hotlens.source.languages.javascript.files import Files, path_of, resolve
from hotlens.source.languages.javascript.loose_placement import (
    place_by_name,
    place_running,
    seem_compiled,
    seem_running,
)
from hotlens.source.languages.javascript.mapping import claim_of_declaration, claim_of_position
from hotlens.source.languages.javascript.outline import CLASS, Declaration, Outline, outliner_for
from hotlens.source.languages.javascript.placement import (
    Claim,
    Placement,
    checkable_name,
    place_exactly,
    place_with_care,
)
from hotlens.source.outline import Position
from hotlens.source.paths import recorded_name
from hotlens.source.text import SourceText, with_newlines
from hotlens.source.workspace import Version
from hotlens.symbols.source_map import Original, SourceMap, SourceMapError, inline_map, map_reference

Saved = Callable[[Path], Version]
"""A file's text on disk when it was first needed. Raises OSError."""

_END_OF_LINE = 2**30
_COMPILED = (".ts", ".mts", ".cts", ".tsx", ".jsx")
_INITIALIZERS = ("<instance_members_initializer>", "<static_initializer>")


@dataclass(frozen=True)
class Baseline:
    outline: Outline
    declarations: dict[int, Declaration]  # by function
    is_stale: bool = False  # the outlined text is already not the one that was built
    is_confirmed: bool = True  # more than a file's name speaks for it
    is_recorded: bool = False  # the text comes from the log or the map, and not from the local file
    has_lines: bool = True  # the recorded lines are those of this text


@dataclass(frozen=True)
class Link:
    """A local file that may hold some of a script's functions."""

    path: Path
    recorded: str
    is_sole: bool  # no other file fits as well
    original: Original | None  # None for the script's own file
    baseline: Callable[[], Baseline]


class Script:
    def __init__(
        self, module: Module, functions: Mapping[int, ScriptFunction], files: Files, saved: Saved
    ) -> None:
        self.functions = functions
        self.problem: str | None = None  # with its source map
        self._module, self._files, self._saved = module, files, saved
        self._path = path_of(module.path)
        self.build_outputs: list[Path] = []  # the generated file and the map, as far as they were found
        self._found: dict[str, list[Path]] = {}

    @cached_property
    def links(self) -> list[Link]:
        try:
            originals = list(self._links_to_originals())
        except SourceMapError as error:
            self._report(error)
            originals = []
        # A loader such as tsx runs compiled text under the original's name.
        own = [path for path in self._local if all(link.path != path for link in originals)]
        return originals + [self._link(path, self._path, len(self._local) == 1, None) for path in own]

    def own_links(self) -> list[Link]:
        """A bundle also holds other people's code, so its originals speak for it."""
        return [link for link in self.links if link.original and self._claims] or self.links

    def functions_of(self, link: Link) -> Collection[int]:
        """Those that may be in the link's file. Unlike its baseline, this does not parse the file."""
        if link.original is None:
            return self.functions
        return self._claims.get(link.original, {})

    def line_in(self, link: Link, line: int) -> int | None:
        """The line of the link's file that a line of the script came from. Both count from 0."""
        if link.original is None:
            return line
        generated = self._mapped_text
        try:
            origins = self._map[0].between((line, 0), (line, _END_OF_LINE)) if self._map else []
        except SourceMapError:
            return None
        if not origins or any(origin.original is not link.original for origin in origins):
            return None
        if any(origin.place[0] != origins[0].place[0] for origin in origins):
            # V8 gives no column, so several lines made one can be told only if they are one statement.
            if generated is None or generated.outline.is_minified:
                return None
            text = generated.outline.text
            code = text.data[text.offset(Position(line, 0)) : text.offset(Position(line, _END_OF_LINE))]
            if re.search(rb"[;{]\s*[^\s;)}]", code):
                return None
        return origins[0].place[0]

    def has_new_files(self) -> bool:
        """Whether files have come or gone, or a broken map may have been mended."""
        return bool(self.problem) or any(
            self._files.find(path) != found for path, found in self._found.items()
        )

    def _find(self, recorded: str) -> list[Path]:
        self._found[recorded] = self._files.find(recorded)
        return self._found[recorded]

    def check_map(self) -> None:
        """Sets `problem` if the mappings are damaged, which shows only when they are read."""
        if any(link.original for link in self.links) and self._map:
            try:
                self._map[0].check()
            except SourceMapError as error:
                self._report(error)

    def _links_to_originals(self) -> Iterator[Link]:
        if self._map is None:
            return
        source_map, base = self._map
        for original in source_map.originals:
            recorded = resolve(original.url, base)
            paths = self._find(recorded)
            yield from (self._link(path, recorded, len(paths) == 1, original) for path in paths)

    def _link(self, path: Path, recorded: str, is_sole: bool, original: Original | None) -> Link:
        baseline = cache(lambda: self._in_original(original, path) if original else self._in_own(path))
        return Link(path, recorded, is_sole, original, baseline)

    @cached_property
    def _local(self) -> list[Path]:
        return self._find(self._path)

    @cached_property
    def _copy(self) -> Version | None:
        source = self._module.source
        return None if source is None else Version(SourceText(source.decode("utf-8", "replace")))

    @cached_property
    def _generated(self) -> Path | None:
        """The local file that the script was loaded from."""
        if len(self._local) > 1:
            return next((path for path in self._local if self._is_copy_of(path)), None)
        return self._local[0] if self._local else None

    def _is_copy_of(self, path: Path) -> bool:
        with suppress(OSError):
            return self._copy is not None and ran_as(self._saved(path).text, self._copy.text, path)
        return False

    def _in_own(self, path: Path | None) -> Baseline:
        copy = None if path and self._is_copy_of(path) else self._copy
        version = copy or (self._saved(path) if path else None)
        assert version is not None
        has_mark = (self._module.source or version.stored or b"").startswith(codecs.BOM_UTF8)
        claims = {function: _claim_of(script, has_mark) for function, script in self.functions.items()}
        outline = version.derive(outliner_for(path.name if path else recorded_name(self._path)))
        declared = [claims[each] for each, script in self.functions.items() if not is_top_level(script)]
        has_lines = True
        if any(script.running is not None for script in self.functions.values()):
            placed = place_running(declared, outline)
        elif self._copy:
            placed = place_exactly(declared, outline)
        elif (placed := place_with_care(declared, outline)).has_moved:
            if seem_running(declared, outline):
                placed = place_running(declared, outline)
            elif seem_compiled(declared, outline) or self._needed_compiling(path):
                by_name, has_lines = place_by_name(declared, outline), False
                placed = Placement(by_name, has_moved=False, is_confirmed=bool(by_name))
        found = placed.of(claims)
        for function, script in self.functions.items():
            if script.name in _INITIALIZERS and function not in found and has_lines and not placed.has_moved:
                # Some versions put a class's initializer at its first field.
                around = outline.around(outline.offset((script.line - 1, script.column - 1)))
                if owner := next((each for each in around if each.kind == CLASS), None):
                    found[function] = owner
        return Baseline(outline, found, placed.has_moved, placed.is_confirmed, copy is not None, has_lines)

    def _needed_compiling(self, path: Path | None) -> bool:
        """Whether compiling explains positions that do not fit, since no edit can."""
        return bool(
            path and path.suffix.lower() in _COMPILED and self._files.predates_trace(self._path, path)
        )

    @cached_property
    def _map(self) -> tuple[SourceMap, str] | None:
        """With the path that its sources are relative to."""
        generated = self._generated
        self.build_outputs += [generated] if generated else []
        base = generated.as_posix() if generated else self._path
        reference = map_reference(self._copy.text.original) if self._copy else None
        if generated and not reference:
            with suppress(OSError):
                reference = map_reference(self._saved(generated).text.original)
        if reference and reference.startswith("data:"):
            return inline_map(reference), base
        # Production builds often leave the comment out.
        wanted = resolve(reference, base) if reference else f"{base}.map"
        paths = self._find(wanted)
        if generated and not reference:
            is_anothers = self._files.is_beside_script
            paths = [path for path in paths if path.parent == generated.parent or not is_anothers(path)]
        if len(paths) != 1:
            if reference and generated:
                which = "several files are" if paths else "no file is"
                raise SourceMapError(f"{which} named {recorded_name(wanted)}")
            return None
        self.build_outputs += paths
        try:
            text = self._saved(paths[0]).text.original
        except OSError as error:
            raise SourceMapError(f"it cannot be read ({error.strerror})") from None
        # A map that was copied elsewhere still names its sources from where the script lay.
        is_in_place = not generated and self._files.fit(wanted, paths[0]) >= 2
        return SourceMap(text), paths[0].as_posix() if is_in_place else wanted

    @cached_property
    def _mapped_text(self) -> Baseline | None:
        """The functions in the generated text that the map was made for, if there is one."""
        generated, copy = self._generated, self._copy
        if generated is None and copy is None:
            return None
        if generated is None or (copy and (map_reference(copy.text.original) or "").startswith("data:")):
            return self._in_own(None)
        baseline = self._in_own(generated)
        if not baseline.is_recorded:
            return baseline
        # The script was built again since it ran, and so was the map beside it.
        rebuilt = self._saved(generated).derive(outliner_for(generated.name))
        followed = {
            function: follow(each, baseline.outline, rebuilt)
            for function, each in baseline.declarations.items()
        }
        return Baseline(
            rebuilt, {function: each for function, each in followed.items() if each}, is_stale=True
        )

    @cached_property
    def _claims(self) -> dict[Original, dict[int, Claim]]:
        claims: dict[Original, dict[int, Claim]] = defaultdict(dict)
        try:
            for function, found in self._ask_map():
                if found:
                    claims[found[0]][function] = found[1]
        except (SourceMapError, OSError) as error:
            self._report(error)
            return {}
        return claims

    def _ask_map(self) -> Iterator[tuple[int, tuple[Original, Claim] | None]]:
        if self._map is None:
            return
        source_map, baseline = self._map[0], self._mapped_text
        if baseline is None:
            for function, script in self.functions.items():
                if script.column and (script.name or (script.line, script.column) != (1, 1)):
                    yield function, claim_of_position(source_map, script)
            return
        for function, declaration in baseline.declarations.items():
            yield function, claim_of_declaration(source_map, baseline.outline, declaration)

    def _in_original(self, original: Original, path: Path) -> Baseline:
        claims, generated = self._claims.get(original, {}), self._mapped_text
        version = self._saved(path)
        content = None if original.content is None else SourceText(original.content.removeprefix("\ufeff"))
        is_recorded = content is not None and content.data != version.text.data
        outline = (Version(content) if content and is_recorded else version).derive(outliner_for(path.name))
        # Without the generated text, only names can show that the map is of the build that ran.
        place = place_exactly if content and generated else place_with_care
        placed = place(list(claims.values()), outline)
        found = placed.of(claims)
        is_stale = placed.has_moved or bool(generated and generated.is_stale)
        return Baseline(outline, found, is_stale, placed.is_confirmed, is_recorded)

    def _report(self, error: Exception) -> None:
        name = self._module.name
        self.problem = f"The source map of {name} cannot be used: {error}. Lenses stay on {name}."


def ran_as(local: SourceText, copy: SourceText, path: Path) -> bool:
    """Whether the text that V8 logged is this file's. Node blanks out types, and so moves nothing."""
    ours, theirs = (with_newlines(text.original).removeprefix("\ufeff") for text in (local, copy))
    if ours == theirs or not path.suffix.lower().endswith("ts"):
        return ours == theirs
    theirs = theirs.rpartition("\n\n//# sourceURL=")[0] or theirs
    return len(ours) == len(theirs) and all(
        a == b or b in ";()" or b.isspace() for a, b in zip(ours, theirs, strict=True)
    )


def _claim_of(script: ScriptFunction, has_mark: bool) -> Claim:
    name = checkable_name(script.name)
    if script.running is not None:
        return Claim(tuple((line - 1, column - 1) for line, column in script.running), name)
    places = [(script.line - 1, script.column - 1)]
    if has_mark and script.line == 1 and script.column > 1:  # CommonJS counts a byte order mark as a column
        places.append((0, script.column - 2))
    return Claim(tuple(places), name)


def is_top_level(script: ScriptFunction) -> bool:
    is_first = not script.line or (not script.name and script.line == 1 and script.column <= 1)
    return is_first and script.running is None
