"""Keeps text from a trace as text, in terminals, documents and Markdown."""

import re

# Controls, line separators and the marks that reorder text.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with no terminal escapes."""
    if text.isprintable():
        return text
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def markdown_code(text: str) -> str:
    """A code span: unlike backslash escapes, it also reads well where Markdown is shown as it is."""
    text = printable(text) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def markdown_list(items: list[str], in_all: int = 0) -> str:
    """`in_all` counts those that were left out too."""
    more = [f"and {in_all - len(items):,} more"] if in_all > len(items) else []
    return "\n".join(f"- {item}" for item in items + more)
