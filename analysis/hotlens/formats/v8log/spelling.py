"""How V8 spells names, paths and source text in its log, which has changed over the versions."""

import re

from hotlens.ingest.decoding import decode
from hotlens.runtimes.v8.functions import CallFrame

_ESCAPE = re.compile(r'\\(?:x(?:ffffff)?([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([n\\,"]))')
_DRIVE_AS_IT_IS = re.compile(r"\b[A-Za-z]:\\(?!\\)")
_PLACE = re.compile(r"(.*?):(\d{1,9})(?::(-?\d{1,9}))?", re.DOTALL)
_START_OF_URL = re.compile(r" (?=/|\\\\|[A-Za-z]:[\\/]|[a-z][\w+.-]+:[\w/]|native \S+\.js$)")
_FIRST_WORD = re.compile(r"((?:[gs]et )?[^ ]*) (.*)", re.DOTALL)


def text_of(field: bytes) -> str:
    text = decode(field)
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"')
    if "\\" not in text:
        return text
    # Some versions do not escape paths, and then the \n of C:\nodejs is no line break.
    drive = _DRIVE_AS_IT_IS.search(text)
    raw = drive.start() if drive else 0 if "\\" in _ESCAPE.sub("", text) else len(text)
    return _joined(_ESCAPE.sub(_unescaped, text[:raw])) + text[raw:].replace("\\x2C", ",")


def split_function(text: str) -> CallFrame:
    """From `name url:line:column`, where both the name and the URL may hold spaces."""
    place = _PLACE.fullmatch(text)
    if place is None:  # old versions name a script's own code by its URL alone
        return CallFrame("", text.strip(), 1, 1)
    head, line, column = place[1], int(place[2]), max(int(place[3] or 0), 0)
    if head.startswith(" "):
        return CallFrame("", head[1:], line, column)
    if url := _START_OF_URL.search(head):
        return CallFrame(head[: url.start()], head[url.end() :], line, column)
    words = _FIRST_WORD.fullmatch(head)
    return CallFrame(words[1], words[2], line, column) if words else CallFrame("", head, line, column)


def _unescaped(found: re.Match[str]) -> str:
    if found[3]:
        return "\n" if found[3] == "n" else found[3]
    return chr(int(found[1] or found[2], 16))


def _joined(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
