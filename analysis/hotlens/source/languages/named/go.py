"""Go: `example.com/shop/cart.(*Cart).Total.func1`."""

import re
from contextlib import suppress
from urllib.parse import unquote

from tree_sitter import Node

from hotlens.source.languages.named.description import Declaration, Fits, Head, Language, Unit, plain_head
from hotlens.source.languages.named.names import LAMBDA, Name, without_brackets
from hotlens.source.trees import child, text_of

_MANIFEST = "go.mod"
_NAME = re.compile(r"((?:[\w.~%-]+/)*[\w%-]+)\.([\w.()*]+)")
_CLOSURE = re.compile(r"(func)?\d+")


def _read(recorded: str) -> Name | None:
    found = _NAME.fullmatch(without_brackets(recorded, "[", "]"))
    if found is None:
        return None
    first, *rest = re.sub(r"[()*]", "", found[2]).split(".")
    if first == "init" and rest[:1] and rest[0].isdecimal():  # a package's init functions are numbered
        del rest[0]
    return Name((unquote(found[1]), first, *(LAMBDA if _CLOSURE.fullmatch(part) else part for part in rest)))


def _head(node: Node) -> Head | None:
    head, receiver = plain_head(node), node.child_by_field_name("receiver")
    if head is None or receiver is None:
        return head
    owner = re.findall(r"\w+", without_brackets(text_of(receiver), "[", "]"))[-1:]
    return Head(head.label, Name((*owner, *head.name.path)))


def _import_path(unit: Unit) -> str | None:
    if text_of(child(unit.root, "package_clause")).split() == ["package", "main"]:
        return "main"
    for folder in unit.path.parents:
        with suppress(OSError):
            manifest = (folder / _MANIFEST).read_text("utf-8-sig", "replace")
            module = re.search(r'^module\s+"?([^\s"]+)', manifest, re.MULTILINE)
            path = "/".join((module[1], *unit.path.parent.relative_to(folder).parts)) if module else None
            return path and path.removeprefix("std/")
    return None


def _fitting(unit: Unit) -> Fits:
    package = _import_path(unit)

    def fits(recorded: Name, declaration: Declaration, in_file: bool) -> bool:
        return recorded.path[1:] == declaration.name.path and (in_file or recorded.path[0] == package)

    return fits


GO = Language(
    "Go",
    {".go": "tree_sitter_go"},
    scopes=(),
    functions=("function_declaration", "method_declaration"),
    lambdas=("func_literal",),
    calls=("call_expression",),
    read=_read,
    fitting=_fitting,
    manifest=_MANIFEST,
    head=_head,
    for_lines="Record with Go's own runtime/pprof.",
)
