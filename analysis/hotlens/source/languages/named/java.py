"""Java, as async-profiler, JFR and the JVM's perf maps spell it."""

import re

from tree_sitter import Node

from hotlens.source.languages.named.description import Declaration, Fits, Head, Language, Unit, plain_head
from hotlens.source.languages.named.names import LAMBDA, Name, Parameter, without_brackets
from hotlens.source.trees import ancestors, child, text_of

_NAME = re.compile(
    r"(?:[\w.$\[\]]+ )?(?P<owner>[\w$./]+)(?:\.|[;:]?::)(?P<method>[\w$]+|<init>)"
    r"(?:\((?P<parameters>[^()]*)\)(?P<returns>[\w\[/$|;]*))?(?::\d+)?"
)
_DESCRIPTOR = re.compile(r"(\[*)(?:L([^;|]+)[;|]|([ZBCSIJFD]))")
_KEYWORDS = ("boolean", "byte", "char", "short", "int", "long", "float", "double")
_PRIMITIVES = dict(zip("ZBCSIJFD", _KEYWORDS, strict=True))
_ANONYMOUS = "$anonymous"
_CONSTRUCTOR = "<init>"
_NOT_THE_TYPE = ("modifiers", "identifier", "variable_declarator")


def _parameter(spelled: str) -> Parameter:
    bare = without_brackets(spelled).replace("...", "[]")
    name = re.split(r"[./$]", bare.partition("[")[0].strip())[-1]
    return Parameter(name, name in _KEYWORDS, "[]" * bare.count("["))


def _read(recorded: str) -> Name | None:
    found = _NAME.fullmatch(re.sub(r"^L(?=[a-z]\w*/)", "", recorded))
    if found is None or "$$" in found["owner"]:
        return None
    owner = [_ANONYMOUS if part.isdecimal() else part for part in re.split(r"[./$]", found["owner"])]
    if closure := re.fullmatch(r"lambda\$(\w+)\$(?:\w+\$)?\d+", found["method"]):
        return Name((*owner, _CONSTRUCTOR if closure[1] == "new" else closure[1], LAMBDA))
    listed, path = found["parameters"], (*owner, found["method"])
    # The constructor of an inner class takes more than it declares.
    if listed is None or (found["method"] == _CONSTRUCTOR and "$" in found["owner"]):
        return Name(path)
    if not found["returns"]:
        return Name(path, tuple(_parameter(each) for each in listed.split(",") if each.strip()))
    types = [
        (name or _PRIMITIVES[letter]) + "[]" * len(rank) for rank, name, letter in _DESCRIPTOR.findall(listed)
    ]
    return Name(path, tuple(map(_parameter, types)))


def _head(node: Node) -> Head | None:
    if node.type == "class_body":
        is_anonymous = node.parent and node.parent.type in ("object_creation_expression", "enum_constant")
        return Head(node, Name((_ANONYMOUS,))) if is_anonymous else None
    head, listed = plain_head(node), node.child_by_field_name("parameters")
    if head is None or node.type not in JAVA.functions:
        return head
    if node.child_by_field_name("body") is None:
        return None
    kinds = "formal_parameter", "spread_parameter"
    parameters = listed and tuple(_erased(each) for each in listed.named_children if each.type in kinds)
    path = head.name.path if node.type == "method_declaration" else (_CONSTRUCTOR,)
    return Head(head.label, Name(path, parameters))


def _erased(declared: Node) -> Parameter:
    """As the JVM has it: a type variable becomes its first bound."""
    parts = (each for each in declared.children if each.type not in _NOT_THE_TYPE)
    parameter = _parameter("".join(map(text_of, parts)))
    for owner in ancestors(declared):
        listed = owner.child_by_field_name("type_parameters")
        for variable in listed.named_children if listed else ():
            name, _, bounds = text_of(variable).partition(" extends ")
            if name == parameter.type:
                return parameter._replace(type=_parameter(bounds.partition("&")[0] or "Object").type)
    return parameter


def _compiled_path(declaration: Declaration) -> tuple[str, ...]:
    """An anonymous class belongs to the class around it, and a lambda to the method around it."""
    path = list(declaration.name.path)
    while path[-2:] == [LAMBDA, LAMBDA]:
        path.pop()
    for at in range(len(path) - 1, 0, -1):
        if path[at : at + 1] == [_ANONYMOUS]:
            while at > 1 and not path[at - 1][:1].isupper() and path[at - 1] != _ANONYMOUS:
                at -= 1
                del path[at]
    return tuple(path)


def _fitting(unit: Unit) -> Fits:
    clause = child(unit.root, "package_declaration")
    package = tuple(text_of(clause).rpartition("package ")[2].strip("; \n").split(".")) if clause else ()

    def fits(recorded: Name, declaration: Declaration, in_file: bool) -> bool:
        return recorded.path == package + _compiled_path(declaration)

    return fits


JAVA: Language = Language(
    "Java",
    {".java": "tree_sitter_java"},
    scopes=(
        "class_declaration",
        "interface_declaration",
        "enum_declaration",
        "record_declaration",
        "class_body",
    ),
    functions=("method_declaration", "constructor_declaration", "compact_constructor_declaration"),
    lambdas=("lambda_expression",),
    calls=("method_invocation",),
    read=_read,
    fitting=_fitting,
    head=_head,
    lambda_makers=("method_reference",),
    for_lines="Record signatures too (async-profiler's --sig), or use a format with lines, as pprof is.",
)
