"""Reads the names that V8 gives its code in perf maps, and that other profilers pass on.

JS:*weigh /srv/app.js:1:15        the kind of code, its tier, the function's name and its place
LazyCompile:~ /srv/app.js:9       an anonymous function, in an old version
weigh /srv/app.js:1:15            as some tools tidy it
"""

import functools
import re
from typing import NamedTuple

from hotlens.model.code import ScriptFunction, Tier

_TIERS = {"~": Tier.INTERPRETED, "^": Tier.BASELINE, "+": Tier.MAGLEV, "*": Tier.OPTIMIZED}
_HEAD = re.compile(
    r"(?P<kind>(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):(?!:))?(?:(?P<tier>[~^+*])'?)?"
)
_PLACE = re.compile(r":(\d{1,9})(?::(\d{1,9}))?$")
_START_OF_URL = re.compile(r"(?:^| )(?=\.{0,2}/|\\\\|[A-Za-z]:[\\/]|[a-z][\w+.-]+:[\w/]|native \S+\.js$)")
_FIRST_WORD = re.compile(r"(?:[gs]et )?[^ ]*")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?(?:[?#].*)?$|^node:")
_ANONYMOUS = re.compile(r"\(anonymous\b.*\)|<anonymous>")
_PLACED_ANONYMOUS = re.compile(r"\(anonymous:L#(\d{1,9}):C#(\d{1,9})\)")  # as @datadog/pprof spells it
_SHOWN = re.compile(r"(?P<name>.*) \([^()]+?(?::\d{1,9}(?::(?P<column>\d{1,9}))?)?\)")
_OTHER_CODE = re.compile(r"(Builtin|BytecodeHandler|Handler|Stub|RegExp):(?!:) ?(.*)")
_EMBEDDED = re.compile(r"Builtins_(\w+?)(Handler)?")


class ScriptCode(NamedTuple):
    url: str
    function: ScriptFunction
    tier: Tier


@functools.lru_cache(4096)
def is_script(file: str) -> bool:
    return _SCRIPT.search(file) is not None


def script_code(symbol: str) -> ScriptCode | None:
    head, place = _HEAD.match(symbol), _PLACE.search(symbol) if symbol[-1:].isdigit() else None
    assert head
    if not (head["kind"] or place):
        return None
    text = symbol[head.end() : place.start() if place else None]
    # Both the name and the URL may hold spaces.
    start = _START_OF_URL.search(text)
    end_of_name = start.start() if start else len(_FIRST_WORD.findall(text)[0])
    name, url = text[:end_of_name], text[end_of_name:].strip()
    if not url and is_script(name) and "(" not in name and ":" not in name:
        name, url = "", name
    line, column = (int(place[1]), int(place[2] or 0)) if place else (0, 0)
    # A bare place with only a line may be the line that ran.
    if not head["kind"] and not (is_script(url) and (head["tier"] or column)):
        return None
    return ScriptCode(url, script_function(name, line, column), _TIERS.get(head["tier"], Tier.UNKNOWN))


def script_function(name: str, line: int, column: int) -> ScriptFunction:
    """Takes off what viewers, and our own exports, add to a name."""
    if shown := _SHOWN.fullmatch(name):
        name, column = shown["name"], column or int(shown["column"] or 0)
    if placed := _PLACED_ANONYMOUS.fullmatch(name):
        return ScriptFunction("", int(placed[1]), int(placed[2]))
    if name == "(top level)":
        return ScriptFunction("", 1, 1)
    return ScriptFunction("" if _ANONYMOUS.fullmatch(name) else name, line, column)


def runtime_code(symbol: str) -> str | None:
    """The name that V8's log has for a builtin, a handler or a regular expression."""
    if found := _OTHER_CODE.fullmatch(symbol):
        return f"{found[1]}: {found[2]}"
    if found := _EMBEDDED.fullmatch(symbol):
        return f"{'BytecodeHandler' if found[2] else 'Builtin'}: {found[1]}"
    return None
