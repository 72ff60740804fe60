"""What is known of the source that one module was built from."""

import codecs
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from weakref import WeakKeyDictionary

from hotlens.ingest.decoding import decode
from hotlens.model.code import Module
from hotlens.source.grouping import grouped_by
from hotlens.source.languages.csharp.declarations import Outline
from hotlens.source.languages.csharp.outliner import outline_of
from hotlens.source.paths import folded, recorded_name, shared_tail
from hotlens.source.text import SourceText, stored_forms
from hotlens.source.workspace import Version, Workspace
from hotlens.symbols.locate import PdbSearch, find_pdb
from hotlens.symbols.portable_pdb import Document, PortablePdb


@dataclass(eq=False)
class Baseline:
    """The text of a file that functions are bound to. Edits are followed from here.

    It is the built text if that can be had, and otherwise the file as it was first seen.
    """

    path: Path
    version: Version
    document: Document | None  # set if the PDB's checksum proves this to be the built text
    is_embedded: bool = False  # taken from the PDB, so it says nothing about the local file

    @property
    def outline(self) -> Outline:
        return self.version.derive(outline_of)


class Build:
    def __init__(self, workspace: Workspace, trace_path: Path, module: Module) -> None:
        self.module = module
        self._workspace, self._trace_path = workspace, trace_path
        self._search, self._searched_at = PdbSearch(), -1
        self._baselines: dict[Path, Baseline] = {}
        self._proofs: WeakKeyDictionary[Version, Document | None] = WeakKeyDictionary()

    @property
    def search(self) -> PdbSearch:
        """A PDB that fits is kept, because the next build overwrites it."""
        if self._search.pdb is None and self._searched_at != self._workspace.disk_revision:
            found = find_pdb(self.module, lambda name: self._workspace.symbol_files(name, self._trace_path))
            if self._search.pdb is None:  # still, after a checkpoint
                self._search, self._searched_at = found, self._workspace.disk_revision
        return self._search

    @property
    def pdb(self) -> PortablePdb | None:
        return self.search.pdb

    def documents_named(self, path: Path) -> list[Document]:
        """The PDB's files with this file's name, the one with the most similar path first."""
        namesakes = self._documents.get(folded(path.name), []) if self.pdb else []
        return sorted(namesakes, key=lambda document: -shared_tail(document.path, path))

    def is_built(self, path: Path) -> bool:
        """Whether this file has, or had while the trace was open, a text that went into the build."""
        try:
            return self._proven(path) is not None
        except OSError:
            return False

    def baseline(self, path: Path) -> Baseline:
        known = self._proven(path) or self._baselines.get(path)
        if known and known.document:
            return known
        first = self._versions(path)[0]
        embedded = self._embedded(path)
        if embedded:
            known = embedded
        elif known is None or (known.outline.has_errors and not first.derive(outline_of).has_errors):
            known = Baseline(path, first, None)
        self._baselines[path] = known
        return known

    def is_current(self, path: Path, version: Version) -> bool:
        """Whether the PDB proves that this text is the built one, but for encoding and line endings."""
        known = self._baselines.get(path)
        if known and known.document and _without_mark(known.version) == _without_mark(version):
            return True
        is_proven = known and known.document and not known.is_embedded
        return not is_proven and self._proof(version) is not None

    @cached_property
    def _documents(self) -> dict[str, list[Document]]:
        return grouped_by(self.pdb.documents if self.pdb else (), lambda each: recorded_name(each.path))

    def _proven(self, path: Path) -> Baseline | None:
        known = self._baselines.get(path)
        if known and known.document and not known.is_embedded:
            return known
        for version in self._versions(path) if self.pdb else ():
            if document := self._proof(version):
                self._baselines[path] = Baseline(path, version, document)
                return self._baselines[path]
        return None

    def _versions(self, path: Path) -> list[Version]:
        """The saved text comes first: builds read the disk."""
        try:
            saved = [self._workspace.saved(path)]
        except OSError:
            saved = []
        buffer = self._workspace.buffers(path.suffix.lower()).get(path)
        return [*saved, buffer] if buffer else saved or [self._workspace.saved(path)]

    def _proof(self, version: Version) -> Document | None:
        pdb = self.pdb
        if pdb and version not in self._proofs:
            forms = chain([version.stored] if version.stored else [], stored_forms(version.text.original))
            self._proofs[version] = next(filter(None, map(pdb.document_with, forms)), None)
        return self._proofs.get(version)

    def _embedded(self, path: Path) -> Baseline | None:
        for document in self.documents_named(path)[:1]:
            if self.pdb and (content := self.pdb.embedded_source(document)):
                return Baseline(path, Version(SourceText(decode(content))), document, is_embedded=True)
        return None


def _without_mark(version: Version) -> bytes:
    """Some editors send the byte order mark as part of the text."""
    return version.text.data.removeprefix(codecs.BOM_UTF8)
