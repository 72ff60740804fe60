"""Names of functions, in one form for profiles and declarations, and what takes their spellings apart."""

from dataclasses import dataclass
from typing import NamedTuple

LAMBDA = "$lambda"
"""The part of a path that stands for a function without a name."""


class Parameter(NamedTuple):
    type: str  # its last name, without arguments
    is_built_in: bool
    marks: str  # whatever else tells overloads apart: const, *, &, []


@dataclass(frozen=True)
class Name:
    """A function's name, as a profile or a declaration spells it."""

    path: tuple[str, ...]  # outermost first, without type arguments
    parameters: tuple[Parameter, ...] | None = None  # None where they are not told
    variant: str = ""  # what else parts namesakes: a Rust trait, or C++'s const


def key_of(path: tuple[str, ...]) -> str:
    """The last part that someone wrote."""
    return next((part for part in reversed(path) if part != LAMBDA), "")


def outside_brackets(text: str, separator: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for at, letter in enumerate(text):
        depth += (letter in "<([{") - (letter in ">)]}" and text[at - 1 : at + 1] != "->")
        if depth == 0 and at >= start and text.startswith(separator, at):
            parts.append(text[start:at])
            start = at + len(separator)
    return [*parts, text[start:]]


def without_brackets(text: str, opening: str = "<", closing: str = ">") -> str:
    if not any(map(text.__contains__, opening)):
        return text.replace("->", "")
    kept, depth = [], 0
    for letter in text.replace("->", ""):
        depth += letter in opening
        if depth == 0:
            kept.append(letter)
        depth -= letter in closing and depth > 0
    return "".join(kept)
