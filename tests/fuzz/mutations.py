"""Ways to damage a file. Each takes the content and a seeded generator."""

import json
import re

_INTEGERS = (0, 1, 2, 127, 128, 255, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63, -1, -2)
_NUMERALS = (b"", b"0", b"-1", b"1e308", b"1e999", b"0.5", b"NaN", b"4294967296", b"9" * 19, b"9" * 5000)
_VALUES = (None, True, -1, 0, 0.5, 2**31, 2**64, 1e308, float("nan"), "", "\ud800", "a\nb", [], [[]], {})
_NUMERAL = re.compile(rb"\d+")
_NOT_ZERO = re.compile(rb"[^\0]")
_NAME = re.compile(rb"(?:[ -~]\0){4,}|[ -~]{4,}")
_PUNCTUATION = (*"<>[]()`+.,:;!?$@&*|/\\%\"' \n09²", "__", "::", "..", "://[")
_WORD = re.compile(rb"[A-Za-z_]+")


def damaged(content, generator):
    kinds = [_overwrite, _nudge, _integer, _integer, _borrow, _punctuate, _splice, _cut]
    if b"\0" not in content[:4096]:
        kinds += [_numeral] * 3 + [_word, _line, _stretch] + [_json_value] * 8 * content.startswith(b"{")
    mutate = generator.choice(kinds)
    times = generator.choice([1, 1, 3] if mutate in (_cut, _json_value, _stretch) else [1, 2, 5, 30, 200])
    content = bytearray(content)
    for _ in range(times):
        if content:
            mutate(content, generator)
    return bytes(content)


def cut(content, generator):
    return content[: _place(content, generator)]


def _place(content, generator):
    """Headers are at the start, and directories and rundowns at the end."""
    at = generator.randrange(min(len(content), generator.choice([600, 20_000, *[len(content)] * 6])))
    return at if generator.random() < 0.8 else len(content) - 1 - at


def _overwrite(content, generator):
    content[_place(content, generator)] = generator.choice([0, 255, generator.randrange(256)])


def _integer(content, generator):
    size = generator.choice([2, 4, 4, 8])
    at = _place(content, generator) & -generator.choice([1, size])
    content[at : at + size] = (generator.choice(_INTEGERS) % 256**size).to_bytes(size, "little")


def _nudge(content, generator):
    """Most bytes of a binary file are zeros that nothing reads."""
    if found := _NOT_ZERO.search(content, _place(content, generator)):
        step = generator.choice([1, -1, 2, 4, 8, -8, 16, 64, 128])
        content[found.start()] = (content[found.start()] + step) % 256


def _borrow(content, generator):
    """Makes ids and times collide, by giving a field its value from another record."""
    at, size = _place(content, generator) & -4, generator.choice([4, 8])
    other = content.find(content[max(at - 4, 0) : at], _place(content, generator)) + 4
    content[at : at + size] = content[other : other + size].ljust(size)


def _punctuate(content, generator):
    """Changes a name but not its length, in narrow or wide text."""
    if found := _NAME.search(content, _place(content, generator)):
        text = generator.choice(_PUNCTUATION) * generator.choice([1, 1, 2, 40])
        marks = text.encode("utf-16-le" if 0 in found[0] else "utf-8")[: len(found[0])]
        at = found.start() + (generator.randrange(len(found[0]) - len(marks) + 1) & -2)
        content[at : at + len(marks)] = marks


def _splice(content, generator):
    at, source, size = _place(content, generator), _place(content, generator), generator.choice([4, 40, 900])
    replaced, added = generator.choice([(size, size), (size, size), (0, size), (size, 0)])
    content[at : at + replaced] = content[source : source + added]


def _cut(content, generator):
    del content[_place(content, generator) :]


def _replace(pattern, choices, content, generator):
    if found := pattern.search(content, _place(content, generator)):
        content[found.start() : found.end()] = generator.choice(choices)


def _numeral(content, generator):
    _replace(_NUMERAL, _NUMERALS, content, generator)


def _word(content, generator):
    choices = (
        b"",
        b"\xff",
        "²".encode(),
        b"\\ud800",
        b"\\x",
        b"%00",
        b'"',
        b"(" * 3000,
        b"<" * 3000,
        b"://[",
    )
    _replace(_WORD, choices, content, generator)


def _stretch(content, generator):
    """Finds patterns that take quadratic time, and recursion without a limit."""
    at = _place(content, generator)
    piece = content[at : at + generator.choice([1, 1, 2, 3, 5, 12, 40])]
    content[at:at] = piece * (150_000 // len(piece)) + generator.choice([b"", b"", b"\n", b"="])


def _line(content, generator):
    start, to = (content.rfind(b"\n", 0, _place(content, generator)) + 1 for _ in range(2))
    line = content[start : content.find(b"\n", start) + 1]
    if generator.random() < 0.5:
        del content[start : start + len(line)]
    content[to:to] = line


def _json_value(content, generator):
    value = document = json.loads(content)
    while isinstance(value, dict | list) and value:
        holder, key = value, generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = holder[key] if generator.random() < 0.9 else None
    holder[key] = generator.choice(_VALUES)
    content[:] = json.dumps(document).encode()
