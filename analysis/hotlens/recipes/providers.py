"""Event providers, spelled as dotnet-trace spells them: NAME[:KEYWORDS[:LEVEL[:KEY=VALUE]]]."""

import hashlib
import re
import uuid
from collections.abc import Iterable
from typing import NamedTuple

from hotlens.errors import UsageError

RUNTIME_PROVIDER = "Microsoft-Windows-DotNETRuntime"
TASKS_PROVIDER = "System.Threading.Tasks.TplEventSource"
INFORMATIONAL, VERBOSE = 4, 5

_ALL_KEYWORDS = 2**64 - 1
# These two are safe between double quotes in every shell.
_NAME = re.compile(r"\w[\w.-]{0,199}")
_ARGUMENTS = re.compile(r"\w{1,100}=[\w.*/:+@=;-]{0,2000}")
_KEYWORDS = re.compile(r"(0x)?[0-9a-f]{1,16}", re.IGNORECASE)
_LEVELS = ("logalways", "critical", "error", "warning", "informational", "verbose")

_EVENT_SOURCE_NAMESPACE = bytes.fromhex("482C2DB2C39047C887F81A15BFC130FB")
_FIXED_GUIDS = {
    RUNTIME_PROVIDER.lower(): "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4",
    "microsoft-windows-dotnetruntimeprivate": "763fd754-7086-4dfe-95eb-c01a46faf4ca",
    TASKS_PROVIDER.lower(): "2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5",
    "system.diagnostics.eventing.frameworkeventsource": "8e9f5090-2d75-4d03-8a81-e5afbf85daf1",
}


class Provider(NamedTuple):
    name: str
    keywords: int
    level: int
    arguments: str = ""  # KEY=VALUE

    def __str__(self) -> str:
        return f"{self.name}:0x{self.keywords:X}:{self.level}" + f":{self.arguments}" * bool(self.arguments)


def parse_provider(text: str) -> Provider:
    """A part that is left out, or empty, stands for every event."""
    name, keywords, level, arguments = [*text.split(":", 3), "", "", ""][:4]
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name[:40]!r} is no EventSource name, such as MyCompany-Orders")
    if keywords and not _KEYWORDS.fullmatch(keywords):
        raise UsageError(f"The keywords of {name} must be a hexadecimal number, such as 0x1F")
    if not keywords and name.lower() == RUNTIME_PROVIDER.lower():
        raise UsageError(f"Give the keywords of {name}: all of them together would force a dump of the heap")
    if arguments and not _ARGUMENTS.fullmatch(arguments):
        raise UsageError(f"The arguments of {name} must be KEY=VALUE, without spaces, commas or quotes")
    return Provider(name, int(keywords, 16) if keywords else _ALL_KEYWORDS, _level(name, level), arguments)


def _level(name: str, text: str) -> int:
    """LogAlways lets every level through, as does any number above 5."""
    if text.lower() in _LEVELS:
        return _LEVELS.index(text.lower()) or VERBOSE
    if not re.fullmatch(r"[0-9]{0,9}", text):
        raise UsageError(f"The level of {name} must be from 0 to 5, or one of: {', '.join(_LEVELS)}")
    return min(int(text or 0), VERBOSE) or VERBOSE


def merged(providers: Iterable[Provider]) -> list[Provider]:
    """One of each name, with the events of all. A session heeds only one of a provider's entries."""
    by_name: dict[str, Provider] = {}
    for each in providers:
        first = by_name.get(each.name.lower(), each)
        if len({first.arguments, each.arguments} - {""}) > 1:
            raise UsageError(f"{first.name} has the arguments {first.arguments} already, and takes no others")
        by_name[each.name.lower()] = Provider(
            first.name,
            first.keywords | each.keywords,
            max(first.level, each.level),
            first.arguments or each.arguments,
        )
    return list(by_name.values())


def fixed_guid(name: str) -> str | None:
    """Of a provider of .NET's own whose id does not follow from its name."""
    return _FIXED_GUIDS.get(name.lower())


def event_source_guid(name: str) -> uuid.UUID:
    """The id that an EventSource derives from its name, unless its attribute sets another."""
    named = _EVENT_SOURCE_NAMESPACE + name.upper().encode("utf-16-be")
    digest = bytearray(hashlib.sha1(named, usedforsecurity=False).digest()[:16])
    digest[7] = digest[7] & 0x0F | 0x50
    return uuid.UUID(bytes_le=bytes(digest))
