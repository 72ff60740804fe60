"""The lines of a script that do nothing but call `Atomics.wait`."""

import re

_ALIAS = re.compile(
    r"([\w$]+)\s*=\s*Atomics\s*\.\s*wait\b(?!\s*\()|\bwait(?:\s*:\s*([\w$]+))?\b[^{}]*}\s*=\s*Atomics\b"
)
_MAY_WAIT = re.compile(r"Atomics\s*\.\s*wait\b|=\s*Atomics\b")  # spares large scripts the slower search
_OTHER_WORK = re.compile(r"\b(?:for|while|do)\b|;\s*[^\s}]")  # a loop, or a second statement
_LONGEST_LINE = 300  # a minified one holds other code too


def waiting_lines(text: str) -> set[int]:
    """From 1."""
    if not _MAY_WAIT.search(text):
        return set()
    lines = [line.partition("//")[0] for line in text.split("\n")]
    code = "\n".join(lines)
    names = [
        r"Atomics\s*\.\s*wait",
        *(re.escape(found[1] or found[2] or "wait") for found in _ALIAS.finditer(code)),
    ]
    rows = {
        row
        for call in re.finditer(rf"(?<![\w$.])(?:{'|'.join(names)})\s*\(", code)
        for row in range(code.count("\n", 0, call.start()), code.count("\n", 0, call.end()) + 1)
    }
    return {
        row + 1 for row in rows if len(lines[row]) <= _LONGEST_LINE and not _OTHER_WORK.search(lines[row])
    }
