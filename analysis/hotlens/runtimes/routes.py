"""Makes a route's template of a request's path."""

import re
from collections.abc import Iterable

_ID = re.compile(r"(?<=/)(?:\d+|(?=[^/]*\d)[0-9a-fA-F-]{16,})(?=/|$)")
_LONGEST = 300


def without_query(target: str) -> str:
    """A query may hold secrets, and tells no route from another."""
    return re.split(r"[?#]", target, maxsplit=1)[0][:_LONGEST]


def with_ids_collapsed(path: str) -> str:
    """Where the trace gives no template: numbers, GUIDs and hashes become {id}."""
    return _ID.sub("{id}", path)


def template_of(path: str, values: Iterable[tuple[str, str]]) -> str:
    """Puts each route value's name where the path has that value. They are in the template's order."""
    rest, template = path, ""
    for name, value in reversed(list(values)):
        # From the right, so that /users/users is /users/{name}.
        places = list(re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", rest)) if value else []
        if places:
            rest, template = rest[: places[-1].start()], f"{{{name}}}{rest[places[-1].end() :]}{template}"
    return rest + template
