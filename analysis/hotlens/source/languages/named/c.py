"""C and C++, as GCC's, LLVM's and Microsoft's tools spell them."""

import re

from tree_sitter import Node

from hotlens.source.languages.named.c_macros import seeming_definitions, without_decorations
from hotlens.source.languages.named.description import Declaration, Fits, Head, Language, Unit
from hotlens.source.languages.named.names import LAMBDA, Name, Parameter, outside_brackets, without_brackets
from hotlens.source.trees import text_of

_UNSPOKEN = re.compile(r"[(`]anonymous namespace[)']::|\[abi:\w+\]| ?\[clone [^\]]*\]|`\d+'::|\b__ptr64\b")
_OPERATOR = re.compile(r"\boperator\s*(\(\s*\)|\[\s*\]|\b(?:new|delete)\b(?:\s*\[\])?|[-+*/%^&|~!=<>,]+)")
_CONVERSION = re.compile(r"\boperator\s[^()]+")
_LAMBDA = re.compile(r"\{lambda\(.*?\)#\d+\}|'lambda\d*'|<lambda_\w+>|(?<![\w$])\$_\d+")
_CALL_OPERATOR = f"operator${b'()'.hex()}"
_ASSIGNMENT = f"operator${b'='.hex()}"
_PART = re.compile(r"~?[\w$]+")
_TAIL = re.compile(r"\)((?:\s*(?:const|volatile|noexcept|&))*)\s*$")
_BUILT_IN = re.compile(r"void|bool|char(\d+_t)?|wchar_t|short|int|long|float|double|(un)?signed")
_NOT_THE_TYPE = ("const", "volatile", "struct", "class", "enum", "union", "typename", "restrict")
_USUAL_ALIASES = {"basic_string": "string", "wstring": "string", "basic_string_view": "string_view"}
_USING = re.compile(rb"\busing\s+namespace\s+(?:::)?([\w:]+)\s*;")


def _read(recorded: str) -> Name | None:
    text = _UNSPOKEN.sub("", recorded)
    text = _OPERATOR.sub(lambda found: f"operator${''.join(found[1].split()).encode().hex()}", text)
    text = _LAMBDA.sub(LAMBDA, _CONVERSION.sub("operator$", text)).replace("`", "").replace("'", "")
    parameters, variant = None, ""
    if tail := _TAIL.search(text):
        text = text[: tail.start() + 1]
        opening = _last_opening(text) + 1
        listed = outside_brackets(text[opening:-1], ",")
        parameters = tuple(_parameter(each) for each in listed if each.strip() not in ("", "void"))
        variant = _variant(tail[1])
        text = text[: max(opening - 1, 0)]
    bare = re.sub(r"\s*(?:\bconst\s*)?::\s*", "::", without_brackets(text, "<(", ">)"))
    words = bare.replace("~ ", "~").split()
    path = words[-1].lstrip("*&").removeprefix("::").split("::") if words else []
    if not path or not all(map(_PART.fullmatch, path)):
        return None
    merged = "::".join(path).replace(f"{LAMBDA}::{_CALL_OPERATOR}", LAMBDA).split("::")
    return Name(tuple(merged)) if merged[-1] == LAMBDA else Name(tuple(merged), parameters, variant)


def _last_opening(text: str) -> int:
    depth = 0
    for at in range(len(text) - 1, -1, -1):
        depth += (text[at] == ")") - (text[at] == "(")
        if depth == 0:
            return at
    return 0


def _variant(qualifiers: str) -> str:
    return "const" * ("const" in qualifiers) + "&" * qualifiers.count("&")


def _parameter(spelled: str) -> Parameter:
    bare = without_brackets(spelled).replace("__int64", "long long")
    unscoped = re.sub(r"\w+\s*::|\[.*\]", "", bare)
    words = [word for word in re.findall(r"\w+", unscoped) if word not in _NOT_THE_TYPE]
    if "(" in bare or not words:
        return Parameter("", False, "")
    marks = "*" * (bare.count("*") + ("[" in bare)) + "&" * bare.count("&")
    if marks and re.search(r"\bconst\b", re.split(r"[*&\[]", bare)[0]):
        marks = f"const{marks}"
    if not all(map(_BUILT_IN.fullmatch, words)):
        return Parameter(_USUAL_ALIASES.get(words[-1], words[-1]), False, marks)
    implied = ("int",) if "char" in words else ("int", "signed")
    return Parameter(" ".join(sorted(word for word in words if word not in implied)) or "int", True, marks)


def _head(node: Node) -> Head | None:
    if node.type != "function_definition":
        label = node.child_by_field_name("name")
        name = _read(text_of(label)) if label and node.child_by_field_name("body") else None
        return Head(label, name) if label and name else None
    label, function = node.child_by_field_name("declarator"), None
    while label and (label.type.endswith("_declarator") and label.named_child_count):
        function = label if label.type == "function_declarator" else function
        label = label.child_by_field_name("declarator") or label.named_children[0]
    last = label
    while last and last.type in ("qualified_identifier", "template_function"):
        last = last.child_by_field_name("name")
    if label is None or last is None:
        return None
    spelled = text_of(label)
    if last.type == "operator_cast":
        function, spelled = last.child_by_field_name("declarator"), spelled.partition("(")[0]
        last = last.children[0]
    name = _read(spelled)
    if name is None or function is None:
        return None
    if node.child_by_field_name("body") is None and "default" not in text_of(node):
        return None
    qualifiers = [
        text_of(each) for each in function.children if each.type in ("type_qualifier", "ref_qualifier")
    ]
    return Head(last, Name(name.path, _declared_parameters(function), _variant(" ".join(qualifiers))))


def _declared_parameters(function: Node) -> tuple[Parameter, ...] | None:
    listed = function.child_by_field_name("parameters")
    if listed is None or "..." in text_of(listed):
        return None
    found = []
    for each in listed.named_children:
        if each.type == "comment" or text_of(each) == "void":
            continue
        declarator = each.child_by_field_name("declarator")
        before = [child for child in each.children if child.type == "type_qualifier"]
        marks = re.sub(r"\w+", "", text_of(declarator))
        words = map(text_of, [*before, each.child_by_field_name("type")])
        found.append(_parameter(" ".join([*words, marks])))
    return tuple(found)


def _is_special_member(name: Name) -> bool:
    return len(name.path) > 1 and name.path[-1].removeprefix("~") in (name.path[-2], _ASSIGNMENT)


def _fitting(unit: Unit) -> Fits:
    used = {tuple(found.decode().split("::")) for found in _USING.findall(unit.data)}

    def fits(recorded: Name, declaration: Declaration, in_file: bool) -> bool:
        own = declaration.name
        if None not in (recorded.parameters, own.parameters) and recorded.variant != own.variant:
            return False
        # A member can be defined outside its namespace, after a using directive.
        outer, inner = recorded.path[: -len(own.path)], recorded.path[-len(own.path) :]
        return inner == own.path and (not outer or (outer in used and len(inner) > 1))

    return fits


C = Language(
    "C and C++",
    {".c": "tree_sitter_c"}
    | dict.fromkeys(
        (".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tcc", ".tpp"),
        "tree_sitter_cpp",
    ),
    scopes=("namespace_definition", "class_specifier", "struct_specifier", "union_specifier"),
    functions=("function_definition",),
    lambdas=("lambda_expression",),
    calls=("call_expression",),
    read=_read,
    fitting=_fitting,
    head=_head,
    simplified=without_decorations,
    seeming_definitions=seeming_definitions,
    may_be_implicit=_is_special_member,
    for_lines="Build with debug information; with perf, print `perf script -F +srcline --full-source-path`.",
)
