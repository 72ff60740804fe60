"""Finds each function's declaration in its file as that was built, or else first seen.

With a recorded file, the name chooses among that file's declarations and the line settles a doubt.
Without one, the name must fit exactly one declaration in the whole workspace.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hotlens.checkpoints import with_checkpoints
from hotlens.model.code import NO_MODULE
from hotlens.source.grouping import best_by, grouped_by
from hotlens.source.languages.named.description import Declaration, Fits, Language, Unit
from hotlens.source.languages.named.files import Files, has_checksum
from hotlens.source.languages.named.matching import Sampled, by_line, by_name, closest, may_be_lost
from hotlens.source.languages.named.mentions import Mentions
from hotlens.source.languages.named.names import LAMBDA, key_of
from hotlens.source.languages.named.outline import Outline, outliner_for
from hotlens.source.listing import Stamp, stamp_of
from hotlens.source.paths import folded, recorded_parts
from hotlens.source.workspace import Version, Workspace

_NOTHING, _NAMES, _CHECKSUM = range(3)  # what shows a local file to be a recorded one
_MOST_PARSED_NAMESAKES = 16  # among more, those without the names are sorted out first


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
        self._files = Files(workspace, language.grammars)
        self._seen: dict[str, Version] = {}
        self._built: dict[tuple[Path, str], Version] = {}
        self._fits: dict[tuple[Path, Outline], Fits] = {}
        self._found: dict[int, list[Anchor]] = {}
        self._claims: dict[tuple[str, ...], dict[str, int]] | None = (
            None  # closeness by tail and recorded file
        )
        self._mentions: dict[tuple[str, ...], Mentions] = {}  # in the files that end so
        self._updated: set[tuple[str, ...]] = set()  # those of them that are up to date
        # What the answers depend on.
        self._revision: int | None = None
        self._paths: Sequence[str] = ()
        self._manifests: dict[Path, Stamp | None] = {}
        self._unsettled: set[int] = set()  # functions that a file's next text may place better

    def of(self, function: Sampled) -> list[Anchor]:
        """Every declaration that it can be."""
        self._refresh()
        if function.number not in self._found:
            if function.origin.file:
                self._found.update(self._in_recorded_file(function.origin.file))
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

    def _first_seen(self, path: Path) -> Version:
        if (key := str(path)) not in self._seen:
            self._seen.setdefault(key, self._workspace.saved(path))
        return self._seen[key]

    def _refresh(self, force: bool = False) -> None:
        """Functions are bound to the text first seen, so most saves change nothing here."""
        if not force and self._revision == self._workspace.disk_revision:
            return
        paths = self._files.paths
        if paths is not self._paths or any(stamp_of(path) != was for path, was in self._manifests.items()):
            self._paths, self._found, self._claims, self._fits, self._manifests = paths, {}, None, {}, {}
        for function in self._unsettled:
            self._found.pop(function, None)
        self._revision, self._unsettled, self._updated = self._workspace.disk_revision, set(), set()

    def _named(self, function: Sampled, path: Path, outline: Outline) -> list[Declaration]:
        if (path, outline) not in self._fits:
            for folder in path.parents if self._language.manifest else ():
                if (manifest := folder / self._language.manifest) in self._manifests:
                    break
                self._manifests[manifest] = stamp_of(manifest)
            self._fits[path, outline] = self._language.fitting(Unit(path, outline.root, outline.text.data))
        return by_name(function, outline, self._fits[path, outline])

    def _recorded_as(self, path: Path) -> list[str]:
        """A recorded file gives way to another whose path is more like the local one."""
        if self._claims is None:
            claims: dict[tuple[str, ...], dict[str, int]] = {}
            for recorded in with_checkpoints(self._by_file):
                found = self._files.likeliest(recorded)
                claims.setdefault(found.tail, {})[recorded] = found.closeness
            self._claims = claims
        parts = tuple(map(folded, path.parts))
        rivals = [each for at in range(len(parts)) for each in self._claims.get(parts[at:], {}).items()]
        best = max((close for _, close in rivals), default=0)
        return [each for each, close in rivals if close == best or close == len(recorded_parts(each))]

    def _in_recorded_file(self, recorded: str) -> dict[int, list[Anchor]]:
        functions, readings = self._by_file[recorded], []
        numbers = [each.number for each in functions]
        for path in self._candidates(recorded):
            try:
                if recorded in self._recorded_as(path):
                    readings.append(self._read_as(recorded, path))
            except OSError:
                self._unsettled.update(numbers)
        if functions[0].origin.checksum and any(agreement != _CHECKSUM for agreement, _ in readings):
            self._unsettled.update(numbers)
        best = [found for _, found in best_by(readings, lambda reading: reading[0])]
        return {number: [anchor for found in best for anchor in found.get(number, ())] for number in numbers}

    def _candidates(self, recorded: str) -> Sequence[Path]:
        """A recorded `__init__.py` whose folder is not in the workspace fits all of that name alike."""
        likeliest, functions = self._files.likeliest(recorded), self._by_file[recorded]
        names = [_words(each)[:1] for each in functions]
        if len(likeliest.paths) <= _MOST_PARSED_NAMESAKES or not all(names):
            return likeliest.paths
        self._unsettled.update(each.number for each in functions)
        mentions = self._mentions_in(likeliest.tail, likeliest.paths)
        return sorted(
            map(Path, {path for name in names for path in mentions.files_declaring(name, self._seen)})
        )

    def _mentions_in(self, tail: tuple[str, ...], paths: Sequence[Path] | Sequence[str]) -> Mentions:
        """Of the functions with a file. Without a tail, of those without."""
        if tail not in self._mentions:
            groups = (self._by_file if tail else self._fileless).values()
            words = {word for group in with_checkpoints(groups) for each in group for word in _words(each)}
            self._mentions.setdefault(tail, Mentions(words))
        if tail not in self._updated:
            self._mentions[tail].update(list(map(str, paths)))
            self._updated.add(tail)
        return self._mentions[tail]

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
        self._unsettled.add(function.number)
        outlines, mentions = {}, self._mentions_in((), self._paths)
        for path in sorted(map(Path, mentions.files_declaring(_words(function), self._seen))):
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


def _words(function: Sampled) -> tuple[str, ...]:
    """What a file that declares it must hold: its name, and that of its class if it seems to have one."""
    *outer, last = [part for part in function.name.path if part != LAMBDA] or [""]
    parts = [last, *(part for part in outer[-1:] if part[:1].isupper())]
    return tuple(word[0] for part in parts if (word := re.search(r"(?<![<$\w])\w+", part)))
