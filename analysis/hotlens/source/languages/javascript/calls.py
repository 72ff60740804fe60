"""Which declaration a call means, as far as one file's text can tell."""

from typing import NamedTuple

from tree_sitter import Node

from hotlens.source.languages.javascript.outline import CLASS, Declaration, Outline
from hotlens.source.memos import kept_with_first
from hotlens.source.trees import Extent, extent_of, text_of

_CALLEE_FIELDS = {
    "call_expression": "function",
    "new_expression": "constructor",
    "jsx_opening_element": "name",
    "jsx_self_closing_element": "name",
}
_BINDINGS = (
    "formal_parameters", "required_parameter", "optional_parameter", "variable_declarator", "arrow_function",
    "for_in_statement",
)  # fmt: skip
_NO_USES = ("import_statement", "export_clause", "object_pattern")


class Call(NamedTuple):
    name: str
    extent: Extent
    declaration: Declaration | None  # if it is certain


def call_at(outline: Outline, offset: int) -> Call | None:
    token = outline.root.descendant_for_byte_range(offset, offset + 1)
    callee = _callee_of(token) if token and token.type.endswith("identifier") else None
    if token is None or callee is None:
        return None
    name, around = text_of(token), outline.enclosing(offset)
    if callee == token:
        meant = _in_scope(outline, name, around)
    else:
        meant = _member(outline, name, text_of(callee.child_by_field_name("object")), around)
    return Call(name, extent_of(token), meant)


def direct_calls(outline: Outline, caller: Declaration) -> dict[str, list[int]]:
    """The offsets of the calls that the function makes itself, by the name that they call."""
    return _uses(outline).calls.get(caller, {})


def sole_callers(outline: Outline, names: set[str]) -> list[Declaration] | None:
    """The functions that call all these names. None if that tells nothing, since none of the names is called
    here, or each is also passed around, and so may be called under any other."""
    uses = _uses(outline)
    telling = {name for name in names - uses.passed if any(name in each for each in uses.calls.values())}
    return [caller for caller, called in uses.calls.items() if telling <= called.keys()] if telling else None


class _Uses(NamedTuple):
    calls: dict[Declaration, dict[str, list[int]]]
    passed: set[str]


@kept_with_first
def _uses(outline: Outline) -> _Uses:
    uses, pending = _Uses({}, set()), [outline.root]
    labels = {each.label for each in outline.declarations}
    while pending:
        node = pending.pop()
        pending += () if node.type in _NO_USES else node.named_children
        if (
            not node.type.endswith("identifier")
            or node.type == "type_identifier"
            or extent_of(node) in labels
        ):
            continue
        if _callee_of(node):
            caller = outline.enclosing(node.start_byte) or outline.top_level
            uses.calls.setdefault(caller, {}).setdefault(text_of(node), []).append(node.start_byte)
        else:
            uses.passed.add(text_of(node))
    return uses


def _callee_of(token: Node) -> Node | None:
    """The token, or the member that it ends, if that is what is being called."""
    callee = token.parent if token.parent and token.parent.child_by_field_name("property") == token else token
    call = callee.parent
    field = _CALLEE_FIELDS.get(call.type) if call else None
    return callee if call and field and call.child_by_field_name(field) == callee else None


def _in_scope(outline: Outline, name: str, around: Declaration | None) -> Declaration | None:
    while True:
        siblings = around.children if around else outline.top
        if found := [each for each in siblings if each.name == name and _is_variable(outline, each)]:
            return (found[0].constructors or found)[0] if len(found) == 1 else None
        if around is None or _binds(outline, around, name):
            return None
        around = around.parent


def _member(outline: Outline, name: str, receiver: str, around: Declaration | None) -> Declaration | None:
    """Only a static or private method is certain: any other may be overridden."""
    if receiver == "this" and name.startswith("#"):
        while around and around.kind != CLASS:
            around = around.parent
        found = [each for each in around.children if each.name == name] if around else []
    else:
        statics = [each for each in outline.by_name.get(name, ()) if each.role.endswith("static")]
        found = [each for each in statics if each.parent and each.parent.name == receiver]
    return found[0] if len(found) == 1 else None


def _is_variable(outline: Outline, declaration: Declaration) -> bool:
    label = outline.root.descendant_for_byte_range(*declaration.label)
    return label is not None and label.type in ("identifier", "type_identifier")


def _binds(outline: Outline, function: Declaration, name: str) -> bool:
    """Whether a parameter or a variable in the function may hide the name."""
    whole = outline.root.descendant_for_byte_range(function.start, function.extent[1])
    pending, wanted = [whole] if whole else [], name.encode()
    while pending:
        node = pending.pop()
        for child in node.named_children:
            if child.named_child_count:
                if outline.text.data.find(wanted, child.start_byte, child.end_byte) >= 0:
                    pending.append(child)
            elif child.text == wanted and (node.type in _BINDINGS or "pattern" in node.type):
                return True
    return False
