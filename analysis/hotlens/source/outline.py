"""Places in source text, and what the index says about them. Nothing here depends on a language."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from hotlens.model.code import Module, ScriptFunction

_Tuple = TypeVar("_Tuple", bound=tuple[Any, ...])


class Position(NamedTuple):
    line: int  # from 0; lines end at \n, \r\n or \r
    column: int  # from 0, in code points


class Span(NamedTuple):
    start: Position
    end: Position  # exclusive


@dataclass(frozen=True, slots=True)
class Location:
    path: Path
    span: Span


class Binding(NamedTuple):
    """A declaration and the sampled functions compiled from it. Its cost is the union of theirs."""

    functions: tuple[int, ...]
    name_span: Span
    span: Span
    stale: bool  # the file is known to differ from the one that was built
    subject: str = ""  # what it is, where it has no name to stand on: a script's top-level code


@dataclass(frozen=True, slots=True)
class Target:
    """A name in the source, and the sampled declarations that it may stand for."""

    span: Span
    candidates: tuple[tuple[int, ...], ...]  # the functions of each declaration; never empty
    certain: bool  # there is one candidate, and it is known to be the one meant


@dataclass(frozen=True, slots=True)
class Unmatched:
    """A declaration that no sampled function matches.

    A binder never concludes that it has no samples: it may have run under another name or in another place.
    """

    name: str  # without its scope; empty if it has none
    description: str = ""  # what to call it, if not by its name
    is_as_built: bool = False  # it is proven to be declared as it was in the traced build
    is_managed: bool = False


@dataclass(frozen=True, slots=True)
class Explanation:
    functions: tuple[int, ...]  # empty if the declaration has no lens
    reason: str  # of an unmatched declaration only further advice, if there is any
    unmatched: Unmatched | None = None


ELSEWHERE = -2
"""In place of a line: the code is known to be in another file, as a partial type's initializer can be."""


class CodePlace(NamedTuple):
    """A place in a function's compiled code."""

    function: int
    body: int
    position: int  # for .NET an IL offset; for a script a line of the text that ran, from 1
    offset: int = -1
    """For a script, if known: UTF-16 units from the start of that text, or of the line if the trace lacks
    it. See also UNTOLD."""


class Authored(NamedTuple):
    """A compiled or bundled function as its author wrote it."""

    module: Module  # its source file
    script: ScriptFunction


def made(kind: type[_Tuple], *columns: Iterable[object]) -> Iterator[_Tuple]:
    """Named tuples of each row, in a third of the time that calling their class takes."""
    return map(tuple.__new__, repeat(kind), zip(*columns, strict=False))
