"""pprof's profile.proto, which Go and many other profilers write.

Protocol buffers have no signature, so a file is known by the fields in its head, which must all fit the
schema. They are walked here because protobuf's parser cannot tell a message that is cut from a wrong one.
"""

from collections.abc import Iterator

from hotlens.ingest.recording import HEAD_BYTES, Format

# Which fields of a Profile hold messages, with the last field number of each.
_MESSAGES = {1: 3, 2: 3, 3: 10, 4: 5, 5: 5, 11: 3}
_STRINGS, _COMMENTS, _LAST_FIELD = 6, 13, 15
_LEAST_FIELDS = 3
_VARINT, _BYTES = 0, 2


def _matches(head: bytes) -> bool:
    seen: list[int] = []
    try:
        for number, content in _fields(head):
            if number != _COMMENTS and (content is not None) != (number in (*_MESSAGES, _STRINGS)):
                return False
            if number > _LAST_FIELD or (number == _STRINGS and _STRINGS not in seen and content):
                return False
            if content and number in _MESSAGES and not _is_message(content, _MESSAGES[number]):
                return False
            seen.append(number)
    except EOFError:
        if len(head) < HEAD_BYTES and len(seen) < 2 * _LEAST_FIELDS:
            return False
    except ValueError:
        return False
    return len(seen) >= _LEAST_FIELDS and not {*_MESSAGES, _STRINGS}.isdisjoint(seen)


def _is_message(content: bytes, last_field: int) -> bool:
    try:
        return all(number <= last_field for number, _ in _fields(content))
    except (EOFError, ValueError):
        return False


def _fields(data: bytes) -> Iterator[tuple[int, bytes | None]]:
    """Each one's number, and its content unless it is an integer. Raises EOFError or ValueError."""
    at = 0
    while at < len(data):
        key, at = _varint(data, at)
        if key >> 3 == 0 or key & 7 not in (_VARINT, _BYTES):
            raise ValueError
        size, start = _varint(data, at)
        if (at := start + size if key & 7 == _BYTES else start) > len(data):
            raise EOFError
        yield key >> 3, data[start:at] if key & 7 == _BYTES else None


def _varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for place, byte in enumerate(data[at : at + 10]):
        number |= (byte & 127) << 7 * place
        if byte < 128:
            return number, at + place + 1
    raise EOFError if at + 10 > len(data) else ValueError


FORMAT = Format("pprof", _matches, is_read_whole=True)
