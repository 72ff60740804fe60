"""Cleans every text of a result at once, so that a field that is added later cannot be forgotten."""

from typing import Any, TypeVar, cast

from hotlens.reports.sharing.private_paths import PrivatePaths
from hotlens.wording.text import printable

T = TypeVar("T")


def cleaned(result: T, paths: PrivatePaths) -> T:
    """Without absolute paths and control characters. A line of source stays as it was written."""

    def clean(value: Any) -> Any:
        if isinstance(value, str):
            return printable(paths.out_of(value))
        if isinstance(value, dict):
            return {key: each if key == "source" else clean(each) for key, each in value.items()}
        return list(map(clean, value)) if isinstance(value, list) else value

    return cast("T", clean(result))
