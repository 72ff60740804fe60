"""The declarations of one text."""

import functools
import importlib
from collections import defaultdict
from collections.abc import Callable

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser, Query, QueryCursor

from hotlens.source.languages.named.description import (
    LAMBDA,
    Declaration,
    Extent,
    Head,
    Language,
    Name,
    text_of,
)
from hotlens.source.text import SourceText

_WRAPPERS = ("decorated_definition", "template_declaration")
_CALLEE_DEPTH = 4


def key_of(path: tuple[str, ...]) -> str:
    """The last part that someone wrote."""
    return next((part for part in reversed(path) if part != LAMBDA), "")


@functools.cache
def outliner_for(language: Language, suffix: str) -> Callable[[SourceText], "Outline"]:
    grammar = Grammar(importlib.import_module(language.grammars[suffix]).language())
    kinds = (*language.scopes, *language.functions, *language.lambdas, *language.lambda_makers)
    query = Query(
        grammar, f"[{' '.join(f'({kind})' for kind in kinds if grammar.id_for_node_kind(kind, True))}] @found"
    )

    def outline(text: SourceText) -> Outline:
        return Outline(language, text, Parser(grammar).parse(language.simplified(text.data)).root_node, query)

    return outline


class Outline:
    def __init__(self, language: Language, text: SourceText, root: Node, query: Query) -> None:
        self._language, self.text, self.root = language, text, root
        self.declarations: list[Declaration] = []
        self.by_key: dict[str, list[Declaration]] = defaultdict(list)
        nodes = QueryCursor(query).captures(root).get("found", [])
        around = [(len(text.data) + 1, Name(()))]
        for node in sorted(nodes, key=lambda node: (node.start_byte, -node.end_byte)):
            while around[-1][0] <= node.start_byte:
                around.pop()
            if inner := self._add(node, around[-1][1]):
                around.append((node.end_byte, inner))

    def _add(self, node: Node, outer: Name) -> Name | None:
        """Returns the name of what is declared in the node."""
        language = self._language
        is_lambda = node.type in (*language.lambdas, *language.lambda_makers)
        head = Head(node.children[0], Name((LAMBDA,))) if is_lambda and node.children else language.head(node)
        if head is None:
            return None
        name = Name(outer.path + head.name.path, head.name.parameters, head.name.variant or outer.variant)
        if node.type in language.scopes:
            return name
        inner_path = (*name.path, LAMBDA) if language.runs_as_lambda(node) else name.path
        whole = node.parent if node.parent and node.parent.type in _WRAPPERS else node
        label = None if node.type in language.lambda_makers else (head.label.start_byte, head.label.end_byte)
        extent = whole.start_byte, whole.end_byte
        span = self.text.span(extent)
        declaration = Declaration(
            name, label, extent, range(span.start.line + 1, span.end.line + 2), node, inner_path
        )
        self.declarations.append(declaration)
        self.by_key[key_of(name.path)].append(declaration)
        return Name(inner_path, variant=name.variant) if label else None

    @functools.cached_property
    def lost_keys(self) -> frozenset[str]:
        """Of the definitions that seem to be lost in code that did not parse."""
        if not self.root.has_error:
            return frozenset()
        labels = {offset for each in self.declarations if each.label for offset in range(*each.label)}
        return frozenset(
            key_of(name.path)
            for spelled, offset in self._language.seeming_definitions(self.root, self.text.data)
            if offset not in labels and (name := self._language.read(spelled))
        )

    def enclosing(self, offset: int) -> Declaration | None:
        inside = [
            each for each in self.declarations if each.label and each.extent[0] <= offset < each.extent[1]
        ]
        return inside[-1] if inside else None

    def called_at(self, offset: int) -> tuple[str, Extent] | None:
        """The name that is called here."""
        token = node = self.root.descendant_for_byte_range(offset, offset + 1)
        if token is None or not token.type.endswith("identifier"):
            return None
        for _ in range(_CALLEE_DEPTH):
            node = node.parent if node else None
            if node and node.type in self._language.calls:
                callee = node.child_by_field_name("function") or node.child_by_field_name("name")
                if callee and callee.end_byte == token.end_byte:
                    return text_of(token), (token.start_byte, token.end_byte)
        return None

    def successor(self, old: Declaration, before: "Outline") -> Declaration | None:
        """What a declaration of an earlier text has become, if that is certain."""
        if before is self:
            return old
        key = key_of(old.name.path)
        was, now = (
            [each for each in outline.by_key.get(key, ()) if each.name == old.name and each.label]
            for outline in (before, self)
        )
        if len(was) > 1 or len(now) > 1:
            was, now = ([each for each in both if each.node.text == old.node.text] for both in (was, now))
        return now[was.index(old)] if len(was) == len(now) else None
