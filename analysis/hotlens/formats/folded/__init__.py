"""Folded stacks: `outer;inner 12` on each line, as flamegraph.pl reads them."""

import re

from hotlens.formats.folded.syntax import split_line
from hotlens.ingest.decoding import head_text
from hotlens.ingest.recording import HEAD_BYTES, Format

COMMENTS = ("#", "//")
AUSTIN_HEADER = "# austin:"

_SEPARATOR = re.compile(r";(?! (?!/))")  # prose has a space after it
_CODE = re.compile(r"[\w\]](!|`|::)[\w?<~]|\w\(.*\)$|\(.+:\d+\)$")
# Figures, cells and assignments.
_NO_NAME = re.compile(r"[\d\s.,:/+-]*|\".*\"|.*[^=<>!+*/|&^%-]=[^=>].*|.* \S=( .*)?")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PY_SPY = re.compile(r'(?s)\s*(?:\d+\s+)?process \d+:".*";[^\n]* \d+\s')
_DEEP = 8


def _is_chain(stack: str, least: int = 2) -> bool:
    frames = _SEPARATOR.split(stack)
    # The outermost may name a thread or a process in any way.
    names = [frame for frame in frames[1:] if not _NO_NAME.fullmatch(frame)]
    return len(frames) >= least and 4 * len(names) >= 3 * (len(frames) - 1)


def _matches(head: bytes) -> bool:
    """There is no signature, so most lines must be stacks, and stacks must look like more than words."""
    text = head_text(head)
    if text.lstrip().startswith(AUSTIN_HEADER) or _PY_SPY.match(text):
        return True
    lines = [line.rstrip() for line in text.splitlines()]
    cut = lines.pop() if len(head) >= HEAD_BYTES and lines else ""
    if _CONTROL.search(text):
        return False
    found = [split_line(line) for line in lines if line and not line.lstrip().startswith(COMMENTS)]
    if _is_chain(cut, _DEEP) and not re.search(r"\{[^}]*;", cut):  # one stack can fill the head
        found.append((cut, 1))
    stacks = [each[0] for each in found if each and each[0]]
    if not stacks:
        return False
    chains = [stack for stack in stacks if _SEPARATOR.search(stack)]
    if not chains:
        return all(found) and 2 * sum(bool(_CODE.search(each)) for each in stacks) > len(stacks)
    header = next(row for row, each in enumerate(found) if each)
    return (
        2 * sum(map(_is_chain, chains)) > len(chains)
        and 5 * len(chains) >= len(stacks)
        and 2 * len(stacks) > len(found) - header
        and header <= 4 * len(stacks)
    )


FORMAT = Format("folded stacks", _matches, is_last_resort=True)
