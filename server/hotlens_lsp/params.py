"""Reads the params of custom requests and commands, and says what is wrong with them."""

import math
from typing import Any, TypeVar

from hotlens.errors import UsageError
from hotlens.query.filter import Filter

T = TypeVar("T")

_KIND_NAMES = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "true or false",
    dict: "an object",
    list: "an array",
}


class Params:
    """A missing field and a null one mean the same."""

    def __init__(self, raw: object, name: str = "params") -> None:
        if raw is not None and not isinstance(raw, dict):
            raise UsageError(f"{name} must be an object")
        self._raw: dict[str, Any] = raw or {}

    def optional(self, name: str, *kinds: type[T]) -> T | None:
        value = self._raw.get(name)
        return None if value is None else _checked(name, value, kinds)

    def required(self, name: str, *kinds: type[T]) -> T:
        return _checked(name, self._raw.get(name), kinds)

    def given(self, **kinds: type) -> dict[str, Any]:
        """Keyword arguments for those fields that are present, so that the session's defaults apply."""
        values: dict[str, Any] = {
            name: self.optional(_camel_case(name), kind) for name, kind in kinds.items()
        }
        return {name: value for name, value in values.items() if value is not None}

    def items(self, name: str, kind: type[T]) -> list[T]:
        return [_checked(f"Each item of {name}", item, (kind,)) for item in self.optional(name, list) or []]

    def id_or_name(self, name: str) -> int | str | None:
        value: Any = self.optional(name, int, str)
        return None if value is None else value if isinstance(value, int) else str(value)

    def has(self, name: str) -> bool:
        """For the few fields whose null means "none", while leaving them out keeps what there is."""
        return name in self._raw

    def filter(self, name: str = "filter") -> Filter | None:
        if self._raw.get(name) is None:
            return None
        fields = Params(self._raw[name], name)
        given = fields.given(metric=str, thread=int, from_ms=float, to_ms=float, raw_stacks=bool)
        return Filter(process=fields.id_or_name("process"), **given)


def filter_json(chosen: Filter) -> dict[str, Any]:
    return {_camel_case(name): value for name, value in vars(chosen).items()}


def _checked(name: str, value: Any, kinds: tuple[type[T], ...]) -> T:
    fits = type(value) in kinds or (type(value) is int and float in kinds)
    if not fits or (isinstance(value, float) and not math.isfinite(value)):
        raise UsageError(f"{name} must be {' or '.join(_KIND_NAMES[kind] for kind in kinds)}")
    checked: T = value
    return checked


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
