"""Ties each script of a trace to local files: its own, its source map, and the originals in that.

Nothing here knows of unsaved edits.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from hotlens.checkpoints import kept_property
from hotlens.model.code import Module, ScriptFunction
from hotlens.runtimes.v8.names import clipped, file_name
from hotlens.source.languages.javascript.authored import as_compiled, through_map, without_map
from hotlens.source.languages.javascript.files import resolve
from hotlens.source.languages.javascript.generated import Baseline, Generated, Surroundings
from hotlens.source.languages.javascript.original_lines import line_in
from hotlens.source.languages.javascript.originals import Originals
from hotlens.source.languages.javascript.outline import outliner_for
from hotlens.source.outline import Authored, CodePlace, Span
from hotlens.source.paths import recorded_name
from hotlens.source.text import SourceText, with_newlines
from hotlens.symbols.source_map import Original, SourceMap, SourceMapError, inline_map, map_reference

_Lines = tuple[object, list[tuple[CodePlace, int]]]  # the last question, and its answer


@dataclass(frozen=True)
class Link:
    """A local file that may hold some of a script's functions."""

    path: Path
    recorded: str
    is_sole: bool  # no other file fits as well
    original: Original | None  # None for the script's own file
    baseline: Callable[[], Baseline]
    lines: dict[int, _Lines] = field(default_factory=dict, compare=False)  # of each function


class Script:
    def __init__(
        self,
        module: Module,
        functions: Mapping[int, ScriptFunction],
        around: Surroundings,
        earlier: "Script | None" = None,
    ) -> None:
        """`earlier` is the same script, as it was tied before files came or went."""
        self.functions = functions
        self.problem: str | None = None  # with its source map
        self.build_outputs: list[Path] = []  # the generated file and the map, as far as they were found
        self._script, self._around = Generated(module, functions, around), around
        self._found: dict[str, list[Path]] = {}
        # A new build deletes the bundle that ran if its name holds a hash. We have read it by then.
        self._gone = {} if earlier is None or earlier.problem else earlier._outputs
        self._outputs: dict[str, list[Path]] = {}

    @kept_property
    def links(self) -> list[Link]:
        originals = list(self._links_to_originals())
        # A loader such as tsx runs compiled text under the original's name.
        own = [path for path in self._local if all(link.path != path for link in originals)]
        return originals + [self._link(path, self._script.path, len(self._local) == 1, None) for path in own]

    def own_links(self) -> list[Link]:
        """A bundle also holds other people's code, so its originals speak for it."""
        is_mapped = self._originals is not None and any(map(self._originals.paths, self._originals.functions))
        return [link for link in self.links if link.original or not is_mapped]

    def functions_of(self, link: Link) -> Collection[int]:
        """Those that may be declared in the link's file."""
        if link.original is None or self._originals is None:
            return self.functions
        return self._originals.declared_in(link.original)

    @property
    def shared_top_level(self) -> Collection[int]:
        """The functions that run the top-level code of several originals."""
        return self._originals.shared if self._originals else ()

    def may_be_in(self, function: int, path: Path) -> bool | None:
        """Whether its map puts it in this file. None without a map."""
        return self._originals.may_be_in(function, path) if self._originals else None

    def lines_in(
        self, link: Link, function: int, places: tuple[CodePlace, ...], within: Span | None
    ) -> list[tuple[CodePlace, int]]:
        """The lines of the link's file that a function's code came from, counted from 0."""
        known = link.lines.get(function)
        if known is None or known[0] != (places, within):
            found = ((place, self._line_in(link, function, place)) for place in places)
            # V8 may give a function the lines of what it inlined, even from another script.
            known = link.lines[function] = (
                (places, within),
                [
                    (place, line)
                    for place, line in found
                    if line is not None and (within is None or within.start.line <= line <= within.end.line)
                ],
            )
        return known[1]

    def _line_in(self, link: Link, function: int, place: CodePlace) -> int | None:
        if link.original is None or self._originals is None:
            return place.position - 1
        return line_in(self._originals, link.original, function, self._script.place_of(place))

    @kept_property
    def authored(self) -> dict[int, Authored]:
        """Empty for a script that ran as it was written."""
        script, originals = self._script, self._originals
        compiled = partial(as_compiled, self.functions, script.path)
        if originals:
            is_in_memory = any(link.original and link.path in self._local for link in self.links)
            found = (compiled() if is_in_memory else {}) | through_map(script, originals)
            for link in self.links:
                with suppress(OSError):
                    if link.original and link.is_sole and self._is_half_mapped(link.original, link.path):
                        halfway = {
                            each: found[each].script for each in originals.functions.get(link.original, ())
                        }
                        found |= as_compiled(halfway, str(link.path))
                        found |= without_map(script, link.baseline(), str(link.path))
            return found
        if len(self._local) == 1 and script.may_be_compiled_from(self._local[0]):
            with suppress(OSError):
                baseline = script.baseline(self._local[0])
                if not baseline.has_lines and baseline.declarations:
                    return compiled() | without_map(script, baseline, str(self._local[0]))
        return {}

    def has_new_files(self) -> bool:
        """Whether files have come or gone, or a broken map may have been mended."""
        files = self._around.files
        return bool(self.problem) or any(files.find(path) != found for path, found in self._found.items())

    def _find(self, recorded: str) -> list[Path]:
        self._found[recorded] = self._around.files.find(recorded)
        return self._found[recorded]

    def _find_output(self, recorded: str) -> list[Path]:
        return self._find(recorded) or self._gone.get(recorded, [])

    def _links_to_originals(self) -> Iterator[Link]:
        if (originals := self._originals) is None:
            return
        shared = (origin.original for each in originals.shared.values() for origin in each)
        for original in dict.fromkeys((*originals.functions, *shared)):
            paths, recorded = originals.paths(original), originals.recorded(original)
            yield from (self._link(path, recorded, len(paths) == 1, original) for path in paths)

    def _link(self, path: Path, recorded: str, is_sole: bool, original: Original | None) -> Link:
        baseline = (
            cache(partial(self._in_original, original, path))
            if original
            else partial(self._script.baseline, path)
        )
        return Link(path, recorded, is_sole, original, baseline)

    def _in_original(self, original: Original, path: Path) -> Baseline:
        assert self._originals
        found = self._originals.baseline(original, path)
        if self._is_half_mapped(original, path):
            return found.followed_into(self._around.saved(path).derive(outliner_for(path.name)))
        return found

    def _is_half_mapped(self, original: Original, path: Path) -> bool:
        """Where one step of a build makes no map, the next takes that step's output for the original."""
        if original.content is None or self._generated is None:
            return False
        if not self._around.files.went_into(path, self._generated, self._script.path):
            return False
        return with_newlines(original.content).removeprefix("\ufeff") != with_newlines(
            self._around.saved(path).text.original
        )

    @kept_property
    def _local(self) -> list[Path]:
        return self._find_output(self._script.path)

    @kept_property
    def _generated(self) -> Path | None:
        """The local file that the script was loaded from, if that may have a map."""
        if len(self._local) == 1:
            return self._local[0]
        # A page's /main.js fits src/main.js as well as dist/main.js.
        mapped = (
            path for path in self._local if self._reference_in(path) or self._around.files.has_map(path)
        )
        return next(filter(self._script.fits, mapped), None)

    def _reference_in(self, path: Path) -> str | None:
        with suppress(OSError):
            return self._around.saved(path).derive(_map_reference_of)
        return None

    @kept_property
    def _originals(self) -> Originals | None:
        try:
            found = self._map()
            if found:
                found[0].check()  # before any text is parsed, since each takes much memory
            return found and Originals(self._script, self._mapped_text(), *found, self._find, self._around)
        except (SourceMapError, OSError) as error:
            name = clipped(file_name(self._script.module.path))
            self.problem = (
                f"The source map of {name} cannot be used: {error}. Names and lenses are those of {name}."
            )
            return None

    def _map(self) -> tuple[SourceMap, str] | None:
        """With the path that its sources are relative to."""
        script, generated, files = self._script, self._generated, self._around.files
        base = generated.as_posix() if generated else script.path
        if script.module.source_map is not None:
            return SourceMap(script.module.source_map.decode("utf-8", "replace")), base
        reference = script.reference or (generated and self._reference_in(generated))
        if generated and (reference or files.has_map(generated)):
            self._keep(script.path, [generated])
        if reference and reference.startswith("data:"):
            return inline_map(reference), base
        # Production builds often leave the comment out.
        wanted = resolve(reference, base) if reference else f"{base}.map"
        paths = self._find_output(wanted)
        if self._local and not reference:
            folder = generated and generated.parent
            paths = [path for path in paths if path.parent == folder or not files.is_beside_script(path)]
        if len(paths) != 1:
            if reference and generated:
                which = "several files are" if paths else "no file is"
                raise SourceMapError(f"{which} named {recorded_name(wanted)}")
            return None
        self._keep(wanted, paths)
        try:
            source_map = self._around.saved(paths[0]).derive(_source_map_of)
        except OSError as error:
            raise SourceMapError(f"it cannot be read ({error.strerror})") from None
        # A map that was copied elsewhere still names its sources from where the script lay.
        is_in_place = not generated and files.fit(wanted, paths[0]) >= 2
        return source_map, paths[0].as_posix() if is_in_place else wanted

    def _keep(self, recorded: str, paths: list[Path]) -> None:
        self.build_outputs += paths
        self._outputs[recorded] = paths

    def _mapped_text(self) -> Baseline | None:
        """The functions in the generated text that the map was made for, if there is one."""
        script, generated = self._script, self._generated
        if script.has_copy and (generated is None or script.has_own_map):
            return script.baseline(None)
        if generated is None or (script.has_own_map and not script.fits(generated)):
            return None
        baseline = script.baseline(generated)
        if baseline.is_stale and baseline.outline.is_minified and not baseline.declarations:
            raise SourceMapError("the script was built again since it ran")
        if not baseline.is_recorded:
            return baseline
        # The script was built again since it ran, and so was the map beside it.
        rebuilt = self._around.saved(generated).derive(outliner_for(generated.name))
        return replace(baseline.followed_into(rebuilt), is_stale=True)


def _map_reference_of(text: SourceText) -> str | None:
    return map_reference(text.original)


def _source_map_of(text: SourceText) -> SourceMap:
    return SourceMap(text.original)
