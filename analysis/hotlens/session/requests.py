"""The table of requests, which serves the Python API, the command line, both servers and the generated files.

A request is a function. Its annotated parameters are its params, its return type is its result, and its
docstring describes it, with a line `name: text` for each parameter that needs one.
"""

import functools
import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec
from msgspec import Meta

from hotlens.errors import UsageError
from hotlens.model.event_loop import SHORTEST_BLOCK_MS

P = ParamSpec("P")
R = TypeVar("R")

Count = Annotated[int, Meta(ge=0)]
Buckets = Annotated[int, Meta(ge=1, le=10_000)]
BlockLength = Annotated[float, Meta(ge=SHORTEST_BLOCK_MS)]
Percentage = Annotated[float, Meta(ge=0)]
OptionalBuckets = Annotated[int, Meta(ge=0, le=10_000)]

REQUIRED = inspect.Parameter.empty

_KIND_WORDS = {
    "str": "a string",
    "int": "an integer",
    "float": "a number",
    "bool": "true or false",
    "object": "an object",
    "array": "an array",
}


class Param(NamedTuple):
    name: str
    type: Any
    default: Any  # or REQUIRED
    help: str
    is_option: bool  # keyword-only


@dataclass(frozen=True)
class Request:
    function: Callable[..., Any]
    name: str | None = None  # over LSP
    command: str | None = None  # on the command line
    is_internal: bool = False  # for the trace view, which ships with its own server
    member: str | None = None  # of the Session, whose method it is
    reads_source: bool = False  # its path is of a source file that it only reads, so agents may give one

    @property
    def description(self) -> str:
        """Its first paragraph is a summary."""
        return re.split(r"\n\n(?=\w+: )", inspect.getdoc(self.function) or "")[0]

    @property
    def result(self) -> Any:
        return get_type_hints(self.function)["return"]

    @functools.cached_property
    def params(self) -> dict[str, Param]:
        hints = get_type_hints(self.function, include_extras=True)
        helps = dict(
            re.findall(r"^(\w+): (.*(?:\n(?!\w+: ).*)*)", inspect.getdoc(self.function) or "", re.MULTILINE)
        )
        return {
            name: Param(name, hints[name], each.default, helps.get(name, ""), each.kind is each.KEYWORD_ONLY)
            for name, each in inspect.signature(self.function).parameters.items()
            if name not in ("self", "state")
        }


REQUESTS: list[Request] = []


def request(
    name: str | None = None, *, command: str | None = None, reads_source: bool = False
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Enters a method in the table, and has its options checked on every call."""

    def enter(method: Callable[P, R]) -> Callable[P, R]:
        REQUESTS.append(entry := Request(method, name, command, reads_source=reads_source))

        @functools.wraps(method)
        def check_and_call(*arguments: P.args, **options: P.kwargs) -> R:
            for key, param in entry.params.items():
                if param.is_option and param.type is not bool and key in options:
                    value = param.default if options[key] is None else options[key]
                    options[key] = checked(key, _plain(value), param.type)
            return method(*arguments, **options)

        return check_and_call

    return enter


def _plain(value: Any) -> Any:
    """Python callers may give numpy's numbers and arrays, or a range."""
    return value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, range) else value


def read_params(params: dict[str, Param], raw: object) -> dict[str, Any]:
    """Keyword arguments, from JSON. Null means the same as leaving a field out, unless its default is
    UNSET."""
    given = {snake_case(key): value for key, value in checked("params", raw or {}, dict[str, Any]).items()}
    return {
        name: checked(camel_case(name), given.get(name), param.type)
        for name, param in params.items()
        if given.get(name) is not None
        or param.default is REQUIRED
        or (name in given and param.default is msgspec.UNSET)
    }


def checked(name: str, value: Any, wanted: Any) -> Any:
    """The value as that type, or a UsageError that names the field."""
    fields = value.values() if isinstance(value, dict) else [value]
    if any(isinstance(each, float) and not math.isfinite(each) for each in fields):
        raise UsageError(f"{name} must be finite")
    if isinstance(value, dict) and get_origin(wanted) is not dict:
        value = {snake_case(key): each for key, each in value.items() if each is not None}
    try:
        return msgspec.convert(value, wanted)
    except msgspec.ValidationError as error:
        raise UsageError(_complaint(name, str(error), wanted)) from None


def _complaint(name: str, error: str, wanted: Any) -> str:
    """msgspec says, for one: Expected `int | null` >= 0 - at `$.from_ms`."""
    problem, _, place = error.partition(" - at `$")
    name += camel_case(place.removesuffix("`"))
    if expected := re.match(r"Expected `(.*?)`([^,]*)", problem):
        kinds = [_KIND_WORDS[kind] for kind in expected[1].split(" | ") if kind in _KIND_WORDS]
        return f"{name} must be {' or '.join(kinds)}{expected[2]}"
    choices = choices_of(wanted)
    return f"{name} must be one of {', '.join(choices)}" if choices else f"{name}: {problem[:200]}"


def choices_of(wanted: Any) -> list[str]:
    return [
        word for each in (wanted, *get_args(wanted)) if get_origin(each) is Literal for word in get_args(each)
    ]


def camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda letter: letter[1].upper(), name)


def snake_case(name: str) -> str:
    return re.sub(r"[A-Z]", lambda letter: f"_{letter[0].lower()}", name)
