"""Which declaration a call means, as far as one file's text can tell."""

from typing import NamedTuple

from hotlens.source.languages.javascript.outline import CLASS, Declaration, Outline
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


class Call(NamedTuple):
    name: str
    extent: Extent
    declaration: Declaration | None  # if it is certain


def call_at(outline: Outline, offset: int) -> Call | None:
    token = outline.root.descendant_for_byte_range(offset, offset + 1)
    if token is None or not token.type.endswith("identifier") or token.parent is None:
        return None
    callee = token.parent if token.parent.child_by_field_name("property") == token else token
    call = callee.parent
    field = _CALLEE_FIELDS.get(call.type) if call else None
    if call is None or field is None or call.child_by_field_name(field) != callee:
        return None
    name, around = text_of(token), outline.enclosing(offset)
    if callee == token:
        meant = _in_scope(outline, name, around)
    else:
        meant = _member(outline, name, text_of(callee.child_by_field_name("object")), around)
    return Call(name, extent_of(token), meant)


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
