"""The table of requests: the generated files are current, and replies are what their types declare."""

from contextlib import suppress
from types import UnionType
from typing import NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

import msgspec
import numpy as np
import pytest

from hotlens import UsageError
from hotlens.session.requests import REQUIRED
from hotlens_lsp.app import create_server
from tests.support.lsp_client import LspClient, LspError
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import session_of
from tools.contract.__main__ import generated_files

REQUESTS = {name: each for name, each in create_server().requests.items() if name.startswith("hotlens/")}
NEEDED = {
    "function": 0,
    "uri": (ORDERS / "src/Pricing/PriceEngine.cs").as_uri(),
    "buckets": 5,
    "baseline_filter": {},
}


@pytest.mark.parametrize(
    ("path", "text"), generated_files().items(), ids=lambda each: getattr(each, "name", "")
)
def test_a_generated_file_is_current(path, text):
    assert path.read_text(encoding="utf-8") == text, "Run: python3 dev.py generate"


def test_every_reply_has_exactly_the_declared_fields(tmp_path):
    answered = set()
    with LspClient() as client:
        client.initialize(FIXTURES)
        for trace in (
            "orders/cpu-gc.nettrace",
            "gc/pauses.etl",
            "events/activities.nettrace",
            "ledger/go-heap.pb.gz",
        ):
            for name, (entry, params) in REQUESTS.items():
                given = {key: NEEDED[key] for key in params if key in NEEDED}
                if name in ("hotlens/open", "hotlens/export"):
                    given["path"] = trace if name == "hotlens/open" else str(tmp_path / "export.folded")
                assert all(key in given for key, param in params.items() if param.default is REQUIRED)
                if name == "hotlens/close":
                    continue
                try:
                    reply = client.request(name, given)
                except LspError as error:
                    assert error.code in (-32602, -32803), (trace, name)  # this trace lacks it
                    continue
                assert fits(reply, entry.result), (trace, name)
                answered.add(name)
    assert answered == set(REQUESTS) - {"hotlens/close"}


def fits(value, declared):
    """msgspec cannot choose among several TypedDicts, so this walks down to each choice itself."""
    origin, parts = get_origin(declared), get_args(declared)
    if origin in (Union, UnionType, NotRequired):
        return any(fits(value, part) for part in parts)
    if origin is list:
        return isinstance(value, list) and all(fits(item, parts[0]) for item in value)
    if is_typeddict(declared):
        hints = get_type_hints(declared)
        has_its_keys = isinstance(value, dict) and declared.__required_keys__ <= value.keys() <= hints.keys()
        return has_its_keys and all(fits(item, hints[key]) for key, item in value.items())
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, declared) == value
    return False


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("top", {"limit": -1}, "limit must be an integer >= 0"),
        ("top", {"limit": "3"}, "limit must be an integer"),
        ("gc", {"sort": "size"}, "sort must be one of pause, time"),
        ("timeline", {"buckets": 10_001}, "buckets must be an integer <= 10000"),
        ("tree", {"path": [1, "x"]}, r"path\[1\] must be an integer"),
    ],
)
def test_the_python_api_checks_its_options(method, options, message):
    with pytest.raises(UsageError, match=message):
        getattr(session_of(ORDERS / "cpu-gc.nettrace"), method)(**options)


def test_the_python_api_takes_what_behaves_as_a_number_or_a_list():
    session = session_of(ORDERS / "cpu-gc.nettrace")
    assert session.top(limit=np.int64(3), own_first=0) == session.top(limit=3)
    assert session.tree(path=range(0)) == session.tree(path=np.array([], np.int64)) == session.tree()
    assert session.events(search=None) == session.events()
    assert session.diff(session, fail_above=np.float64(10))["failed"] is False
