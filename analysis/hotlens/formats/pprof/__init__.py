"""pprof's profile.proto, which Go and many other profilers write."""

from hotlens.formats.pprof.wire import DamagedError, fields
from hotlens.ingest.recording import HEAD_BYTES, Format

# Which fields of a Profile hold messages, with the last field number of each.
_MESSAGES = {1: 3, 2: 3, 3: 10, 4: 5, 5: 5, 11: 3}
_STRINGS, _COMMENTS, _LAST_FIELD = 6, 13, 15
_LEAST_FIELDS = 3


def _matches(head: bytes) -> bool:
    """Protocol buffers have no signature, so every field in the head must fit the schema."""
    seen: list[int] = []
    try:
        for number, value in fields(head):
            is_bytes = isinstance(value, bytes)
            if number > _LAST_FIELD or (
                number != _COMMENTS and is_bytes != (number in (*_MESSAGES, _STRINGS))
            ):
                return False
            if number == _STRINGS and _STRINGS not in seen and value != b"":
                return False
            if number in _MESSAGES and not _is_message(value, _MESSAGES[number]):
                return False
            seen.append(number)
    except DamagedError as error:
        if not error.is_cut or (len(head) < HEAD_BYTES and len(seen) < 2 * _LEAST_FIELDS):
            return False
    return len(seen) >= _LEAST_FIELDS and not {*_MESSAGES, _STRINGS}.isdisjoint(seen)


def _is_message(value: int | bytes, last_field: int) -> bool:
    try:
        return isinstance(value, bytes) and all(number <= last_field for number, _ in fields(value))
    except DamagedError:
        return False


FORMAT = Format("pprof", _matches, is_read_whole=True)
