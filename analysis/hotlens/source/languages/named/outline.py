"""The declarations of one text."""

import functools
import importlib
from collections import defaultdict
from collections.abc import Callable
from itertools import islice

from tree_sitter import Language as Grammar
from tree_sitter import Node, Query

from hotlens.source.edits import Pairing
from hotlens.source.languages.named.description import Declaration, Head, Language
from hotlens.source.languages.named.names import LAMBDA, Name, key_of
from hotlens.source.parsing import captured, parsed
from hotlens.source.text import SourceText
from hotlens.source.trees import Extent, ancestors, extent_of, text_of

_WRAPPERS = ("decorated_definition", "template_declaration")
_CALLEE_DEPTH = 4


@functools.cache
def outliner_for(language: Language, suffix: str) -> Callable[[SourceText], "Outline"]:
    grammar = Grammar(importlib.import_module(language.grammars[suffix]).language())
    kinds = (*language.scopes, *language.functions, *language.lambdas, *language.lambda_makers)
    known = " ".join(f"({kind})" for kind in kinds if grammar.id_for_node_kind(kind, True))
    query = Query(grammar, f"[{known}] @found")

    def outline(text: SourceText) -> Outline:
        return Outline(language, text, parsed(grammar, language.simplified(text.data)), query)

    return outline


class Outline:
    def __init__(self, language: Language, text: SourceText, root: Node, query: Query) -> None:
        self._language, self.text, self.root = language, text, root
        self.declarations: list[Declaration] = []
        self.by_key: dict[str, list[Declaration]] = defaultdict(list)
        nodes = captured(query, root, "found")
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
        label = None if node.type in language.lambda_makers else extent_of(head.label)
        extent = extent_of(whole)
        span = self.text.span(extent)
        lines = range(span.start.line + 1, span.end.line + 2)
        declaration = Declaration(name, label, extent, lines, node, inner_path)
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
        labelled = (each for each in reversed(self.declarations) if each.label)
        return next((each for each in labelled if each.extent[0] <= offset < each.extent[1]), None)

    def called_at(self, offset: int) -> tuple[str, Extent] | None:
        """The name that is called here."""
        token = self.root.descendant_for_byte_range(offset, offset + 1)
        if token is None or not token.type.endswith("identifier"):
            return None
        for node in islice(ancestors(token), _CALLEE_DEPTH):
            if node.type in self._language.calls:
                callee = node.child_by_field_name("function") or node.child_by_field_name("name")
                if callee and callee.end_byte == token.end_byte:
                    return text_of(token), extent_of(token)
        return None


def follow(declaration: Declaration, old: Outline, new: Outline) -> Declaration | None:
    """What it has become after edits. Its name identifies it, and among namesakes its code."""
    if old is new:
        return declaration
    key = key_of(declaration.name.path)
    was, now = ([each for each in outline.by_key.get(key, ()) if each.label] for outline in (old, new))
    pairing = Pairing(was, now).by(lambda each: each.name)
    return pairing.by(lambda each: (each.name, each.node.text), in_order=True).pairs.get(declaration)
