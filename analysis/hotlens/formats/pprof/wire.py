"""The two wire types of protocol buffers that profile.proto uses."""

from collections import defaultdict
from collections.abc import Iterator

_VARINT, _BYTES = 0, 2


class DamagedError(Exception):
    def __init__(self, is_cut: bool = False) -> None:
        self.is_cut = is_cut


def fields(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(data):
        key, at = _varint(data, at)
        if key >> 3 == 0 or key & 7 not in (_VARINT, _BYTES):
            raise DamagedError
        value, at = _varint(data, at)
        if key & 7 == _VARINT:
            yield key >> 3, value
            continue
        at += value
        if at > len(data):
            raise DamagedError(is_cut=True)
        yield key >> 3, data[at - value : at]


class Message:
    def __init__(self, data: bytes) -> None:
        self._fields: dict[int, list[int | bytes]] = defaultdict(list)
        for number, value in fields(data):
            self._fields[number].append(value)

    def number(self, field: int) -> int:
        """Unsigned, and 0 if absent."""
        return (self.numbers(field) or [0])[-1]

    def numbers(self, field: int) -> list[int]:
        """Packed or not."""
        found = []
        for value in self._fields.get(field, ()):
            if isinstance(value, int):
                found.append(value)
                continue
            number = shift = 0
            for byte in value:
                number |= (byte & 127) << shift
                shift += 7
                if byte < 128:
                    found.append(number % 2**64)
                    number = shift = 0
                elif shift >= 70:
                    raise DamagedError
        return found

    def chunks(self, field: int) -> list[bytes]:
        return [value for value in self._fields.get(field, ()) if isinstance(value, bytes)]

    def messages(self, field: int) -> Iterator["Message"]:
        return map(Message, self.chunks(field))


def _varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 70, 7):
        if at >= len(data):
            raise DamagedError(is_cut=True)
        number |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            return number % 2**64, at
    raise DamagedError
