"""Finds each function's declaration in its file as that was built, or else first seen.

With a recorded file, the name chooses among that file's declarations and the line settles a doubt.
Without one, the name must fit exactly one declaration in the whole workspace.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hotlens.model.code import NO_MODULE
from hotlens.source.grouping import best_by, grouped_by
from hotlens.source.languages.named.description import Declaration, Fits, Language, Unit
from hotlens.source.languages.named.files import Files, has_checksum
from hotlens.source.languages.named.matching import Sampled, by_line, by_name, closest, may_be_lost
from hotlens.source.languages.named.names import LAMBDA, key_of
from hotlens.source.languages.named.outline import Outline, outliner_for
from hotlens.source.paths import recorded_parts
from hotlens.source.workspace import Version, Workspace

_NOTHING, _NAMES, _CHECKSUM = range(3)  # what shows a local file to be a recorded one


@dataclass(frozen=True)
class Anchor:
    path: Path
    outline: Outline
    declaration: Declaration
    is_stale: bool = False  # the outlined text is known not to be the one that was built
    has_unseen_rival: bool = False  # the function may as well be one that no outline holds


def is_ambiguous(anchors: Sequence[Anchor]) -> bool:
    return len(anchors) > 1 or any(each.has_unseen_rival for each in anchors)


class Anchors:
    def __init__(self, language: Language, workspace: Workspace, functions: Sequence[Sampled]) -> None:
        self._language, self._workspace = language, workspace
        self._by_file = grouped_by(functions, lambda each: each.origin.file)
        fileless = self._by_file.pop("", [])
        self._fileless = grouped_by(fileless, lambda each: key_of(each.name.path))
        words = {word for each in fileless for word in _words(each)}
        self._files = Files(workspace, language.grammars, words)
        self._first_seen = cache(workspace.saved)
        self._built: dict[tuple[Path, str], Version] = {}
        self._revision = workspace.disk_revision
        self._fits: dict[tuple[Path, Outline], Fits] = {}
        self._found: dict[int, list[Anchor]] = {}
        self._claims: dict[Path, list[str]] | None = None

    def of(self, function: Sampled) -> list[Anchor]:
        """Every declaration that it can be."""
        self._refresh()
        if function.number not in self._found:
            if function.origin.file:
                self._found |= self._in_recorded_file(function.origin.file)
            else:
                self._found[function.number] = self._anywhere(function)
        return self._found[function.number]

    def functions_near(self, path: Path) -> list[Sampled]:
        """Those that may be in the file."""
        self._refresh(force=self._files.meet(path))
        found = [each for recorded in self._recorded_as(path) for each in self._by_file[recorded]]
        if self._fileless:
            keys = self.outline(path, self._first_seen(path)).by_key
            found += [each for key in keys for each in self._fileless.get(key, ())]
        return found

    def outline(self, path: Path, version: Version) -> Outline:
        return version.derive(outliner_for(self._language, path.suffix.lower()))

    def _refresh(self, force: bool = False) -> None:
        if force or self._revision != self._workspace.disk_revision:
            self._revision = self._workspace.disk_revision
            self._found, self._fits, self._claims = {}, {}, None

    def _named(self, function: Sampled, path: Path, outline: Outline) -> list[Declaration]:
        if (path, outline) not in self._fits:
            self._fits[path, outline] = self._language.fitting(Unit(path, outline.root, outline.text.data))
        return by_name(function, outline, self._fits[path, outline])

    def _recorded_as(self, path: Path) -> list[str]:
        """A recorded file gives way to another whose path is more like the local one."""
        if self._claims is None:
            self._claims = defaultdict(list)
            for recorded in self._by_file:
                for each in self._files.likeliest(recorded):
                    self._claims[each].append(recorded)
        closeness = {recorded: self._files.closeness(recorded, path) for recorded in self._claims[path]}
        best = max(closeness.values(), default=0)
        return [each for each, close in closeness.items() if close in (best, len(recorded_parts(each)))]

    def _in_recorded_file(self, recorded: str) -> dict[int, list[Anchor]]:
        functions, readings = self._by_file[recorded], []
        for path in self._files.likeliest(recorded):
            with suppress(OSError):
                if recorded in self._recorded_as(path):
                    readings.append(self._read_as(recorded, path))
        best = [found for _, found in best_by(readings, lambda reading: reading[0])]
        numbers = (each.number for each in functions)
        return {number: [anchor for found in best for anchor in found.get(number, ())] for number in numbers}

    def _read_as(self, recorded: str, path: Path) -> tuple[int, dict[int, list[Anchor]]]:
        """How well the file agrees with the profile, and its functions' anchors."""
        functions = self._by_file[recorded]
        version, is_built = self._built_text(path, functions[0].origin.checksum)
        outline = self.outline(path, version)
        named = {each.number: self._named(each, path, outline) for each in functions}
        placed = {
            each.number: by_line(each, named[each.number], outline) for each in functions if each.origin.line
        }
        # Beside a namesake that did not parse, only the line can tell.
        named |= {each.number: [] for each in functions if may_be_lost(each, outline)}
        has_moved = any(
            named[each.number] and placed.get(each.number) == []
            for each in functions
            if each.name.path[-1] != LAMBDA and not self._language.may_be_implicit(each.name)
        )
        is_stale = has_moved if is_built is None else not is_built
        if is_stale and not self._files.is_vouched(recorded, path):
            return _NOTHING, {}
        # The lines of another text would point at a neighbour.
        chosen = named if is_stale else named | placed
        found = {
            each.number: [Anchor(path, outline, one, is_stale) for one in closest(each, chosen[each.number])]
            for each in functions
        }
        return _CHECKSUM if is_built else _NAMES if not is_stale and any(found.values()) else _NOTHING, found

    def _built_text(self, path: Path, checksum: str) -> tuple[Version, bool | None]:
        """The text to anchor in, and whether it is the one that was built."""
        if (path, checksum) not in self._built:
            for version in (
                self._first_seen(path),
                self._workspace.saved(path),
                self._workspace.current(path),
            ):
                is_built = has_checksum(version, checksum)
                if is_built is None:
                    return version, None
                if is_built:
                    self._built[path, checksum] = version
                    break
            else:
                return self._first_seen(path), False
        return self._built[path, checksum], True

    def _anywhere(self, function: Sampled) -> list[Anchor]:
        outlines = {}
        for path in self._files.mentioning(_words(function)):
            with suppress(OSError):
                outlines[path] = self.outline(path, self._first_seen(path))
        homes = {each: path for path in outlines for each in self._named(function, path, outlines[path])}
        if not homes:
            return []
        has_rival = self._is_in_several_programs(function)
        has_rival |= any(may_be_lost(function, each) for each in outlines.values())
        found = closest(function, list(homes))
        return [Anchor(homes[each], outlines[homes[each]], each, False, has_rival) for each in found]

    def _is_in_several_programs(self, function: Sampled) -> bool:
        """Every program has a `main`, and nothing tells which of them this source was built into."""
        path = function.name.path
        modules = {each.module for each in self._fileless[key_of(path)] if each.name.path == path}
        return (len(path) == 1 or path[0] == "main") and len(modules - {NO_MODULE}) > 1


def _words(function: Sampled) -> list[str]:
    """What a file that declares it must hold: its name, and that of its class if it seems to have one."""
    *outer, last = [part for part in function.name.path if part != LAMBDA] or [""]
    parts = [last, *(part for part in outer[-1:] if part[:1].isupper())]
    return [word[0] for part in parts if (word := re.search(r"(?<![<$\w])\w+", part))]
