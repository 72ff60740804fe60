"""The scripts and source maps that a trace holds, if it was saved with them.

V8 tells a script's URL in one event, and its text in another or in several pieces. The panel adds the maps to
the trace's metadata. Sources: ScriptsHandler.ts and File.ts in devtools-frontend.
"""

import base64
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from hotlens.formats.devtools.events import BAD_EVENT, Event
from hotlens.runtimes.v8.perf_map import is_script
from hotlens.runtimes.v8.profiles.documents import decoded

SCRIPT_EVENTS = frozenset({"ScriptCatchup", "LargeScriptCatchup"})


@dataclass
class _Script:
    url: str = ""
    is_whole_file: bool = False
    map_url: str = ""
    pieces: dict[int, bytes] = field(default_factory=dict)
    piece_count: int = 1

    @property
    def text(self) -> bytes | None:
        if not self.is_whole_file or len(self.pieces) != self.piece_count:
            return None
        return b"".join(piece for _, piece in sorted(self.pieces.items()))


class _Map(msgspec.Struct, rename="camel"):
    url: str = ""
    source_map: msgspec.Raw = msgspec.Raw()


class _Metadata(msgspec.Struct, rename="camel"):
    source_maps: tuple[_Map, ...] = ()


_OBJECT = msgspec.json.Decoder(dict[str, Any])
_METADATA = msgspec.json.Decoder(_Metadata)


class Scripts:
    def __init__(self) -> None:
        self._scripts: dict[object, _Script] = defaultdict(_Script)

    def add(self, event: Event) -> None:
        self._add(event.pid, event.data())

    def add_listed(self, texts: list[bytearray]) -> None:
        """Edge lists them beside the events, with the same fields."""
        for number, text in enumerate(texts):
            with suppress(*BAD_EVENT):
                self._add(number, decoded(_OBJECT, text))

    def _add(self, owner: object, data: dict[str, Any]) -> None:
        script = self._scripts[owner, str(data.get("isolate")), str(data.get("scriptId"))]
        if "sourceText" in data:
            script.pieces[int(data.get("splitIndex", 0))] = data["sourceText"].encode()
            script.piece_count = int(data.get("splitCount", 1))
        if url := data.get("sourceUrl") or data.get("url"):
            script.url, script.map_url = str(url), str(data.get("sourceMapUrl") or "")
            # A script inside a page has the page's URL, and its places count from the start of the page.
            script.is_whole_file = bool(data.get("hasSourceUrl")) or is_script(script.url)

    def texts(self) -> dict[str, bytes]:
        """By URL."""
        return _unambiguous([(script.url, script.text) for script in self._scripts.values()])

    def maps(self, metadata: list[bytearray]) -> dict[str, bytes]:
        """By the URL of their scripts."""
        found: list[tuple[str, bytes | None]] = []
        for text in metadata:
            with suppress(*BAD_EVENT):
                found += [(each.url, bytes(each.source_map)) for each in decoded(_METADATA, text).source_maps]
        listed = {url for url, _ in found}
        for script in self._scripts.values():
            if script.map_url.startswith("data:") and script.url not in listed:
                with suppress(ValueError):
                    found.append((script.url, base64.b64decode(script.map_url.partition(";base64,")[2])))
        return _unambiguous(found)


def _unambiguous(pairs: list[tuple[str, bytes | None]]) -> dict[str, bytes]:
    """Leaves out a URL under which two versions ran, as after an edit and a reload."""
    versions = defaultdict(set)
    for url, content in pairs:
        if url and content:
            versions[url].add(content)
    return {url: each.pop() for url, each in versions.items() if len(each) == 1}
