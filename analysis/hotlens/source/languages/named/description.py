"""What the binder must be told of a language."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from hotlens.source.languages.named.names import Name
from hotlens.source.trees import Extent, text_of


@dataclass(eq=False)
class Declaration:
    name: Name  # within its file
    label: Extent | None  # where its lens stands; None for what only may hold a lambda, such as a macro
    extent: Extent
    lines: range  # from 1
    node: Node
    inner_path: tuple[str, ...]  # of what is declared in it


class Unit(NamedTuple):
    """A parsed file."""

    path: Path
    root: Node
    data: bytes


class Head(NamedTuple):
    label: Node
    name: Name  # within the declaration or scope around it


def plain_head(node: Node) -> Head | None:
    label = node.child_by_field_name("name")
    return Head(label, Name((text_of(label),))) if label else None


Fits = Callable[[Name, Declaration, bool], bool]
"""Whether a recorded name is a declaration's. The last argument: the profile names this very file."""


@dataclass(frozen=True)
class Language:
    name: str
    grammars: Mapping[str, str] = field(hash=False)  # the module for each suffix
    scopes: tuple[str, ...]  # this and the next three are types of nodes
    functions: tuple[str, ...]
    lambdas: tuple[str, ...]
    calls: tuple[str, ...]
    read: Callable[[str], Name | None]
    """A recorded name; None if it is not spelled as this language's are, or nobody wrote it."""
    fitting: Callable[[Unit], Fits]
    for_lines: str
    """How to record the lines that settle a doubt."""
    head: Callable[[Node], Head | None] = plain_head
    simplified: Callable[[bytes], bytes] = lambda data: data
    """The text with spaces for what the grammar would stumble over."""
    seeming_definitions: Callable[[Node, bytes], Iterable[tuple[str, int]]] = lambda root, data: ()
    """Names and their offsets by the look of the text, in a language whose valid code may not parse."""
    may_be_implicit: Callable[[Name], bool] = lambda name: False
    """The compiler may have written it, and given it the line of its class."""
    manifest: str = ""
    """The name of the file above a source file that `fitting` reads."""
    needs_file: bool = False
    """Its recorded names leave out the module, so they mean nothing without a file."""
    lambda_makers: tuple[str, ...] = ()
    """Nodes that the compiler may turn into lambdas."""
    runs_as_lambda: Callable[[Node], bool] = lambda node: False
    """The function's body is compiled as a lambda in it."""
