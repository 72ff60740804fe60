"""What a project file says of its assembly and its global usings."""

import html
import re
from dataclasses import dataclass
from pathlib import Path

from hotlens.ingest.decoding import decode

_XML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_ASSEMBLY_NAME = re.compile(r"<AssemblyName\b[^>]*>\s*([^<]*?)\s*</AssemblyName>")
_USING_ITEM = re.compile(r"<Using\s[^>]*>")
_XML_ATTRIBUTE = re.compile(r'(\w+)\s*=\s*"([^"]*)"')


@dataclass(frozen=True, eq=False)
class Project:
    folder: Path
    assemblies: frozenset[str]  # case-folded
    label: str
    global_usings: str


def read_project(folder: Path, files: list[Path]) -> Project:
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
