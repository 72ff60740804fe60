"""What can be wrong with a profile's JSON, in words for its user."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from hotlens.errors import TraceError

WRONG_VALUE = (ValueError, TypeError, KeyError, AttributeError, OverflowError)


@contextmanager
def refusing_bad_json(suffix: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise TraceError(
            f"its JSON is cut short or damaged (line {error.lineno}, column {error.colno}); "
            "copy or record it again"
        ) from None
    except RecursionError:
        raise TraceError("its JSON nests far deeper than that of any real profile") from None
    except (*WRONG_VALUE, DeprecationWarning):
        raise TraceError(f"it looks like a {suffix}, but has values of the wrong kind") from None
