"""Reads declared types, with the comments on their fields, and spells them as TypeScript does."""

import ast
import dataclasses
import inspect
import json
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import msgspec

from hotlens.session.requests import camel_case

_PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null"}


class Field(NamedTuple):
    name: str
    type: str
    is_optional: bool
    text: str


class Record(NamedTuple):
    """A TypedDict of results, or a dataclass of params."""

    text: str
    bases: list[str]
    fields: list[Field]  # without those of its bases


class Schema:
    def __init__(self) -> None:
        self.records: dict[str, Record] = {}  # each that has been spelled, in order of first use
        self._classes: dict[str, type] = {}

    def spell(self, hint: Any) -> str:
        origin, parts = get_origin(hint), get_args(hint)
        if origin in (Annotated, NotRequired):
            return self.spell(parts[0])
        if origin is Literal:
            return " | ".join(map(json.dumps, parts))
        if origin in (Union, UnionType):
            return " | ".join(
                dict.fromkeys(self.spell(part) for part in parts if part is not msgspec.UnsetType)
            )
        if origin is dict:
            return f"Record<string, {self.spell(parts[1])}>"
        if origin:
            item = self.spell(parts[0])
            return f"({item})[]" if " | " in item else f"{item}[]"
        if is_typeddict(hint) or dataclasses.is_dataclass(hint):
            return self._enter(hint)
        return "unknown" if hint is object else _PLAIN[hint]

    def _enter(self, declared: Any) -> str:
        name: str = declared.__name__
        if self._classes.setdefault(name, declared) is not declared:
            raise TypeError(f"Two types are called {name}")
        if name in self.records:
            return name
        lines = inspect.getsource(declared).splitlines()
        node = ast.parse("\n".join(lines)).body[0]
        assert isinstance(node, ast.ClassDef)
        record = self.records[name] = Record(ast.get_docstring(node) or "", [], [])
        module, hints = inspect.getmodule(declared), get_type_hints(declared, include_extras=True)
        bases = [ast.unparse(base) for base in node.bases]
        record.bases.extend(self._enter(getattr(module, base)) for base in bases if base != "TypedDict")
        for field, following in zip(node.body, [*node.body[1:], None], strict=True):
            if isinstance(field, ast.AnnAssign):
                key, text = ast.unparse(field.target), lines[(field.end_lineno or 0) - 1].partition("  # ")[2]
                if isinstance(following, ast.Expr):
                    text = ast.literal_eval(following.value)
                is_optional = not is_typeddict(declared) or get_origin(hints[key]) is NotRequired
                record.fields.append(
                    Field(camel_case(key), self.spell(hints[key]), is_optional, " ".join(text.split()))
                )
        return name
