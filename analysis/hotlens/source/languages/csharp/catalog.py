"""Which files declare which types, and in which projects. It skims files and parses none."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from hotlens.ingest.decoding import decode
from hotlens.runtimes.clr.mangling import TypeName
from hotlens.runtimes.clr.signatures import TypeRef
from hotlens.source.languages.csharp.outliner import PROGRAM, outline_of
from hotlens.source.listing import holds_no_source
from hotlens.source.text import SourceText
from hotlens.source.workspace import Workspace

SUFFIX = ".cs"

_COMMENT_OR_STRING = re.compile(rb'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"')
# Each pattern starts with a literal word, which the regex engine finds much faster than a choice of words.
_NAME = rb"\s+(?=@?([\w\x80-\xff]+))"
_TYPES = [re.compile(word + _NAME) for word in (b"class", b"struct", b"interface", b"record", b"enum")]
_NAMESPACE = re.compile(rb"namespace\s+([@\w\x80-\xff.\s]+)[{;]")
_GLOBAL_USING = re.compile(rb"global\s+using\s[^;]*;")
_PREAMBLE = re.compile(
    rb"(?:\s+|\xef\xbb\xbf|#.*|(?:extern\s+alias|(?:global\s+)?using)\s+(?:static\s+|unsafe\s+)*"
    rb"[@\w.:]+\s*(?:[=<][^;]*)?;|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*+"
)
_DECLARATION = re.compile(
    rb"(?:(?:public|internal|file|static|sealed|abstract|partial|readonly|ref|unsafe)\s+)*"
    rb"(?:namespace|class|struct|interface|record|enum|delegate)\b|\Z"
)
_XML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_ASSEMBLY_NAME = re.compile(r"<AssemblyName\b[^>]*>\s*([^<]*?)\s*</AssemblyName>")
_USING_ITEM = re.compile(r"<Using\s[^>]*>")
_XML_ATTRIBUTE = re.compile(r'(\w+)\s*=\s*"([^"]*)"')


@dataclass(frozen=True)
class Skim:
    namespaces: tuple[str, ...]
    type_names: frozenset[str]  # nested ones too; `Program` if the file has top-level statements
    global_usings: str

    def may_declare(self, name: TypeName) -> bool:
        return name.nesting[0][0] in self.type_names and self._can_spell(name.namespace)

    def _can_spell(self, namespace: str) -> bool:
        for part in self.namespaces:  # nested namespaces come outermost first
            if namespace.startswith(part + ".") and namespace not in self.namespaces:
                namespace = namespace[len(part) + 1 :]
        return not namespace or namespace in self.namespaces


@dataclass(frozen=True)
class Project:
    folder: Path
    assemblies: frozenset[str]  # case-folded
    label: str
    global_usings: str


@dataclass
class GlobalUsings:
    aliases: dict[str, TypeRef] = field(default_factory=dict)
    namespaces: list[str] = field(default_factory=list)
    statics: list[TypeRef] = field(default_factory=list)


def skim(text: SourceText) -> Skim:
    code = _COMMENT_OR_STRING.sub(b" ", text.data)
    names = {name.decode() for pattern in _TYPES for name in pattern.findall(code)}
    preamble = _PREAMBLE.match(code)
    start = preamble.end() if preamble else 0
    if not _DECLARATION.match(code, start):
        names.add(PROGRAM.nesting[0][0])
    namespaces = (b"".join(name.split()).replace(b"@", b"").decode() for name in _NAMESPACE.findall(code))
    usings = b"\n".join(_GLOBAL_USING.findall(code, 0, start)).decode()
    return Skim(tuple(dict.fromkeys(namespaces)), frozenset(names), usings)


class Catalog:
    """One for a workspace. `near` is a file outside the roots, whose own project then counts too."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._revision = workspace.disk_revision
        self._skims: dict[Path, tuple[tuple[int, ...], Skim]] = {}
        self._indexes: dict[Path | None, _Index] = {}
        self._projects: dict[Path, Project | None] = {}
        self._usings: dict[tuple[str, ...], GlobalUsings] = {}

    def files_naming(self, type_name: str, near: Path | None = None) -> dict[Path, Skim]:
        """Files that may declare a type of this simple name, on disk or in a buffer."""
        found = dict(self._index(near).by_type.get(type_name, {}))
        for path, buffer in self._workspace.buffers(SUFFIX).items():
            skimmed = buffer.derive(skim)
            if type_name in skimmed.type_names and (path == near or self._workspace.contains(path)):
                found[path] = skimmed
        return found

    def files_declaring(self, name: TypeName, near: Path | None = None) -> list[Path]:
        """On disk or in a buffer. The disk is asked first, so that typing in such a file skims nothing."""
        on_disk = self._index(near).by_type.get(name.nesting[0][0], {})
        found = [path for path, skimmed in on_disk.items() if skimmed.may_declare(name)]
        return found + [
            path
            for path, buffer in self._workspace.buffers(SUFFIX).items()
            if path not in found
            and buffer.derive(skim).may_declare(name)
            and (path == near or self._workspace.contains(path))
        ]

    def project_of(self, path: Path) -> Project | None:
        self._refresh()
        return self._project_in(path.parent)

    def has_project_named(self, assembly: str) -> bool:
        return assembly.casefold() in self._index(None).assemblies

    def is_copy(self, path: Path) -> bool:
        if self._workspace.contains(path):
            return False
        project = self.project_of(path)
        below_project = path.relative_to(project.folder).parts[:-1] if project else ()
        return self._workspace.is_copy(path) or holds_no_source(below_project)

    def global_usings(self, path: Path) -> GlobalUsings:
        project = self.project_of(path)
        index = self._index(None if self._workspace.contains(path) else path)
        lines = (*index.global_usings.get(project, ()), project.global_usings if project else "")
        if lines not in self._usings:
            outline = outline_of(SourceText("\n".join(lines)))
            self._usings[lines] = GlobalUsings(outline.aliases, outline.usings, outline.static_usings)
        return self._usings[lines]

    def _refresh(self) -> None:
        if self._revision != self._workspace.disk_revision:
            self._revision = self._workspace.disk_revision
            self._indexes.clear()
            self._projects.clear()

    def _index(self, near: Path | None) -> "_Index":
        self._refresh()
        project = self.project_of(near) if near else None
        folder = project.folder if project else near.parent if near else None
        if folder not in self._indexes:
            paths = self._workspace.sources(SUFFIX)
            if folder:
                paths += self._workspace.listing([folder], recursive=project is not None).sources(SUFFIX)
            self._indexes[folder] = self._build_index(paths)
        return self._indexes[folder]

    def _build_index(self, paths: Iterable[Path]) -> "_Index":
        index = _Index()
        for path in dict.fromkeys(paths):
            try:
                skimmed = self._skim(path)
            except OSError:
                continue
            project = self._project_in(path.parent)
            index.assemblies |= project.assemblies if project else set()
            if skimmed.global_usings:
                index.global_usings[project].append(skimmed.global_usings)
            for name in skimmed.type_names:
                index.by_type[name][path] = skimmed
        return index

    def _skim(self, path: Path) -> Skim:
        status = path.stat()
        stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        if path not in self._skims or self._skims[path][0] != stamp:
            self._skims[path] = stamp, skim(SourceText(decode(path.read_bytes())))
        return self._skims[path][1]

    def _project_in(self, folder: Path) -> Project | None:
        if folder not in self._projects:
            files = self._workspace.listing([folder], recursive=False).sources(".csproj")
            above = None if files or folder.parent == folder else self._project_in(folder.parent)
            self._projects[folder] = _read_project(folder, files) if files else above
        return self._projects[folder]


@dataclass
class _Index:
    by_type: dict[str, dict[Path, Skim]] = field(default_factory=lambda: defaultdict(dict))
    global_usings: dict[Project | None, list[str]] = field(default_factory=lambda: defaultdict(list))
    assemblies: set[str] = field(default_factory=set)


def _read_project(folder: Path, files: list[Path]) -> Project:
    assemblies: set[str] = set()
    usings = []
    for file in files:
        try:
            text = _XML_COMMENT.sub("", decode(file.read_bytes()))
        except OSError:
            text = ""
        names = [name.replace("$(MSBuildProjectName)", file.stem) for name in _ASSEMBLY_NAME.findall(text)]
        assemblies.update([name.casefold() for name in names if "$" not in name] or [file.stem.casefold()])
        for item in _USING_ITEM.findall(text):
            values = dict(_XML_ATTRIBUTE.findall(item))
            if "Include" in values:
                is_static = values.get("Static", "").lower() == "true"
                prefix = f"{values['Alias']} =" if "Alias" in values else "static" if is_static else ""
                usings.append(f"global using {prefix} {html.unescape(values['Include'])};")
    return Project(folder, frozenset(assemblies), files[0].name, "\n".join(usings))
