"""Tells the statements that do work when a script is loaded."""

from tree_sitter import Node

from hotlens.source.trees import text_of

WRAPPERS = frozenset({"parenthesized_expression", "as_expression", "satisfies_expression"})
_ONLY_THEIR_PARTS = frozenset(
    {"expression_statement", "export_statement", "lexical_declaration", "variable_declaration", "object"}
    | {"array", "member_expression", *WRAPPERS}
)
_IDLE = frozenset({"import_statement", "function_expression"})


def does_work(statement: Node) -> bool:
    """As opposed to declaring, importing or exporting something."""
    pending = [statement]
    while pending:
        node = pending.pop()
        kind, parts = node.type, node.named_children
        if kind in _ONLY_THEIR_PARTS:
            pending += parts
        elif kind in ("variable_declarator", "assignment_expression", "pair"):
            pending += parts[1:][-1:]
        elif kind == "call_expression" and text_of(node.child_by_field_name("function")) == "require":
            continue
        elif kind.endswith(("_statement", "_expression")) and kind not in _IDLE:
            return True
    return False
