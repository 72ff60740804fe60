"""What scripts and their functions are called in tables."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from hotlens.model.code import Module, ScriptFunction
from hotlens.runtimes.v8.packages import package_of

BUILT_IN = ("node:", "ext:", "internal/", "native ", "hotlens:")
"""How the URLs of the runtime's own scripts begin, and those of the recorder's."""

_LONGEST_NAME = 300  # a regular expression or a data: URL can be of any length


def script_module(url: str, source: bytes | None = None, source_map: bytes | None = None) -> Module:
    return Module(clipped(package_of(url) or file_name(url)), url, source=source, source_map=source_map)


def shown_names(functions: Sequence[tuple[str, ScriptFunction]]) -> list[str]:
    """Each comes with its script's URL. A name that does not single out its function gets its place."""
    names = Counter(script.name for _, script in functions)
    lines = Counter((url, script.name, script.line) for url, script in functions)
    files = {url: clipped(file_name(url)) for url in {url for url, _ in functions}}

    def shown(url: str, script: ScriptFunction) -> str:
        name, file = script.name, files[url]
        if script.is_top_level and file:
            return f"(top level) ({file})"
        if name and names[name] == 1:
            return name
        column = script.column if lines[url, name, script.line] > 1 else 0
        place = ":".join(str(part) for part in (file, script.line, column) if part)
        place = place if file or not place else f"line {place}"
        return f"{name or '(anonymous)'} ({place})" if place else name or "(anonymous)"

    return [shown(*each) for each in functions]


def file_name(url: str) -> str:
    if url.startswith((*BUILT_IN, "data:")):
        return url
    if re.match(r"[a-z][\w+.-]+://", url):
        url = unquote(re.split(r"[?#]", url)[0])
    return re.split(r"[\\/]", url.rstrip("/"))[-1] or url


def clipped(text: str) -> str:
    # JSON and V8's escapes can both spell half of a surrogate pair.
    text = text if text.isascii() else text.encode("utf-8", "replace").decode()
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"
