"""Parses C#, and the small vocabulary that the rest of the package walks its trees with."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import tree_sitter_c_sharp
from tree_sitter import Language, Node, Parser

from hotlens.source.trees import Extent, ancestors, child, text_of

LAMBDAS = frozenset({"lambda_expression", "anonymous_method_expression"})
FUNCTIONS = LAMBDAS | {"local_function_statement"}
TYPES = frozenset({"class_declaration", "struct_declaration", "interface_declaration", "record_declaration"})

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(if|elif|else|endif)\b(.*)$", re.MULTILINE)
_MAY_BE_DIRECTIVE = re.compile(rb"#[ \t]*(?:if|elif|else|endif)")  # far quicker to search for
_NOT_CODE = re.compile(rb"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|(?m:^[ \t]*#.*)""")
_VISIBLE = re.compile(rb"[^\n]")


@dataclass(frozen=True)
class Parsed:
    root: Node
    code: bytes  # the text, with blanks for what is not in the tree
    conditional: list[Extent]  # branches of `#if`: any of them may be missing from a build
    skipped: list[Extent]  # those of them that are not in the tree


@cache
def language() -> Language:
    return Language(tree_sitter_c_sharp.language())


def parse(data: bytes) -> Parsed:
    code, conditional, skipped = without_directives(data)
    return Parsed(Parser(language()).parse(code).root_node, code, conditional, skipped)


def without_directives(data: bytes) -> tuple[bytes, list[Extent], list[Extent]]:
    """The build's `#if` symbols are unknown, so all branches are read where they can stand side by side."""
    code = bytearray(data)
    conditional: list[Extent] = []
    skipped: list[Extent] = []
    chains: list[list[re.Match[bytes]]] = []  # the directives so far of each open `#if`
    for directive in _DIRECTIVE.finditer(data) if _MAY_BE_DIRECTIVE.search(data) else ():
        _blank(code, directive.span())
        if directive[1] == b"if":
            chains.append([])
        if chains:
            chains[-1].append(directive)
        if chains and directive[1] == b"endif":
            live, dead = list[Extent](), list[Extent]()
            for opening, closing in pairwise(chains.pop()):
                (dead if opening[2].strip() == b"false" else live).append((opening.end(), closing.start()))
            conditional += live
            whole = all(_stands_alone(bytes(code[start:end])) for start, end in live)
            for branch in dead + ([] if whole else live[1:]):
                skipped.append(branch)
                _blank(code, branch)
    return bytes(code), conditional, skipped


def _stands_alone(branch: bytes) -> bool:
    code = _NOT_CODE.sub(b"", branch).strip()
    balanced = code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")
    return balanced and code[-1:] in (b"", b";", b"}") and not code.startswith((b"{", b"=", b".", b":"))


def _blank(code: bytearray, extent: Extent) -> None:
    code[extent[0] : extent[1]] = _VISIBLE.sub(b" ", code[extent[0] : extent[1]])


def name_of(node: Node | None) -> str:
    """An identifier or generic name, without `@` or type arguments."""
    if node and node.type == "generic_name":
        node = node.children[0]
    return text_of(node).removeprefix("@")


def compact(node: Node | None) -> str:
    return "".join(text_of(node).split())


def parts(node: Node | None) -> list[Node]:
    """The children, without punctuation, comments and directives."""
    if node is None:
        return []
    return [
        each
        for each in node.children
        if (each.is_named or each.type in ("this", "base")) and not each.is_extra
    ]


def after(node: Node, token: str) -> Node | None:
    """The part that follows a token, such as the value after `=`."""
    mark = child(node, token)
    return next((each for each in parts(node) if each.start_byte >= mark.end_byte), None) if mark else None


def modifiers_of(node: Node) -> frozenset[str]:
    return frozenset(text_of(each) for each in node.children if each.type == "modifier")


def attributes_of(node: Node) -> str:
    return " ".join(text_of(each) for each in node.children if each.type == "attribute_list")


def called_name(invocation: Node) -> tuple[Node | None, Node | None]:
    """The receiver, if one is written, and the name in `receiver.Name(...)`."""
    return split_access(invocation.child_by_field_name("function"))


def split_access(node: Node | None) -> tuple[Node | None, Node | None]:
    if node is None or node.type in ("identifier", "generic_name"):
        return None, node
    if node.type == "member_access_expression":
        return node.child_by_field_name("expression"), node.child_by_field_name("name")
    if node.type == "member_binding_expression":  # the `.Name` of `receiver?.Name`
        for outer in ancestors(node):
            condition = outer.child_by_field_name("condition")
            is_access = outer.type == "conditional_access_expression"
            if is_access and condition and condition.end_byte <= node.start_byte:
                return condition, node.child_by_field_name("name")
    return None, None
