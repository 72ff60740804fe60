"""What the top command adds to its request: the runtime's functions lead most traces, so its plain table
comes after one of the code that causes their cost."""

from typing import Any

import click
from click.core import ParameterSource

from hotlens.query.filter import Filter
from hotlens.reports.samples.causes import causes
from hotlens.session.session import Session

_CHOICES_OF_RANKING = ("sort", "group", "own_first")
_MOST_CAUSES = 10


def ask(session: Session, filter: Filter, limit: int, **options: Any) -> dict[str, Any]:
    context, result = click.get_current_context(), session.top(filter, limit=limit, **options)
    if context.params["as_json"]:
        return {**result}
    is_plain = all(
        context.get_parameter_source(each) is ParameterSource.DEFAULT for each in _CHOICES_OF_RANKING
    )
    found = causes(session.profile(filter), session.sources, min(limit, _MOST_CAUSES)) if is_plain else []
    return {**result, "causes": found}
