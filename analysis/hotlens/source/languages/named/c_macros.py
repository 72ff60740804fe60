"""What C's macros do to a parser that cannot expand them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hotlens.source.trees import ancestors

BRACKETS = rb"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+\)"
_MACRO = rb"\b_*[A-Z][A-Z0-9]*_[A-Z0-9_]+\b(?: ?%s)?+" % BRACKETS
# In each, the group says nothing about which function this is, and the grammar has no place for it.
_DECORATIONS = tuple(
    re.compile(pattern)
    for pattern in (
        rb"\b(?:class|struct) ([A-Z][A-Z0-9_]+)(?= +(?!final\b)\w+\s*(?:final\s*)?[:{])",
        rb"\bnamespace \w+ (%s)\s*\{" % _MACRO,
        rb"\)(?:\s*(?:const|noexcept|override)\b)*+((?:\s*%s){1,8}+)\s*(?:[{:]|->)" % _MACRO,
        # Before a declaration or a scope's end, unless it can be the return type.
        rb"(?m)^[ \t]*+(?:(?:static|inline|extern|virtual) )*+((?:%s\s*+){1,8}+)"
        rb"(?=[\w#/}])(?![\w:]+ ?[(;,=)\[])" % _MACRO,
    )
)
_DEFINITION = re.compile(
    rb"(?<![\w~.])(?:operator\b\s*(?:\(\)|[^(;{}]{1,80}+)|~?\w++)(?=\s*%s(?:[^;(){}]|%s){0,400}+\{)"
    % (BRACKETS, BRACKETS)
)
_NO_CODE = ("comment", "string_content", "raw_string_content", "preproc_arg")


def without_decorations(data: bytes) -> bytes:
    """Of the same length, so that offsets hold."""
    plain = bytearray(data)
    for pattern in _DECORATIONS:
        for found in pattern.finditer(bytes(plain)):
            plain[found.start(1) : found.end(1)] = re.sub(rb"\S", b" ", found[1])
    return bytes(plain)


def seeming_definitions(root: Node, data: bytes) -> Iterator[tuple[str, int]]:
    """Each name that the text seems to define, and its offset, whatever the parser made of it."""
    for found in _DEFINITION.finditer(data):
        token = root.descendant_for_byte_range(found.start(), found.start() + 1)
        if token and token.type not in _NO_CODE and not any(map(_is_initializer, ancestors(token))):
            yield found[0].decode("utf-8", "replace"), found.start()


def _is_initializer(node: Node) -> bool:
    return node.type == "field_initializer_list" and not node.has_error
